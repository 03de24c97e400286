"""`random` and each game's scripts, as agents."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.chance import below
from kortspel.engine.compiling import Kernel, inlined, kernel
from kortspel.engine.game import Game
from kortspel.engine.intrinsics import count, lowest
from kortspel.engine.state import ViewRecord
from kortspel_agents.agent import Actions, Agent, Turns
from kortspel_agents.baselines.catalogue import baselines_of

_RANDOM = 0


def scripted_names(game: Game) -> tuple[str, ...]:
    return ("random", *baselines_of(game).names)


@inlined
def follow_script(choose: Any, script: int, view: ViewRecord, legal: int, luck: int) -> Any:
    if script != _RANDOM:
        return choose(script - 1, view)
    for _ in range(below(count(legal), luck, 0)):
        legal &= legal - 1
    return lowest(legal)


@cache
def _choose_kernel(game: Game) -> Kernel:
    choose = baselines_of(game).choose

    def choose_all(script: int, views: Any, legal: Any, luck: Any, actions: Any) -> None:
        for i in range(len(views)):
            actions[i] = follow_script(choose, script, views[i], legal[i], luck[i])

    return kernel(choose_all)


class Scripted(Agent):
    def __init__(self, game: Game, name: str) -> None:
        super().__init__(game, name)
        self._script = scripted_names(game).index(name)

    def _choose(self, turns: Turns) -> Actions:
        views, actions = turns.views, np.empty(len(turns.views), np.int64)
        _choose_kernel(self._game)(self._script, views.records, views.legal, turns.luck, actions)
        return actions

    def _probabilities(self, turn: Turns) -> NDArray[np.float64]:
        if self._script != _RANDOM:
            return super()._probabilities(turn)
        mask = turn.views.masks()[0].astype(np.float64)
        return np.asarray(mask / mask.sum())
