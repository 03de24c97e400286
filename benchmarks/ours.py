"""Our decisions a second, with four players and the default encoder unless said otherwise.

Only the first release's interface is used here, so that `beside.py` can run it on any checkout.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from statistics import fmean
from typing import Any

import numpy as np
from peers import TABLES, aec_game, rate

import kortspel

GAMES = {"stop_the_bus": "Stop the Bus", "banka_baver": "Banka bäver"}
SCRIPTED = {"stop_the_bus": "greedy", "banka_baver": "counter"}
WARM_UP_STEPS = 200  # until the tables are spread over all stages of the game
VEC_ENV_TABLES = 512


def aec(game: str, seconds: float, encoder: str = "features") -> float:
    env = getattr(kortspel, game).env(encoder=encoder)
    return rate(lambda: aec_game(env), seconds)


def step_times(step: Callable[[Any], Any], masks: Any) -> Iterator[float]:
    """Of `step` alone, which returns the next masks. Random actions are drawn outside the clock."""
    rng = np.random.default_rng(0)
    while True:
        actions = ((1 + rng.random(masks.shape, np.float32)) * masks).argmax(axis=1)
        start = time.perf_counter()
        masks = step(actions)
        yield time.perf_counter() - start


@cache
def _batch_times(game: str, size: int, threads: int, encoder: str) -> Iterator[float]:
    tables = getattr(kortspel, game).batch(size, threads=threads, encoder=encoder)
    masks = tables.reset(seed=0).action_mask
    times = step_times(lambda actions: tables.step(actions).action_mask, masks)
    return islice(times, WARM_UP_STEPS, None)


def mean_time(times: Iterator[float], seconds: float) -> float:
    taken = [next(times)]
    while sum(taken) < seconds:
        taken.append(next(times))
    return fmean(taken)


def batch(
    game: str, seconds: float, size: int = TABLES, threads: int = 1, encoder: str = "features"
) -> float:
    return size / mean_time(_batch_times(game, size, threads, encoder), seconds)


def batch_one_thread(game: str, seconds: float) -> float:
    return batch(game, seconds)


def batch_two_threads(game: str, seconds: float) -> float:
    return batch(game, seconds, threads=2)


def compact_one_thread(game: str, seconds: float) -> float:
    return batch(game, seconds, encoder="compact")


def compact_two_threads(game: str, seconds: float) -> float:
    return batch(game, seconds, threads=2, encoder="compact")


@cache
def _vec_env_times(game: str) -> Iterator[float]:
    from kortspel_train import make_vec_env

    def step(actions: Any) -> Any:
        envs.step(actions)
        return envs.action_masks()

    envs = make_vec_env(game, VEC_ENV_TABLES, seed=0)
    envs.reset()
    return islice(step_times(step, envs.action_masks()), WARM_UP_STEPS, None)


def vec_env(game: str, seconds: float) -> float:
    """The learner's steps in Stable-Baselines3's VecEnv, against the scripted opponents."""
    return VEC_ENV_TABLES / mean_time(_vec_env_times(game), seconds)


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


def training_two_workers(game: str, seconds: float) -> float:
    return training(game, 2 * seconds, workers=2)
