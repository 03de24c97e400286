"""The record that holds one table, and the parts of it that every game has.

A state is a view and, around it, the secrets. The view holds only what one seat may know, and it
is all that encoders and agents are ever handed.
"""

from typing import Annotated, TypeAlias

from kortspel.engine.compiling import inlined
from kortspel.engine.intrinsics import highest, lowest
from kortspel.engine.sets import SeatSet
from kortspel.engine.structs import Array, Flag, Float64, Int8, Int32, Int64, Struct, UInt64

MIN_PLAYERS, USUAL_PLAYERS, MAX_PLAYERS = 2, 4, 16
NOBODY = -1
NOT_YET = -1

Seat: TypeAlias = Int8


class ViewRecord(Struct):
    """What a seat knows in any game. A game adds its own fields in a subclass."""

    num_players: Int8
    seat: Seat  # whose view this is
    to_act: Seat  # NOBODY once the game is over
    winner: Seat  # NOBODY until there is one
    playing: SeatSet  # the seats still in
    moves: Int64  # the decisions made in this game
    num_events: Int64  # the events of this game
    last_decision: Annotated[Array[Int64], MAX_PLAYERS]  # `num_events` at the time, or NOT_YET
    log: Annotated[Array[Int32], 128]  # the newest events, in a ring whose length is a power of 2


class StateRecord(Struct):
    """One table of any game. A game adds its secrets, and narrows `seen`, in a subclass."""

    seen: ViewRecord  # Numba keeps the name `view` for itself
    seed: UInt64  # of this game
    next_seed: UInt64
    move_start: Int64  # `num_events` before the last move
    has_moved: Flag  # whether a move has been made since the table was laid out
    # A one-seat env needs a step to pay on. So if the game would end before one of these seats
    # has made any decision, it is asked for a move that would else be made for it.
    always_asked: SeatSet
    paid: Annotated[Array[Float64], MAX_PLAYERS]  # each seat's rewards so far


@inlined
def left_of(seat: int, seats: SeatSet) -> int:
    """The first of `seats` clockwise from `seat`, which is itself only after a whole lap."""
    two_laps = seats | seats << MAX_PLAYERS
    return (seat + 1 + lowest(two_laps >> (seat + 1))) & (MAX_PLAYERS - 1)


@inlined
def right_of(seat: int, seats: SeatSet) -> int:
    """The first of `seats` anticlockwise from `seat`."""
    return highest(seats & ((1 << seat) - 1) or seats)


@inlined
def places_left(view: ViewRecord, seat: int) -> int:
    """How many places clockwise from the viewer `seat` sits."""
    return places_between(view.seat, seat, view.num_players)


@inlined
def places_between(start: int, seat: int, num_players: int) -> int:
    places = seat - start
    return places + num_players if places < 0 else places


@inlined
def declare_winner(view: ViewRecord) -> None:
    view.winner = lowest(view.playing)
    view.to_act = NOBODY
