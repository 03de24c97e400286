"""Whether the risks that the coach states in Stop the Bus are the real ones.

    python benchmarks/coach.py [TIPS]

A simulated person plays at tables of two to four. For each tip, both moves are then made in the
real game, with its hidden cards and its opponents, and the coach's agent plays the round out.
"""

import copy
import sys
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from manual import markdown, rewrite

from kortspel import CardEnv, stop_the_bus
from kortspel.engine.game import Setup
from kortspel.stop_the_bus.game import GAME
from kortspel_agents import load
from kortspel_app.table.coach import USER, Coach
from kortspel_app.table.games import GUIDES
from kortspel_app.table.guide import Level
from kortspel_app.table.opponents import SeatedAgents

SEED = 700_000
TABLE_SIZES = (2, 2, 3, 4)
CARELESS = 0.3  # the share of the person's moves that are random; the others are `greedy`'s
GUIDE = GUIDES[GAME.name]


class Outcome(NamedTuple):
    """Of the move played, and of the better one."""

    stated: tuple[float, float]
    real: tuple[bool, bool]


def loses_a_token(env: CardEnv, action: int, opponents: SeatedAgents, adviser: object) -> bool:
    env, tokens = copy.deepcopy(env), env.view(USER).tokens[0]
    env.step(action)
    while not env.result and (view := env.view(env.agent_selection)).turns:
        env.step(opponents.act(view) if view.seat else adviser.act(view))
    return env.view(USER).tokens[0] < tokens


def outcomes(level: Level, after_a_stop: bool, seed: int = SEED) -> Iterator[Outcome]:
    person, adviser = (load(name, GAME.name, seed) for name in ("greedy", GUIDE.adviser))
    rng, tables = np.random.default_rng(seed), {}
    for players in set(TABLE_SIZES):
        opponents = SeatedAgents(setup := Setup.of(GAME, players, {}), level)
        tables[players] = stop_the_bus.env(players), opponents, Coach(setup, opponents)
    for game_seed in count(seed):
        env, opponents, coach = tables[TABLE_SIZES[game_seed % len(TABLE_SIZES)]]
        env.reset(game_seed)
        opponents.reset(game_seed)
        while not env.result and env.view(USER).tokens[0]:
            if (view := env.view(env.agent_selection)).seat:
                env.step(opponents.act(view))
                continue
            played = rng.choice(view.legal_actions) if rng.random() < CARELESS else person.act(view)
            if (view.stopper is not None) == after_a_stop and (tip := coach.tip(view, int(played))):
                moves = tip.other, tip.advised
                yield Outcome(
                    tuple(1 - move.mean for move in moves),
                    tuple(loses_a_token(env, move.action, opponents, adviser) for move in moves),
                )
            env.step(played)


def figures(found: list[Outcome]) -> Iterator[str]:
    stated, real = (np.array(part, float) for part in zip(*found, strict=True))
    for move in range(2):
        reach = 1.96 * (real - stated)[:, move].std(ddof=1) / len(found) ** 0.5
        yield f"{stated[:, move].mean():.0%}"
        yield f"{real[:, move].mean():.0%} ± {100 * reach:.0f}"


def main(tips: int = 200) -> None:
    rows = []
    for when, after_a_stop in ("Before a stop", False), ("After a stop", True):
        of_all_levels = []
        for level in GUIDE.levels:
            found = [
                each for _, each in zip(range(tips), outcomes(level, after_a_stop), strict=False)
            ]
            rows.append([when, level.title, tips, *figures(found)])
            of_all_levels += found
        rows.append([when, "all", len(of_all_levels), *figures(of_all_levels)])
    head = ["When", "Level", "Tips", "Your move: stated", "Real", "Better move: stated", "Real"]
    rewrite("coach", markdown(head, rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
