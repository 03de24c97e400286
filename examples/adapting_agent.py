"""An agent that learns its opponent's habit over a match of Minibus, and then answers it.

python adapting_agent.py [STEPS] [GAMES]
"""

import sys
import tempfile

import numpy as np

from kortspel_agents import benchmark, load, mixture
from kortspel_train import train

GAME, RULES = "minibus", {"ranks": 5, "suits": 2}
STEPS, GAMES = map(int, sys.argv[1:] or (600_000, 50_000))
HASTY, NASH = load("greedy", GAME), load("nash", GAME)


class Patient:
    def act_batch(self, views):  # greedy's swap, but without the stop until it must
        return HASTY.act(views) - np.where(views.action_mask[:, 0], 9, 0)


def answer_to(opponent):
    opponents = {"fixed": [opponent], "fixed_share": 1}
    config = {"game": GAME, "steps": STEPS, "env": RULES, "opponents": opponents}
    with tempfile.TemporaryDirectory() as folder:
        return train(config, folder).agent


ANSWERS = {"unknown": NASH, "hasty": answer_to(HASTY), "patient": answer_to(Patient())}


class Forgetful:
    habit = "unknown"

    def probabilities(self, view):
        return ANSWERS[self.habit].probabilities(view)


class Adapts(Forgetful):
    def game_over(self, view, payoff):
        seen = [event.kind for event in view.history if event.seat != view.seat]
        if seen.count("swap") == 2:
            self.habit = "patient"
        elif "stop" in seen:
            self.habit = "hasty"


either = mixture([HASTY, Patient()], GAME)  # it keeps its member for a whole match
for agent in (Adapts, Forgetful):
    (result,) = benchmark(GAME, agent, either, games=GAMES, match_games=10, **RULES).results
    first, later = result.by_game[0], np.mean(result.by_game[5:])
    print(f"{agent.__name__} wins {first:.1%} of first games, and {later:.1%} of the last five")
