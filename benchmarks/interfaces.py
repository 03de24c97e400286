"""The cost of a step through every interface, in all three games. Keep the machine otherwise idle.

    python benchmarks/interfaces.py [WORD]

With a word, it only prints the rows that hold it.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gymnasium
import numpy as np
import pyspiel
from manual import markdown, rewrite
from threadpoolctl import threadpool_limits

import kortspel
import kortspel.openspiel
from kortspel.engine.game import get_game
from kortspel.registry import GAMES
from kortspel_agents import load
from kortspel_train import make_vec_env

SECONDS, TRIALS, LARGE = 0.03, 5, 16
IDS = {"stop_the_bus": "StopTheBus", "banka_baver": "BankaBaver", "minibus": "Minibus"}
RNG = np.random.default_rng(0)

# It draws actions outside the clock, and yields each call to time.
Stepper = Iterator[Callable[[], object]]


def random_legal(masks: Any) -> Any:
    return ((1 + RNG.random(masks.shape, np.float32)) * masks).argmax(axis=-1)


def microseconds(calls: Any, warm_up: int = 30) -> float:
    """The median over trials of a call's mean time. Each call's result is sent back to `calls`."""
    call, means = next(calls), []
    for _ in range(warm_up):
        call = calls.send(call())
    for _ in range(TRIALS):
        spent, done = 0.0, 0
        while spent < SECONDS:
            start = time.perf_counter()
            result = call()
            spent, done = spent + time.perf_counter() - start, done + 1
            call = calls.send(result)
        means.append(spent / done)
    return 1e6 * float(np.median(means))


def aec(game: str, **options: Any) -> Stepper:
    env = getattr(kortspel, game).env(**options)

    def step(action: int | None) -> Any:
        env.step(action)
        while not env.agents or any((last := env.last())[2:4]):
            env.step(None) if env.agents else env.reset()
        return last[0]

    env.reset(seed=0)
    seen = env.last()[0]
    while True:
        seen = yield partial(step, int(random_legal(seen["action_mask"])))


def parallel(game: str, **options: Any) -> Stepper:
    env = getattr(kortspel, game).parallel_env(**options)

    def step(actions: dict[str, int]) -> Any:
        seen = env.step(actions)[0]
        return seen if env.agents else env.reset()[0]

    seen = env.reset(seed=0)[0]
    while True:
        seen = yield partial(
            step, {k: int(random_legal(v["action_mask"])) for k, v in seen.items()}
        )


def single(game: str, **options: Any) -> Stepper:
    env = gymnasium.make(f"kortspel:kortspel/{IDS[game]}-v0" if game in IDS else game, **options)

    def step(action: int) -> Any:
        *_, terminated, truncated, info = env.step(action)
        return env.reset()[1] if terminated or truncated else info

    info = env.reset(seed=0)[1]
    while True:
        info = yield partial(step, int(random_legal(info.get("action_mask", np.ones(2)))))


def vector(game: str, size: int, **options: Any) -> Stepper:
    env = gymnasium.make_vec(f"kortspel:kortspel/{IDS[game]}-v0", size, **options)
    found = env.reset(seed=0)
    while True:
        found = yield partial(env.step, random_legal(found[-1]["action_mask"]))


def vec_env(game: str, size: int, **options: Any) -> Stepper:
    env = make_vec_env(game, size, seed=0, **options)
    env.reset()
    while True:
        yield partial(env.step, random_legal(env.action_masks()))


def batch(game: str, size: int, **options: Any) -> Stepper:
    tables = getattr(kortspel, game).batch(size, threads=1, **options)
    found = tables.reset(seed=0)
    while True:
        found = yield partial(tables.step, random_legal(found.action_mask))


def open_spiel(game: str) -> Stepper:
    loaded = pyspiel.load_game(f"kortspel_{game}")

    def step(state: Any, action: int) -> Any:
        state.apply_action(action)
        return to_a_decision(loaded.new_initial_state() if state.is_terminal() else state)

    def to_a_decision(state: Any) -> Any:
        while state.is_chance_node():
            outcomes = state.chance_outcomes()
            state.apply_action(outcomes[RNG.integers(len(outcomes))][0])
        if state.is_terminal():
            return to_a_decision(loaded.new_initial_state())
        state.observation_tensor()
        return state

    state = to_a_decision(loaded.new_initial_state())
    while True:
        state = yield partial(step, state, int(RNG.choice(state.legal_actions())))


def act(game: str, name: str) -> Stepper:
    env, agent = getattr(kortspel, game).env(), load(name, game, seed=0)
    env.reset(seed=0)
    while True:
        env.step((yield partial(agent.act, env.view(env.agent_selection))))
        if env.result:
            env.reset()


def rows_of(game: str) -> Iterator[tuple[str, int, Callable[[], Stepper]]]:
    """Each row's label, its number of tables, and what makes its calls."""
    bot = "counter" if game == "banka_baver" else "greedy"
    large = {"ranks": 13, "suits": 4} if game == "minibus" else {"num_players": LARGE}
    network = {"opponents": "pretrained"}
    yield "AEC", 1, partial(aec, game)
    yield "AEC, large table", 1, partial(aec, game, **large)
    if game == "banka_baver":
        yield "Parallel", 1, partial(parallel, game)
        yield "Parallel, large table", 1, partial(parallel, game, **large)
    yield "Gymnasium", 1, partial(single, game)
    yield "Gymnasium, large table", 1, partial(single, game, **large)
    yield "Gymnasium, against `pretrained`", 1, partial(single, game, **network)
    for label, make in (("Vector env", vector), ("VecEnv", vec_env)):
        for size in (1, 8, 4096):
            yield label, size, partial(make, game, size)
        for size in (8, 4096):
            yield f"{label}, against `pretrained`", size, partial(make, game, size, **network)
    yield "OpenSpiel", 1, partial(open_spiel, game)
    yield "`act` of the bot", 1, partial(act, game, bot)
    yield "`act` of `pretrained`", 1, partial(act, game, "pretrained")
    for size in (1, 8):
        yield "`batch` with `features`", size, partial(batch, game, size)
    yield "`batch` with `features`, large table", 4096, partial(batch, game, 4096, **large)
    for encoder in get_game(game).encoders:
        yield f"`batch` with `{encoder}`", 4096, partial(batch, game, 4096, encoder=encoder)


def main(word: str = "") -> None:
    cells: dict[tuple[str, int], dict[str, str]] = {}
    for game in ("banka_baver", "stop_the_bus", "minibus"):
        for label, size, make in (row for row in rows_of(game) if word in row[0]):
            cost = microseconds(make()) / size
            cells.setdefault((label, size), {})[game] = (
                f"{cost:.3g}" if cost < 100 else f"{cost:.0f}"
            )
    rows = [
        [label, f"{size:,}", *(own.get(g, "") for g in GAMES)]
        for (label, size), own in cells.items()
    ]
    cart_pole = f"{microseconds(single('CartPole-v1')):.3g}"
    heads = ["Microseconds a step, per table", "Tables", *(get_game(game).title for game in GAMES)]
    table = markdown(heads, [*rows, ["Gymnasium's CartPole", 1, *[cart_pole] * len(GAMES)]])
    print(table) if word else rewrite("interfaces", table)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
