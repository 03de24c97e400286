"""Compiled steps that every loop takes. Each is handed the game's own functions."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.chance import NEXT_GAME, stream_for
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.intrinsics import clear_rows
from kortspel.engine.layout import Row
from kortspel.engine.sets import NONE, ActionSet, SeatSet, all_below, has
from kortspel.engine.state import MAX_PLAYERS, NOBODY, NOT_YET, StateRecord, ViewRecord
from kortspel.engine.structs import Array

State = TypeVar("State", bound=StateRecord)
Source = TypeVar("Source")

_FLOATS_PER_BLOCK = 6144  # few enough to stay in the nearest cache


@inlined
def take_next_seed(state: StateRecord) -> None:
    state.seed = state.next_seed
    state.next_seed = stream_for(state.seed, NEXT_GAME, 0)


@compiled
def clear_for_next_game(state: StateRecord) -> None:
    view = state.seen
    take_next_seed(state)
    state.has_moved = False
    state.move_start = view.moves = view.num_events = 0
    for seat in range(MAX_PLAYERS):
        state.paid[seat] = 0.0
        view.last_decision[seat] = NOT_YET
    view.playing = all_below(view.num_players)
    view.winner = NOBODY


@inlined
def make_move(step: Callable[[State, int], bool], state: State, action: int) -> bool:
    """Make a legal move. True if rewards may be due, as a head start is on the first."""
    view, first = state.seen, not state.has_moved
    state.move_start = view.last_decision[view.to_act] = view.num_events
    state.has_moved = True
    view.moves += 1
    return step(state, action) or first


@inlined
def legal_for_viewer(legal_action_mask: Callable[[ViewRecord], int], view: ViewRecord) -> ActionSet:
    return legal_action_mask(view) if view.seat == view.to_act else NONE


@inlined
def payoff(seat: int, winner: int, playing: SeatSet, num_players: int) -> float:
    if seat == winner:
        return 1.0
    return 0.0 if has(playing, seat) else -1.0 / (num_players - 1)


@inlined
def collect_reward(
    pot_share: Callable[[ViewRecord, int], float], state: StateRecord, seat: int, shaped: bool
) -> float:
    """What the seat has earned since it last collected."""
    view = state.seen
    if shaped:
        earned = (view.num_players * pot_share(view, seat) - 1.0) / (view.num_players - 1)
    else:
        earned = payoff(seat, view.winner, view.playing, view.num_players)
    reward = earned - state.paid[seat]
    state.paid[seat] = earned
    return reward


@inlined
def encode_into(write: Callable[[Source, Row], None], source: Source, row: Row, size: int) -> None:
    """Writes one observation. Here and below, a size that the compiler knows saves a loop."""
    for i in range(size):
        row[i] = 0.0
    write(source, row)


@inlined
def clear_ahead(rows: NDArray[np.float32], size: int, row: int, first: int, stop: int) -> None:
    """Called for each row from `first` to `stop`, it zeroes them a block ahead of the encoder."""
    block = _FLOATS_PER_BLOCK // max(size, 1) + 1
    if size and (row - first) % block == 0:
        clear_rows(rows, row, min(row + block, stop))


@inlined
def unpack_into(members: int, row: Array[int], size: int) -> None:
    for i in range(size):
        row[i] = (members >> i) & 1
