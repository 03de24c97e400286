"""The compiled entry points, written once for all games and compiled on first use.

They check nothing but where they say so: their callers validate.
"""

from functools import cache, cached_property
from typing import Any

from kortspel.engine.batch_kernel import step_many_kernel
from kortspel.engine.compiling import Kernel, inlined, kernel
from kortspel.engine.game import Game
from kortspel.engine.intrinsics import copy_record
from kortspel.engine.moves import (
    clear_for_next_game,
    collect_reward,
    encode_into,
    legal_for_viewer,
    move,
    unpack_into,
)
from kortspel.engine.state import has

# `step_one` returns the next seat to act plus one (0 at the end), with these flags.
REWARDS_DUE, ILLEGAL = 32, 64


@inlined
def _write_nothing(view: Any, row: Any) -> None:
    """Stands in for a user's encoder, which Python calls afterwards."""


class Kernels:
    """A game's kernels, for one built-in encoder or for none."""

    def __init__(self, game: Game, encoder: str | None) -> None:
        self._game = game
        self._encoder = encoder
        self._write = game.encoders[encoder].write if encoder else _write_nothing
        self._size = game.encoders[encoder].layout.size if encoder else 0

    def __reduce__(self) -> tuple[Any, ...]:
        return kernels_for, (self._game, self._encoder)

    @cached_property
    def start(self) -> Kernel:
        deal, begin = self._game.deal, self._game.begin

        def start(states: Any, rows: Any, dealing: bool, beginning: bool) -> None:
            for row in rows:
                if dealing:
                    clear_for_next_game(states[row])
                    deal(states[row])
                if beginning:
                    begin(states[row])

        return kernel(start)

    @cached_property
    def fill_in(self) -> Kernel:
        fill_in = self._game.fill_in

        def fill(states: Any) -> None:
            fill_in(states[0])

        return kernel(fill)

    @cached_property
    def look(self) -> Kernel:
        look, legal = self._game.look, self._game.legal

        def look_all(states: Any, rows: Any, seats: Any, views: Any, legal_sets: Any) -> None:
            for i in range(len(rows)):
                view = look(states[rows[i]], seats[i])
                copy_record(views[i], view)
                legal_sets[i] = legal_for_viewer(legal, view)

        return kernel(look_all)

    @cached_property
    def encode(self) -> Kernel:
        return self._encoding_kernel(self._write, self._size)

    @cached_property
    def encode_states(self) -> Kernel:
        whole = self._game.whole_state
        return self._encoding_kernel(whole.write, whole.layout.size)

    @staticmethod
    def _encoding_kernel(write: Any, size: int) -> Kernel:
        def encode(records: Any, rows: Any) -> None:
            for i in range(len(records)):
                encode_into(write, records[i], rows[i], size)

        return kernel(encode)

    @cached_property
    def collect(self) -> Kernel:
        share = self._game.share

        def collect(states: Any, rows: Any, seats: Any, shaped: bool, rewards: Any) -> None:
            for i in range(len(rows)):
                rewards[i] = collect_reward(share, states[rows[i]], seats[i], shaped)

        return kernel(collect)

    @cached_property
    def observe_one(self) -> Kernel:
        look, legal, write = self._game.look, self._game.legal, self._write
        size = self._size

        def observe_one(states: Any, seat: int, observation: Any, mask: Any) -> None:
            view = look(states[0], seat)
            encode_into(write, view, observation, size)
            unpack_into(legal_for_viewer(legal, view), mask, len(mask))

        return kernel(observe_one)

    @cached_property
    def step_one(self) -> Kernel:
        play, legal, share = self._game.play, self._game.legal, self._game.share

        def step_one(states: Any, action: int, shaped: bool, rewards: Any) -> Any:
            state = states[0]
            if not has(legal(state.seen), action):
                return ILLEGAL
            flags = 0
            if move(play, state, action):
                for seat in range(len(rewards)):
                    rewards[seat] = collect_reward(share, state, seat, shaped)
                    if rewards[seat] != 0.0:
                        flags = REWARDS_DUE
            return flags + state.seen.to_act + 1

        return kernel(step_one)

    @cached_property
    def step_many(self) -> Kernel:
        return step_many_kernel(self._game, self._write, self._size)


@cache
def kernels_for(game: Game, encoder: str | None, /) -> Kernels:
    return Kernels(game, encoder)
