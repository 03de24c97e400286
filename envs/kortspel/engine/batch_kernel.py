"""The loop under `batch`, which any number of threads can run together."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.compiling import inlined, kernel
from kortspel.engine.events import prefetch_log
from kortspel.engine.game import Game
from kortspel.engine.intrinsics import fetch_and_add, prefetch, prefetch_item
from kortspel.engine.layout import Row
from kortspel.engine.sets import ActionSet, has
from kortspel.engine.state import NOBODY, StateRecord, ViewRecord
from kortspel.engine.steps import (
    clear_for_next_game,
    collect_reward,
    encode_into,
    make_move,
    unpack_into,
)
from kortspel.engine.structs import Array

_TABLES_PER_CLAIM = 64
_FLOATS_PER_LINE = 16
_SHORT_ROW = 256  # longer observations are written faster without being fetched first
_NEVER_NEGATIVE = 2**31 - 1  # knowing this, the compiler tests no index for a sign
# A thread that sleeps wakes slower than another finishes its claim, so it first looks this often.
_LOOKS_BEFORE_SLEEP = 20_000


@inlined
def _fetch_ahead(
    states: Array[StateRecord], observations: Array[Row], size: int, row: int, last: int
) -> None:
    """Thousands of tables outgrow the cache. A state must be in before its log's end is known."""
    prefetch(states[min(row + 4, len(states) - 1)])
    prefetch_log(states[min(row + 2, last)].seen)
    if size <= _SHORT_ROW:
        for at in range(0, size, _FLOATS_PER_LINE):
            prefetch_item(observations[min(row + 2, last)], at)


def step_many_kernel(
    game: Game, write: Callable[[ViewRecord, Row], None], size: int
) -> Callable[..., bool]:
    deal, begin, step, observe = game.deal, game.begin, game.step, game.observe
    legal_action_mask, pot_share = game.legal_action_mask, game.pot_share
    num_actions = game.num_actions

    def step_many(
        claimed: NDArray[np.int64],
        finished: NDArray[np.int64],
        states: Array[StateRecord],
        games: Array[int],
        legal_sets: Array[ActionSet],
        actions: Array[int],
        shaped: bool,
        observations: Array[Row],
        masks: Array[Array[int]],
        seats: Array[int],
        rewards: NDArray[np.float32],
        out: NDArray[np.bool_],
        terminated: Array[bool],
        truncated: Array[bool],
        winners: Array[int],
    ) -> bool:
        """Claim tables and step them until none is left. True if all threads are then done."""
        while True:
            first = fetch_and_add(claimed, _TABLES_PER_CLAIM) & _NEVER_NEGATIVE
            if first >= len(states):
                break
            stop = min(first + _TABLES_PER_CLAIM, len(states))
            for row in range(first, stop):
                _fetch_ahead(states, observations, size, row, stop - 1)
                state = states[row]
                view = state.seen
                paid_for = view.playing if state.has_moved else NOBODY
                rewards_due = make_move(step, state, actions[row])
                terminated[row] = view.winner != NOBODY
                truncated[row] = view.to_act == NOBODY and view.winner == NOBODY
                winners[row] = view.winner
                if rewards_due and (shaped or view.playing != paid_for or terminated[row]):
                    for seat in range(view.num_players):
                        rewards[row, seat] = collect_reward(pot_share, state, seat, shaped)
                for seat in range(view.num_players):
                    out[row, seat] = not has(view.playing, seat)

                if truncated[row]:
                    continue  # the caller takes the last observations, then deals
                if terminated[row]:
                    games[row] += 1
                    clear_for_next_game(state)
                    deal(state)
                    begin(state)
                seats[row] = view.to_act
                encode_into(write, observe(state, view.to_act), observations[row], size)
                legal_sets[row] = legal_set = legal_action_mask(view)
                unpack_into(legal_set, masks[row], num_actions)
            fetch_and_add(finished, stop - first)

        looks = 0
        while looks < _LOOKS_BEFORE_SLEEP and fetch_and_add(finished, 0) < len(states):
            looks += 1
        return looks < _LOOKS_BEFORE_SLEEP

    return kernel(step_many)
