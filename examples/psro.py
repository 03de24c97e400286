"""Policy-space response oracles (Lanctot et al., 2017) on Minibus with 10 cards.

Each iteration trains a best response to the present mixture, and mixes the population anew.

    python psro.py [ITERATIONS] [STEPS]
"""

import sys
import tempfile

import numpy as np

import kortspel_agents
import kortspel_train

GAME, RULES = "minibus", {"ranks": 5, "suits": 2}


def payoff(first, second):
    """The first agent's mean payoff against the second."""
    report = kortspel_agents.benchmark(GAME, first, second, games=40_000, **RULES)
    return 2 * report.results[0].win_rate - 1


def equilibrium(payoffs):
    """Solves the symmetric game between the members, by regret matching."""
    regrets, total = np.full(len(payoffs), 1e-9), np.zeros(len(payoffs))
    for step in range(20_000):
        weights = regrets / regrets.sum()
        regrets = np.maximum(regrets + payoffs @ weights, 1e-9)
        total += step * weights
    return (total / total.sum()).round(3)


def main(iterations=8, steps=500_000):
    population, payoffs = ["random"], np.zeros((1, 1))
    for iteration in range(iterations + 1):
        mixed = kortspel_agents.mixture(population, GAME, equilibrium(payoffs))
        found = kortspel_agents.exploitability(GAME, mixed, **RULES)
        print(f"iteration {iteration}: the mixture is exploitable by {found.value:.3f}")
        if iteration == iterations:
            break
        config = {"game": GAME, "steps": steps, "env": RULES}
        config["opponents"] = {"fixed": [mixed], "fixed_share": 1}
        with tempfile.TemporaryDirectory() as folder:
            response = kortspel_train.train(config, folder, seed=iteration).agent
        row = np.array([payoff(response, member) for member in population])
        payoffs = np.block([[payoffs, -row[:, None]], [row, 0]])
        population.append(response)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
