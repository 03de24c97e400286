"""Our decisions a second, with four players and the default encoder unless said otherwise."""

import tempfile
import time
from statistics import fmean
from typing import Any

import numpy as np
from peers import TABLES, aec_game, rate

import kortspel

SCRIPTED = {"stop_the_bus": "greedy", "banka_baver": "counter"}


def aec(game: str, seconds: float) -> float:
    env = getattr(kortspel, game).env()
    return rate(lambda: aec_game(env), seconds)


def step_seconds(tables: Any, seconds: float) -> float:
    """The mean time of `step` alone. Random legal actions are drawn outside the clock."""
    rng, step, times = np.random.default_rng(0), tables.reset(seed=0), []
    warm_up = 200  # until the tables are spread over all stages of the game
    while sum(times[warm_up:]) < seconds:
        actions = ((1 + rng.random(step.action_mask.shape, np.float32)) * step.action_mask).argmax(
            1
        )
        start = time.perf_counter()
        step = tables.step(actions)
        times.append(time.perf_counter() - start)
    return fmean(times[warm_up:])


def batch_one_thread(game: str, seconds: float) -> float:
    return TABLES / step_seconds(getattr(kortspel, game).batch(TABLES), seconds)


def batch_two_threads(game: str, seconds: float) -> float:
    return TABLES / step_seconds(getattr(kortspel, game).batch(TABLES, threads=2), seconds)


def scripted(game: str, seconds: float) -> float:
    from kortspel_agents import benchmark

    def match() -> int:
        games = 40_000 if game == "stop_the_bus" else 4000
        (result,) = benchmark(game, SCRIPTED[game], SCRIPTED[game], games=games).results
        return round(result.games * result.lengths.mean)

    return rate(match, seconds)


def training(game: str, seconds: float, **overrides: Any) -> float:
    """Learner steps of the game's own config, with network opponents and updates included."""
    from kortspel_train import train

    seen: list[Any] = []
    overrides |= {"env.num_players": 2, "steps": 200_000 * seconds}
    overrides |= {"evaluation.times": 1, "evaluation.games": 2}
    with tempfile.TemporaryDirectory() as out:
        train(game, out, overrides=overrides, progress=seen.append)
    first, last = seen[1], seen[-1]  # the first update compiles
    return (last.steps - first.steps) / (last.seconds - first.seconds)
