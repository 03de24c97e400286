"""Policy-space response oracles (Lanctot et al., 2017) on Minibus with 10 cards.

Each iteration trains a best response to the present mixture, and mixes the population anew.

    python psro.py [ITERATIONS] [STEPS]
"""

import itertools
import sys
import tempfile

import numpy as np

import kortspel_agents
import kortspel_train

GAME = "minibus"


def payoff(first, second, rules):
    """The first agent's mean payoff against the second."""
    report = kortspel_agents.benchmark(GAME, first, second, games=40_000, **rules)
    return 2 * report.results[0].win_rate - 1


def equilibrium(payoffs):
    """Solves the symmetric game between the members, by regret matching."""
    regrets, total = np.full(len(payoffs), 1e-9), np.zeros(len(payoffs))
    for step in range(20_000):
        weights = regrets / regrets.sum()
        regrets = np.maximum(regrets + payoffs @ weights, 1e-9)
        total += step * weights
    return (total / total.sum()).round(3)


def mixtures(config, rules, first_seed=0, from_last=False):
    """Each iteration's mixture. With `from_last`, a response starts from the one before it."""
    population, payoffs = ["random"], np.zeros((1, 1))
    for seed in itertools.count(first_seed):
        mixed = kortspel_agents.mixture(population, GAME, equilibrium(payoffs))
        yield mixed
        config = config | {"opponents": {"fixed": [mixed], "fixed_share": 1}}
        with tempfile.TemporaryDirectory() as folder:
            response = kortspel_train.train(config, folder, seed=seed).agent
        config |= {"init_from": response} if from_last else {}
        row = np.array([payoff(response, member, rules) for member in population])
        payoffs = np.block([[payoffs, -row[:, None]], [row, 0]])
        population.append(response)


def main(iterations=8, steps=500_000):
    rules = {"ranks": 5, "suits": 2}
    found = mixtures({"game": GAME, "steps": steps, "env": rules}, rules)
    for iteration, mixed in zip(range(iterations + 1), found, strict=False):
        value = kortspel_agents.exploitability(GAME, mixed, **rules).value
        print(f"iteration {iteration}: the mixture is exploitable by {value:.3f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
