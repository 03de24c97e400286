"""How a simulated person fares at Banka bäver's levels.

python benchmarks/levels.py [GAMES]
"""

import sys
from dataclasses import dataclass

import numpy as np
from manual import markdown, rewrite
from scipy.stats import binomtest

from kortspel import banka_baver
from kortspel.banka_baver.game import GAME
from kortspel.banka_baver.rules import SLAP, WAIT
from kortspel.banka_baver.story import match_in
from kortspel.engine.game import Setup
from kortspel.facade import core_of
from kortspel_app.table.games import GUIDES
from kortspel_app.table.guide import Level
from kortspel_app.table.opponents import SeatedAgents
from kortspel_app.table.room import USUAL_PLAYERS

PACE_MS = 1100  # the page's default: a slower slap finds the card gone
SEED = 500_000  # the levels were not tuned on these deals


@dataclass(frozen=True)
class Person:
    """Never pounces. A slap's time is normal, with a standard deviation of 15% of its mean."""

    ms: int
    misses: float  # the share of matches not seen
    fouls: float  # the share of other cards slapped


NEWCOMER = Person(700, misses=0.15, fouls=0.005)
NEAR_A_NEWCOMER = (Person(700, misses=0.1, fouls=0), Person(700, misses=0.25, fouls=0.01))
PRACTISED = Person(470, misses=0.05, fouls=0.005)


def games_won(person: Person, level: Level, games: int) -> int:
    opponents = SeatedAgents(Setup.of(GAME, USUAL_PLAYERS, level.rules), level)
    env, rng, won = banka_baver.env(USUAL_PLAYERS, **level.rules), np.random.default_rng(SEED), 0
    for seed in range(SEED, SEED + games):
        env.reset(seed)
        opponents.reset(seed)
        while not env.result:
            view = env.view(env.agent_selection)
            if view.out[0]:
                break
            if view.seat:
                env.step(opponents.act(view))
                continue
            slaps = rng.random() < (1 - person.misses if match_in(view.pile) else person.fouls)
            if slaps and (ms := rng.normal(person.ms, 0.15 * person.ms)) < PACE_MS:
                core_of(env).time_next_move(ms)
                env.step(SLAP)
            else:
                env.step(WAIT)
        won += env.result is not None and env.result.winner == 0
    return won


def main(games: int = 1000) -> None:
    first, *harder = GUIDES[GAME.name].levels
    rows = [(person, first) for person in (NEWCOMER, *NEAR_A_NEWCOMER)]
    rows += [(PRACTISED, level) for level in (first, *harder)]

    def row(person: Person, level: Level) -> list[str]:
        won = games_won(person, level, games)
        low, high = binomtest(won, games).proportion_ci(method="wilson")
        habits = f"{person.ms} ms", f"{person.misses:.0%}", f"{person.fouls:.1%}"
        return [level.title, *habits, f"{won / games:.1%}", f"{low:.1%} to {high:.1%}"]

    head = ["Level", "Slaps in", "Misses", "Fouls", "Wins", "95% interval"]
    rewrite("levels", markdown(head, [row(*each) for each in rows]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
