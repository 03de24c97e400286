"""The record that holds one table, and the parts of it that every game has.

A state is a view, `seen`, and around it the secrets. The view holds only what one seat may know,
and it is all that encoders and agents are ever handed. Sets of seats and of cards are bit sets.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.intrinsics import highest, lowest

State: TypeAlias = Any
ViewRecord: TypeAlias = Any
Fields: TypeAlias = list[tuple[Any, ...]]

MIN_PLAYERS, MAX_PLAYERS = 2, 16
NOBODY = -1
_MAX_EVENTS = 128

_VIEW_FIELDS: Fields = [
    ("num_players", "i1"),
    ("seat", "i1"),  # whose view this is
    ("to_act", "i1"),  # NOBODY once the game is over
    ("winner", "i1"),
    ("playing", "i4"),  # the seats still in
]
_STATE_FIELDS: Fields = [
    ("seed", "i8"),
    ("moves", "i8"),
    ("num_events", "i4"),
    ("events", "i4", _MAX_EVENTS),  # what the last move set off, for people to follow
    ("paid", "f8", MAX_PLAYERS),  # each seat's rewards so far
    ("next_seed", "i8"),
]


def state_dtype(view: Fields, secrets: Fields) -> np.dtype[np.void]:
    view_dtype = np.dtype(_VIEW_FIELDS + view, align=True)
    return np.dtype([("seen", view_dtype), *secrets, *_STATE_FIELDS], align=True)


@inlined
def has(members: int, member: int) -> bool:
    return (members >> member) & 1 != 0


@inlined
def left_of(seat: int, seats: int) -> Any:
    """The first of `seats` clockwise from `seat`, which is itself only after a whole lap."""
    two_laps = seats | seats << MAX_PLAYERS
    return (seat + 1 + lowest(two_laps >> (seat + 1))) & (MAX_PLAYERS - 1)


@inlined
def right_of(seat: int, seats: int) -> Any:
    """The first of `seats` anticlockwise from `seat`."""
    return highest(seats & ((1 << seat) - 1) or seats)


@inlined
def places_left(view: ViewRecord, seat: int) -> Any:
    """How many places clockwise from the viewer `seat` sits."""
    places = seat - view.seat
    return places + view.num_players if places < 0 else places


@inlined
def declare_winner(view: ViewRecord) -> None:
    view.winner = lowest(view.playing)
    view.to_act = NOBODY


@inlined
def announce(state: State, kind: int, seat: int, value: int) -> None:
    state.events[state.num_events] = kind | seat << 4 | value << 8
    state.num_events += 1


@compiled
def announce_each(state: State, kind: int, seats: int) -> None:
    while seats:
        announce(state, kind, lowest(seats), 0)
        seats &= seats - 1


class Event(NamedTuple):
    """Something that happened in plain sight. Each game numbers its own kinds."""

    kind: int
    seat: int
    value: int


def events_of(state: np.void) -> list[Event]:
    packed = state["events"][: state["num_events"]].tolist()
    return [Event(event & 15, event >> 4 & 15, event >> 8) for event in packed]
