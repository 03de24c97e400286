"""The start of every plain encoder: who sits where, and who is to act."""

from kortspel.engine.compiling import compiled
from kortspel.engine.layout import Layout, Part, Row
from kortspel.engine.sets import SeatSet, has
from kortspel.engine.state import MAX_PLAYERS, NOBODY, ViewRecord, places_left

SEATING = Layout(
    Part("seat", MAX_PLAYERS, "the viewer's own seat number"),
    Part("seated", MAX_PLAYERS, "the seats that exist"),
    Part("playing", MAX_PLAYERS, "the seats still in"),
    Part("to_act", MAX_PLAYERS, "the seat to act, if any"),
)
_AT = SEATING.at


@compiled
def write_seats(view: ViewRecord, seats: SeatSet, row: Row, at: int) -> None:
    for seat in range(view.num_players):
        row[at + places_left(view, seat)] = has(seats, seat)


@compiled
def write_seating(view: ViewRecord, row: Row) -> None:
    row[_AT.seat + view.seat] = 1.0
    write_seats(view, -1, row, _AT.seated)
    write_seats(view, view.playing, row, _AT.playing)
    if view.to_act != NOBODY:
        row[_AT.to_act + places_left(view, view.to_act)] = 1.0
