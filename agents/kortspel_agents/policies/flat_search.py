"""Flat Monte Carlo search: deal the unknown cards many times, and play each action out."""

from collections.abc import Callable
from functools import cache

import numpy as np

from kortspel.engine.chance import draw
from kortspel.engine.compiling import MOVES_PER_CALL, kernel
from kortspel.engine.game import Game
from kortspel.engine.intrinsics import copy_record
from kortspel.engine.sets import ActionSet, has
from kortspel.engine.state import NOBODY, StateRecord, ViewRecord
from kortspel.engine.steps import make_move
from kortspel.engine.structs import Array
from kortspel.errors import whole_number
from kortspel_agents.agent import Actions, AgentCore, Turns
from kortspel_agents.description import FlatPlayouts

MAX_BUDGET = 1_000_000


@cache
def _search_kernel(game: Game, playouts: FlatPlayouts) -> Callable[..., tuple[int, int]]:
    step, observe, num_actions = game.step, game.observe, game.num_actions
    determinize, policy = playouts.determinize, playouts.policy
    far_enough, value = playouts.far_enough, playouts.value

    def search(
        views: Array[ViewRecord],
        legal: Array[ActionSet],
        rng_keys: Array[int],
        budget: int,
        states: Array[StateRecord],
        totals: Array[float],
        actions: Array[int],
        done: int,
        next_trial: int,
    ) -> tuple[int, int]:
        """Returns how many views are done and the next trial, to be called again until all are."""
        dealt, state = states[0], states[1]
        moves_left = MOVES_PER_CALL
        for i in range(done, len(views)):
            view = views[i]
            # All actions meet the same deal and the same chance, so only they differ.
            for trial in range(next_trial if i == done else 0, budget * num_actions):
                if moves_left < 0:
                    return i, trial
                action = trial % num_actions
                if action == 0:
                    copy_record(dealt.seen, view)
                    dealt.seed = draw(rng_keys[i], trial // num_actions)
                    determinize(dealt)
                if has(legal[i], action):
                    copy_record(state, dealt)
                    make_move(step, state, action)
                    while state.seen.to_act != NOBODY and not far_enough(state.seen, view):
                        make_move(step, state, policy(observe(state, state.seen.to_act)))
                    totals[action] += value(state.seen, view.seat)
                    moves_left -= state.seen.moves - dealt.seen.moves

            best = policy(view)  # it wins ties
            for action in range(num_actions):
                if has(legal[i], action) and totals[action] > totals[best]:
                    best = action
            actions[i] = best
            for action in range(num_actions):
                totals[action] = 0.0
        return len(views), 0

    return kernel(search)


class FlatSearch(AgentCore):
    tables_at_once = 128

    def __init__(self, game: Game, playouts: FlatPlayouts, budget: int | None) -> None:
        super().__init__(game, "search" if budget is None else f"search:{budget}")
        self._playouts = playouts
        budget = playouts.budget if budget is None else budget
        self._budget = whole_number("The search budget", budget, 1, MAX_BUDGET)

    def choose(self, turns: Turns) -> Actions:
        views, actions = turns.views, np.empty(len(turns.views), np.int64)
        room = np.zeros(2, self.game.state.dtype), np.zeros(self.game.num_actions)
        search = _search_kernel(self.game, self._playouts)
        arguments = views.records, views.legal, turns.rng_keys, self._budget, *room, actions
        done = trial = 0
        while done < len(views):
            done, trial = search(*arguments, done, trial)
        return actions

    def provenance(self) -> dict[str, object]:
        return {"budget": self._budget}
