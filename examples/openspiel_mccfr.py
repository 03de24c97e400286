"""Trains OpenSpiel's Monte Carlo CFR on Minibus, and gets its exact exploitability from Kortspel.

python openspiel_mccfr.py [ITERATIONS]
"""

import sys

import numpy as np
import pyspiel
from open_spiel.python.algorithms.external_sampling_mccfr import ExternalSamplingSolver

import kortspel.openspiel  # noqa: F401  (it registers the games)
import kortspel_agents

RULES = {"ranks": 5, "suits": 2}  # the smallest deck, since OpenSpiel walks the tree in Python

np.random.seed(0)  # noqa: NPY002  (OpenSpiel draws from the global generator)
solver = ExternalSamplingSolver(pyspiel.load_game("kortspel_minibus", RULES))
for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000):
    solver.iteration()

for name, agent in (("random", "random"), ("MCCFR", solver.average_policy())):
    found = kortspel_agents.exploitability("minibus", agent, **RULES)
    print(f"{name} is exploitable by {found.value:.4f}")
