"""The bookkeeping of one-seat tables, compiled: NumPy would cost a single table many times more."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.chance import SEATING, stream_for
from kortspel.engine.compiling import kernel
from kortspel.engine.game import Game
from kortspel.engine.kernels import Ints, States
from kortspel.engine.sets import ActionSet, SeatSet, has, only
from kortspel.engine.state import MAX_PLAYERS, NOBODY
from kortspel.engine.steps import collect_reward, unpack_into
from kortspel.engine.structs import Array
from kortspel_agents.lineup import CALLER

Grid = NDArray[np.int64]


class SeatKernels(NamedTuple):
    draw_seats: Callable[..., None]
    fill_seats: Callable[..., None]
    all_may_move: Callable[..., bool]
    settle: Callable[..., int]
    note_masks: Callable[..., None]


@cache
def seat_kernels(game: Game) -> SeatKernels:
    pot_share, num_actions = game.pot_share, game.num_actions

    def draw_seats(
        states: States,
        rows: Ints,
        fixed_seat: int,
        seats: Ints,
        ended: Array[bool],
        returns: Array[float],
        lengths: Ints,
        draws: Grid,
    ) -> None:
        """Starts an episode: seats the learner, and makes a draw for every seat's opponent."""
        for i in range(len(rows)):
            row, state = rows[i], states[rows[i]]
            for seat in range(MAX_PLAYERS):
                draws[i, seat] = stream_for(state.seed, SEATING, seat)
            drawn = stream_for(state.seed, SEATING, MAX_PLAYERS) % state.seen.num_players
            seats[row] = drawn if fixed_seat == NOBODY else fixed_seat
            state.always_asked = only(seats[row])
            ended[row], returns[row], lengths[row] = False, 0.0, 0

    def fill_seats(
        states: States, rows: Ints, seats: Ints, drawn: Grid, seated: Grid, watched: Array[SeatSet]
    ) -> None:
        for i in range(len(rows)):
            row = rows[i]
            for seat in range(MAX_PLAYERS):
                is_opponent = seat < states[row].seen.num_players and seat != seats[row]
                seated[row, seat] = drawn[i, seat] if is_opponent else CALLER
            watched[row] = only(seats[row])

    def all_may_move(
        rows: Ints, actions: Ints, legal: Array[ActionSet], ended: Array[bool]
    ) -> bool:
        for i in range(len(rows)):
            is_legal = 0 <= actions[i] < num_actions and has(legal[rows[i]], actions[i])
            if ended[rows[i]] or not is_legal:
                return False
        return True

    def settle(
        states: States,
        rows: Ints,
        seats: Ints,
        shaped: bool,
        ended: Array[bool],
        returns: Array[float],
        lengths: Ints,
        rewards: Array[float],
        terminated: Array[bool],
        truncated: Array[bool],
    ) -> int:
        """Counts a step, and returns the terminations. A seat marked as ended has forfeited."""
        terminations = 0
        for i in range(len(rows)):
            row, state = rows[i], states[rows[i]]
            view, seat = state.seen, seats[row]
            if ended[row]:
                rewards[i], terminated[i], view.to_act = -1.0 - state.paid[seat], True, NOBODY
            else:
                rewards[i] = collect_reward(pot_share, state, seat, shaped)
                terminated[i] = not has(view.playing, seat) or view.winner != NOBODY
            truncated[i] = view.to_act == NOBODY and not terminated[i]
            ended[row] = terminated[i] or truncated[i]
            returns[row] += rewards[i]
            lengths[row] += 1
            terminations += terminated[i]
        return terminations

    def note_masks(
        rows: Ints,
        found: Array[ActionSet],
        ended: Array[bool],
        legal: Array[ActionSet],
        masks: Array[Ints],
    ) -> None:
        """Trainers cannot sample from an empty mask, so a finished episode allows action 0."""
        for i in range(len(rows)):
            legal[rows[i]] = only(0) if ended[rows[i]] else found[i]
            unpack_into(legal[rows[i]], masks[rows[i]], num_actions)

    return SeatKernels(
        kernel(draw_seats),
        kernel(fill_seats),
        kernel(all_may_move),
        kernel(settle),
        kernel(note_masks),
    )
