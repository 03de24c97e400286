"""What the `compact` encoders share. Every entry is a small whole number, and 0 means none."""

from kortspel.cards import DECK_SIZE
from kortspel.engine.compiling import inlined
from kortspel.engine.layout import MAX_BYTE, Layout, Part, Row
from kortspel.engine.state import MAX_PLAYERS, NOBODY, ViewRecord, places_left


def seats(name: str, size: int, meaning: str) -> Part:
    return Part(name, size, meaning, high=MAX_PLAYERS)


def cards(name: str, size: int, meaning: str) -> Part:
    return Part(name, size, meaning, high=DECK_SIZE)


def amounts(name: str, size: int, meaning: str) -> Part:
    return Part(name, size, meaning, high=MAX_BYTE)


SEATING = Layout(
    Part("seat", 1, "the viewer's own seat number", high=MAX_PLAYERS - 1),
    Part("num_players", 1, "how many sat down", high=MAX_PLAYERS),
    seats("to_act", 1, "the seat to act"),
)
_AT = SEATING.at


@inlined
def write_seating(view: ViewRecord, row: Row) -> None:
    row[_AT.seat], row[_AT.num_players] = view.seat, view.num_players
    row[_AT.to_act] = seat_entry(view, view.to_act)


@inlined
def seat_entry(view: ViewRecord, seat: int) -> int:
    """1 for the viewer, 2 for the seat to its left, and so on."""
    return 0 if seat == NOBODY else places_left(view, seat) + 1


@inlined
def amount_entry(amount: int) -> int:
    return min(amount, MAX_BYTE)
