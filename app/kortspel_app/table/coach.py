"""Hints during a game, and afterwards the moves that cost most."""

import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from kortspel import Record, View
from kortspel.drawing.story import Frame
from kortspel.engine.game import Setup
from kortspel.facade import core_of
from kortspel_agents import load
from kortspel_app.table.frames import Camera
from kortspel_app.table.games import GUIDES
from kortspel_app.table.guide import STRONGEST
from kortspel_app.table.playouts import outcomes

USER = "player_0"
_MOVES_IN_A_HINT, _LEAST_CHANCE_SHOWN = 4, 0.005
_GAMES_PLAYED_ON = 400
_STANDARD_ERRORS = 2.5  # a smaller cost than this may be chance
# So many moves in all, and so many that are the same mistake.
_WEIGHED, _SHOWN = (24, 6), (3, 2)


@dataclass(frozen=True)
class _Doubt:
    """A move of the user's where the adviser prefers another."""

    view: View
    start: View  # from before any secret choice was made
    frame: Frame
    index: int  # of the frame, in the game's replay
    played: int
    better: int
    log_odds: float  # of the better move against the one played


class Coach:
    def __init__(self, setup: Setup) -> None:
        self._guide = GUIDES[setup.game.name]
        self._adviser = load(STRONGEST, setup.game.name, 0)
        with warnings.catch_warnings(action="ignore"):  # of other rules: the user did not choose it
            core_of(self._adviser).meet(setup)

    def hint(self, view: View) -> dict[str, object]:
        chances = self._adviser.probabilities(view)
        moves = [
            self._in_words(view, action) | {"chance": chances[action]}
            for action in np.argsort(-chances)[:_MOVES_IN_A_HINT].tolist()
            if chances[action] >= _LEAST_CHANCE_SHOWN
        ]
        return {"agent": STRONGEST, "chances": chances.tolist(), "moves": moves}

    def review(self, record: Record) -> dict[str, object]:
        """Each move is judged by what the user could know, not by how the cards fell."""
        found = list(self._doubts(record))
        doubts = [doubt for doubt in found if doubt]
        means = {}
        for doubt in _foremost(doubts, lambda doubt: doubt.log_odds, *_WEIGHED):
            played, better = (self._outcomes(doubt, a) for a in (doubt.played, doubt.better))
            gains = better - played
            if gains.mean() > _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)):
                means[doubt] = float(played.mean()), float(better.mean())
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
                    "cost": self._guide.name_cost(*means[doubt]),
                }
                for doubt in costliest
            ],
        }

    def _doubts(self, record: Record) -> Iterator[_Doubt | None]:
        """For each decision of the user's; None where the adviser agrees."""
        camera, index = Camera(record.players, seat=0), -1
        for env, played in zip(record.replay(), record.actions, strict=False):
            if frames := camera.frames(env):
                frame, start = frames[-1], env.view(USER)
                index += len(frames)
            if env.agent_selection == USER:
                view = env.view(USER)
                logs = np.log(self._adviser.probabilities(view) + 1e-30)
                better = int(logs.argmax())
                odds = logs[better] - logs[played]
                yield _Doubt(view, start, frame, index, played, better, odds) if odds else None

    def _outcomes(self, doubt: _Doubt, action: int) -> NDArray[np.float64]:
        return outcomes(self._guide, doubt.start, action, self._adviser, _GAMES_PLAYED_ON)

    def _in_words(self, view: View, action: int) -> dict[str, object]:
        name, effect = self._guide.name_move(view, action)
        return {"action": action, "name": name, "effect": effect}


def _foremost(
    doubts: list[_Doubt], weight: Callable[[_Doubt], float], most: int, most_alike: int
) -> list[_Doubt]:
    chosen, alike = [], Counter[Hashable]()
    for doubt in sorted(doubts, key=weight, reverse=True):
        alike[doubt.played, doubt.better] += 1
        if alike[doubt.played, doubt.better] <= most_alike:
            chosen.append(doubt)
    return chosen[:most]
