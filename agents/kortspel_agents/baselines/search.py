"""Flat Monte Carlo search: deal the unknown cards many times, and play each action out."""

from functools import cache
from typing import Any

import numpy as np

from kortspel.engine.chance import draw
from kortspel.engine.compiling import Kernel, kernel
from kortspel.engine.game import Game
from kortspel.engine.intrinsics import copy_record
from kortspel.engine.moves import move
from kortspel.engine.state import NOBODY, has
from kortspel.errors import whole_number
from kortspel_agents.agent import Actions, Agent, Turns
from kortspel_agents.baselines.catalogue import Playouts

MAX_BUDGET = 1_000_000


@cache
def _search_kernel(game: Game, playouts: Playouts) -> Kernel:
    play, look = game.play, game.look
    imagine, policy = playouts.imagine, playouts.policy
    far_enough, value = playouts.far_enough, playouts.value

    def search(
        views: Any, legal: Any, luck: Any, budget: int, states: Any, totals: Any, actions: Any
    ) -> None:
        imagined, state = states[0], states[1]
        for i in range(len(views)):
            view = views[i]
            for action in range(len(totals)):
                totals[action] = 0.0
            for deal in range(budget):
                copy_record(imagined.seen, view)
                imagined.seed = draw(luck[i], deal)
                imagine(imagined)
                # All actions meet the same deal and the same luck, so only they differ.
                for action in range(len(totals)):
                    if has(legal[i], action):
                        copy_record(state, imagined)
                        move(play, state, action)
                        while state.seen.to_act != NOBODY and not far_enough(state.seen, view):
                            move(play, state, policy(look(state, state.seen.to_act)))
                        totals[action] += value(state.seen, view.seat)

            best = policy(view)  # it wins ties
            for action in range(len(totals)):
                if has(legal[i], action) and totals[action] > totals[best]:
                    best = action
            actions[i] = best

    return kernel(search)


class Search(Agent):
    _tables_at_once = 128

    def __init__(self, game: Game, playouts: Playouts, budget: int | None) -> None:
        super().__init__(game, "search" if budget is None else f"search:{budget}")
        self._playouts = playouts
        budget = playouts.budget if budget is None else budget
        self._budget = whole_number("The search budget", budget, 1, MAX_BUDGET)

    def _choose(self, turns: Turns) -> Actions:
        views, actions = turns.views, np.empty(len(turns.views), np.int64)
        room = np.zeros(2, self._game.state), np.zeros(self._game.num_actions)
        search = _search_kernel(self._game, self._playouts)
        search(views.records, views.legal, turns.luck, self._budget, *room, actions)
        return actions

    def _provenance(self) -> dict[str, Any]:
        return {"budget": self._budget}
