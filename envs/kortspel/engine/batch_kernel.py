"""The loop under `batch`, which any number of threads can run together."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.compiling import kernel
from kortspel.engine.events import prefetch_log
from kortspel.engine.game import Game
from kortspel.engine.intrinsics import fetch_and_add, lowest, prefetch
from kortspel.engine.layout import Row
from kortspel.engine.sets import ActionSet, all_below, has, minus, without_lowest
from kortspel.engine.state import MAX_PLAYERS, NOBODY, StateRecord, ViewRecord
from kortspel.engine.steps import (
    clear_ahead,
    clear_for_next_game,
    collect_reward,
    make_move,
    unpack_into,
)
from kortspel.engine.structs import Array

_LEAST_CLAIM = 32
_CACHE_LINE, _USUAL_SEATS = 64, 4
# A thread that sleeps wakes slower than another finishes its claim, so it first looks this often.
_LOOKS_BEFORE_SLEEP = 20_000


def _busy_bytes(record: np.dtype[np.void], start: int = 0) -> Iterator[int]:
    """The offsets of all but the log, and the seats that most tables lack."""
    for name, (field, offset, *_) in (record.fields or {}).items():
        if field.names:
            yield from _busy_bytes(field, start + offset)
        elif name != "log":
            by_seat = field.shape[:1] == (MAX_PLAYERS,)
            size = field.itemsize // MAX_PLAYERS * _USUAL_SEATS if by_seat else field.itemsize
            yield from range(start + offset, start + offset + size)


def _offsets_to_fetch(state: np.dtype[np.void]) -> NDArray[np.int64]:
    """Enough to reach every busy byte's cache line, wherever in a line the state starts."""
    busy = np.sort(list(_busy_bytes(state)))
    runs = np.split(busy, np.flatnonzero(np.diff(busy) > _CACHE_LINE) + 1)
    return np.array([at for run in runs for at in (*range(run[0], run[-1], _CACHE_LINE), run[-1])])


@cache
def accept_kernel() -> Callable[[Array[int], Array[ActionSet], Array[int]], int]:
    def accept(actions: Array[int], legal_sets: Array[ActionSet], accepted: Array[int]) -> int:
        """Copy the actions out of the caller's reach. Returns how many in a row are legal."""
        for row in range(len(actions)):
            accepted[row] = action = actions[row]
            if not (0 <= action < 64 and has(legal_sets[row], action)):
                return row
        return len(actions)

    return kernel(accept)


def step_many_kernel(
    game: Game, write: Callable[[ViewRecord, Row], None], size: int
) -> Callable[..., bool]:
    deal, begin, step, observe = game.deal, game.begin, game.step, game.observe
    legal_action_mask, pot_share = game.legal_action_mask, game.pot_share
    num_actions, to_fetch = game.num_actions, _offsets_to_fetch(game.state.dtype)

    def step_many(
        claimed: NDArray[np.int64],
        finished: NDArray[np.int64],
        threads: int,
        states: Array[StateRecord],
        games: Array[int],
        legal_sets: Array[ActionSet],
        actions: Array[int],
        shaped: bool,
        observations: NDArray[np.float32],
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
            # Long runs of tables suit the memory, and short ones let the threads end together.
            wanted = max((len(states) - fetch_and_add(claimed, 0)) // (2 * threads), _LEAST_CLAIM)
            first = fetch_and_add(claimed, wanted)
            if first >= len(states):
                break
            stop = min(first + wanted, len(states))
            for row in range(first, stop):
                # Many tables outgrow the cache. A state must be in before its log's end is known.
                for i in range(len(to_fetch)):
                    prefetch(states[min(row + 4, stop - 1)], to_fetch[i])
                prefetch_log(states[min(row + 2, stop - 1)].seen)
                clear_ahead(observations, size, row, first, stop)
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
                gone = minus(all_below(view.num_players), view.playing)
                while gone:
                    out[row, lowest(gone)] = True
                    gone = without_lowest(gone)

                if truncated[row]:
                    continue  # the caller takes the last observations, then deals
                if terminated[row]:
                    games[row] += 1
                    clear_for_next_game(state)
                    deal(state)
                    begin(state)
                seats[row] = view.to_act
                write(observe(state, view.to_act), observations[row])
                legal_sets[row] = legal_set = legal_action_mask(view)
                unpack_into(legal_set, masks[row], num_actions)
            fetch_and_add(finished, stop - first)

        looks = 0
        while looks < _LOOKS_BEFORE_SLEEP and fetch_and_add(finished, 0) < len(states):
            looks += 1
        return looks < _LOOKS_BEFORE_SLEEP

    return kernel(step_many)
