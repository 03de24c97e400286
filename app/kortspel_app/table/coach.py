"""Hints during a game, and afterwards the moves that cost most."""

import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from kortspel import KortspelError, Record, View
from kortspel.drawing.story import Frame
from kortspel.engine.game import Setup
from kortspel.engine.memory import Origin
from kortspel.engine.views import ViewBatch
from kortspel.facade import core_of
from kortspel_agents import load
from kortspel_agents.agent import Turns
from kortspel_agents.policies.searching import Searching
from kortspel_agents.search.values import ActionValues
from kortspel_app.table.frames import Camera
from kortspel_app.table.games import GUIDES
from kortspel_app.table.guide import STRONGEST

Item = TypeVar("Item")

USER = "player_0"
_MOVES_IN_A_HINT, _LEAST_SHOWN = 4, 0.005
_DEALS = 400  # on which both moves are played out
_STANDARD_ERRORS = 2.5  # a smaller cost than this may be chance
# So many moves in all, and so many that are the same mistake.
_WEIGHED, _SHOWN = (24, 6), (3, 2)


@dataclass(frozen=True)
class _Doubt:
    """A move of the user's where the adviser prefers another."""

    view: View
    frame: Frame
    index: int  # of the frame, in the game's replay
    played: int
    better: int
    log_odds: float  # of the better move against the one played


class Coach:
    def __init__(self, setup: Setup) -> None:
        self._setup, self._guide = setup, GUIDES[setup.game.name]
        self._adviser = load(STRONGEST, setup.game.name, 0)
        with warnings.catch_warnings(action="ignore"):  # of other rules: the user did not choose it
            core_of(self._adviser).meet(setup)
        self._search = Searching(core_of(self._adviser), _DEALS, "the coach").search

    def hint(self, view: View) -> dict[str, object]:
        probabilities = self._adviser.probabilities(view)
        moves = [
            self._in_words(view, action) | {"chance": probabilities[action]}
            for action in np.argsort(-probabilities)[:_MOVES_IN_A_HINT].tolist()
            if probabilities[action] >= _LEAST_SHOWN
        ]
        return {"agent": STRONGEST, "chances": probabilities.tolist(), "moves": moves}

    def review(
        self, record: Record, give_up: Callable[[], bool] = lambda: False
    ) -> dict[str, object]:
        """Each move is judged by what the user could know, not by how the cards fell."""
        found = list(_until(give_up, self._doubts(record)))
        doubts = [doubt for doubt in found if doubt]
        means = {}
        for doubt in _until(give_up, _foremost(doubts, lambda doubt: doubt.log_odds, *_WEIGHED)):
            values = self._values(doubt)
            played, better = values.means[0, [doubt.played, doubt.better]].tolist()
            error = values.errors_against(np.array([doubt.played]))[0, doubt.better]
            if better - played > _STANDARD_ERRORS * error:
                means[doubt] = played, better
        costliest = _foremost(list(means), lambda d: means[d][1] - means[d][0], *_SHOWN)
        return {
            "agent": STRONGEST,
            "names": record.players,
            "decisions": len(found),
            "agreed": len(found) - len(doubts),
            "moves": [
                {
                    "index": doubt.index,
                    "frame": asdict(doubt.frame),
                    "played": self._in_words(doubt.view, doubt.played),
                    "better": self._in_words(doubt.view, doubt.better),
                    "cost": self._guide.name_cost(self._setup, *means[doubt]),
                }
                for doubt in costliest
            ],
        }

    def _doubts(self, record: Record) -> Iterator[_Doubt | None]:
        """For each decision of the user's; None where the adviser agrees."""
        camera, index = Camera(record.players, seat=0), -1
        for env, played in zip(record.replay(), record.actions, strict=False):
            if frames := camera.frames(env):
                frame = frames[-1]
                index += len(frames)
            if env.agent_selection == USER:
                view = env.view(USER)
                logs = np.log(self._adviser.probabilities(view) + 1e-30)
                better = int(logs.argmax())
                odds = logs[better] - logs[played]
                yield _Doubt(view, frame, index, played, better, odds) if odds else None

    def _values(self, doubt: _Doubt) -> ActionValues:
        views = replace(ViewBatch.of(doubt.view, self._setup.game), origin=Origin())
        both = np.isin(range(self._setup.game.num_actions), [doubt.played, doubt.better])
        judge = partial(self._guide.standing, self._search)
        return self._search.evaluate(Turns(views, np.zeros(1, np.int64)), both[None], judge)

    def _in_words(self, view: View, action: int) -> dict[str, object]:
        assert self._setup.game.name_move
        name, effect = self._setup.game.name_move(view, action)
        return {"action": action, "name": name, "effect": effect}


def _until(give_up: Callable[[], bool], items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        if give_up():
            raise KortspelError("The table is closing.")
        yield item


def _foremost(
    doubts: list[_Doubt], weight: Callable[[_Doubt], float], most: int, most_alike: int
) -> list[_Doubt]:
    chosen, alike = [], Counter[Hashable]()
    for doubt in sorted(doubts, key=weight, reverse=True):
        alike[doubt.played, doubt.better] += 1
        if alike[doubt.played, doubt.better] <= most_alike:
            chosen.append(doubt)
    return chosen[:most]
