"""The compiled entry points, written once for all games and compiled on first use.

They check nothing but where they say so: their callers validate.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import TypeAlias

from kortspel.engine.batch_kernel import step_many_kernel
from kortspel.engine.compiling import inlined, kernel
from kortspel.engine.game import Game
from kortspel.engine.intrinsics import copy_record
from kortspel.engine.layout import Observations, Row
from kortspel.engine.sets import ActionSet, has
from kortspel.engine.state import MAX_PLAYERS, StateRecord, ViewRecord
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
