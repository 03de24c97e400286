"""Whether the intervals are honest, and how much variance sharing the deals saves.

python benchmarks/intervals.py [benchmark | score]
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from manual import markdown, rewrite
from ours import GAMES, SCRIPTED

from kortspel.engine.game import get_game
from kortspel_agents import benchmark
from kortspel_agents.arena.pairing import Pairing, play_deals
from kortspel_agents.arena.score.scoring import mean_score
from kortspel_agents.arena.score.suite import Suite
from kortspel_agents.policies.trained import Trained

REPEATS = 2000
SEEDS = (1, 3, 5, 10)
POOL_OF_SEEDS, POOL_FRACTION, WEIGHT_NOISE = 16, 0.2, 0.1


def of_benchmarks() -> None:
    rows = []
    for game, scripted in SCRIPTED.items():
        for players in (2, 4):
            repeats = (
                benchmark(game, "random", "random", players, games=400, seed=s) for s in range(200)
            )
            intervals = (report.results[0].ci95 for report in repeats)
            covered = sum(low <= 1 / players <= high for low, high in intervals)
            games = 20_000 if game == "stop_the_bus" else 2000
            (result,) = benchmark(game, "pretrained", scripted, players, games=games).results
            rows.append([GAMES[game], players, f"{covered} of 200", f"{result.variance_saved:.0%}"])
    head = ["Game", "Players", "Intervals that hold the true rate", "Variance saved"]
    rewrite("benchmark-coverage", markdown(head, rows))


def disturbed(agent: Trained, rng: np.random.Generator) -> Trained:
    """It stands in for another seed of the same method, at none of the cost of training."""
    weights = {
        name: (array * rng.normal(1, WEIGHT_NOISE, array.shape)).astype(np.float32)
        for name, array in agent.checkpoint.weights.items()
    }
    return Trained(replace(agent.checkpoint, weights=weights), "seed")


def pool_of_games(game: str, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """For every fourth scenario: whether each game was won, by agent, deal and seat."""
    suite = Suite("suite-v1", get_game(game))
    agents = [disturbed(suite.opponents["pretrained"], rng) for _ in range(POOL_OF_SEEDS)]
    for seed, scenario in enumerate(suite.scenarios[::4]):
        deals, setup = range(round(scenario.deals * POOL_FRACTION)), suite.setup(scenario)
        matches = (Pairing(setup, agent, suite.seated(scenario), seed, 1) for agent in agents)
        yield np.array([play_deals(match, deals).won for match in matches])


def coverage(pool: list[np.ndarray], seeds: int, share: float, rng: np.random.Generator) -> float:
    """Agents and deals are drawn from the pool, so the true score is the pool's own."""
    truths = [mean_score([won[[agent]] for won in pool]).score for agent in range(POOL_OF_SEEDS)]
    covered = 0
    for _ in range(REPEATS):
        agents = rng.integers(POOL_OF_SEEDS, size=seeds)
        deals = (rng.integers(won.shape[1], size=round(won.shape[1] * share)) for won in pool)
        drawn = [won[agents].take(each, axis=1) for won, each in zip(pool, deals, strict=True)]
        low, high = mean_score(drawn).ci95
        covered += low <= (truths[agents[0]] if seeds == 1 else np.mean(truths)) <= high
    return covered / REPEATS


def of_scores() -> None:
    rng, rows = np.random.default_rng(0), []
    for game, title in GAMES.items():
        pool = list(pool_of_games(game, rng))
        for fraction in (1, 0.1):
            found = (coverage(pool, seeds, fraction / POOL_FRACTION, rng) for seeds in SEEDS)
            rows.append([title, fraction, *(f"{share:.1%}" for share in found)])
    head = ["Game", "`fraction`", "One agent", *(f"{seeds} seeds" for seeds in SEEDS[1:])]
    rewrite("coverage", markdown(head, rows))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("benchmark", "score"):
        {"benchmark": of_benchmarks, "score": of_scores}[part]()
