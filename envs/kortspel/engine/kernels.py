"""The compiled entry points, written once for all games and compiled for each.

They check nothing but where they say so: their callers validate.
"""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.compiling import inlined, kernel
from kortspel.engine.events import prefetch_log
from kortspel.engine.game import Game
from kortspel.engine.intrinsics import copy_record, fetch_and_add, lowest, prefetch
from kortspel.engine.layout import Observations, Row
from kortspel.engine.sets import ActionSet, all_below, has, minus, without_lowest
from kortspel.engine.state import MAX_PLAYERS, NOBODY, StateRecord, ViewRecord
from kortspel.engine.steps import (
    Source,
    clear_ahead,
    clear_for_next_game,
    collect_reward,
    encode_into,
    legal_for_viewer,
    make_move,
    take_next_seed,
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


States: TypeAlias = Array[StateRecord]
ViewRecords: TypeAlias = Array[ViewRecord]
Ints: TypeAlias = Array[int]

# `step_one` returns the next seat to act plus one (0 at the end), with these flags.
REWARDS_DUE, ILLEGAL = 32, 64


@inlined
def _write_nothing(view: ViewRecord, row: Row) -> None:
    """Stands in for a user's encoder, which Python calls afterwards."""


def encoding_kernel(
    write: Callable[[Source, Row], None], size: int
) -> Callable[[Array[Source], Observations], None]:
    def encode(records: Array[Source], rows: Observations) -> None:
        for i in range(len(records)):
            clear_ahead(rows, size, i, 0, len(records))
            write(records[i], rows[i])

    return kernel(encode)


class Kernels:
    """A game's kernels, for one built-in encoder or for none."""

    def __init__(self, game: Game, encoder: str | None) -> None:
        self._game = game
        self._encoder = encoder
        self._write = game.encoders[encoder].write if encoder else _write_nothing
        self._size = game.encoders[encoder].layout.size if encoder else 0

    def __reduce__(self) -> tuple[object, tuple[Game, str | None]]:
        return kernels_for, (self._game, self._encoder)

    @cached_property
    def start(self) -> Callable[[States, Ints, bool, bool], None]:
        deal, begin = self._game.deal, self._game.begin

        def start(states: States, rows: Ints, dealing: bool, beginning: bool) -> None:
            for row in rows:
                if dealing:
                    clear_for_next_game(states[row])
                    deal(states[row])
                if beginning:
                    begin(states[row])

        return kernel(start)

    @cached_property
    def resample(self) -> Callable[[States], None]:
        resample = self._game.resample

        def resample_all(states: States) -> None:
            """Around the view that each state holds."""
            for row in range(len(states)):
                state = states[row]
                take_next_seed(state)
                state.has_moved, state.move_start = False, state.seen.num_events
                for seat in range(MAX_PLAYERS):
                    state.paid[seat] = 0.0
                resample(state)

        return kernel(resample_all)

    @cached_property
    def copy_views(self) -> Callable[[States, Ints, Ints, ViewRecords, Array[ActionSet]], None]:
        observe, legal_action_mask = self._game.observe, self._game.legal_action_mask

        def copy_views(
            states: States, rows: Ints, seats: Ints, views: ViewRecords, legal: Array[ActionSet]
        ) -> None:
            for i in range(len(rows)):
                view = observe(states[rows[i]], seats[i])
                copy_record(views[i], view)
                legal[i] = legal_for_viewer(legal_action_mask, view)

        return kernel(copy_views)

    @cached_property
    def encode(self) -> Callable[[ViewRecords, Observations], None]:
        return encoding_kernel(self._write, self._size)

    @cached_property
    def observe_many(self) -> Callable[[States, Ints, Ints, Observations, Array[ActionSet]], None]:
        observe, legal_action_mask = self._game.observe, self._game.legal_action_mask
        write, size = self._write, self._size

        def observe_many(
            states: States, rows: Ints, seats: Ints, seen: Observations, legal: Array[ActionSet]
        ) -> None:
            for i in range(len(rows)):
                view = observe(states[rows[i]], seats[i])
                clear_ahead(seen, size, i, 0, len(rows))
                write(view, seen[i])
                legal[i] = legal_for_viewer(legal_action_mask, view)

        return kernel(observe_many)

    @cached_property
    def encode_states(self) -> Callable[[States, Observations], None]:
        whole = self._game.whole_state
        return encoding_kernel(whole.write, whole.layout.size)

    @cached_property
    def collect(self) -> Callable[[States, Ints, Ints, bool, Array[float]], None]:
        pot_share = self._game.pot_share

        def collect(
            states: States, rows: Ints, seats: Ints, shaped: bool, rewards: Array[float]
        ) -> None:
            for i in range(len(rows)):
                rewards[i] = collect_reward(pot_share, states[rows[i]], seats[i], shaped)

        return kernel(collect)

    @cached_property
    def observe_one(self) -> Callable[[States, int, Row, Ints], None]:
        observe, legal_action_mask = self._game.observe, self._game.legal_action_mask
        write, size = self._write, self._size

        def observe_one(states: States, seat: int, observation: Row, mask: Ints) -> None:
            view = observe(states[0], seat)
            encode_into(write, view, observation, size)
            unpack_into(legal_for_viewer(legal_action_mask, view), mask, len(mask))

        return kernel(observe_one)

    @cached_property
    def step_one(self) -> Callable[[States, int, bool, Array[float]], int]:
        step, pot_share = self._game.step, self._game.pot_share
        observe, legal_action_mask = self._game.observe, self._game.legal_action_mask

        def step_one(states: States, action: int, shaped: bool, rewards: Array[float]) -> int:
            state = states[0]
            if not has(legal_action_mask(observe(state, state.seen.to_act)), action):
                return ILLEGAL
            flags = 0
            if make_move(step, state, action):
                for seat in range(len(rewards)):
                    rewards[seat] = collect_reward(pot_share, state, seat, shaped)
                    if rewards[seat] != 0.0:
                        flags = REWARDS_DUE
            return flags + state.seen.to_act + 1

        return kernel(step_one)

    @cached_property
    def step_many(self) -> Callable[..., bool]:
        return step_many_kernel(self._game, self._write, self._size)


@cache
def kernels_for(game: Game, encoder: str | None, /) -> Kernels:
    return Kernels(game, encoder)
