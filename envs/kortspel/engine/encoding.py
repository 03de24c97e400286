"""The parts that the plain encoders of all games share: the seating and the events."""

from collections.abc import Sequence

import numpy as np

from kortspel.engine.cards import CARD_SIZE, write_card
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.events import (
    EventKind,
    card_of,
    kind_of,
    logged,
    oldest_logged,
    seat_of,
    since_last_decision,
)
from kortspel.engine.layout import Layout, Part, Row
from kortspel.engine.sets import SeatSet, has
from kortspel.engine.state import MAX_PLAYERS, NOBODY, ViewRecord, places_left
from kortspel.engine.structs import Array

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


NUM_LATEST = 8
_TOKEN_SCALE = 64  # a power of two, so that every token is exact in float32


def cards_by_kind(kinds: Sequence[EventKind]) -> Array[int]:
    """The table that the functions below take."""
    return np.array([kind.cards for kind in kinds], np.int64)


def one_hot_part(name: str, rows: int, kinds: Sequence[EventKind], which: str) -> Part:
    cards = max(kind.cards for kind in kinds)
    size = len(kinds) + MAX_PLAYERS + cards * CARD_SIZE
    meaning = f"{which}, newest first, as {rows} rows of {size}: kind, seat, and each card"
    first = size - cards * CARD_SIZE
    starts = [row * size + at for row in range(rows) for at in range(first, size, CARD_SIZE)]
    return Part(name, rows * size, meaning, starts)


def news_parts(view: type[ViewRecord], kinds: Sequence[EventKind]) -> tuple[Part, ...]:
    """What `write_news` writes."""
    rows, size = view.dtype["log"].shape[0], 2 + max(kind.cards for kind in kinds)
    return (
        one_hot_part("latest", NUM_LATEST, kinds, "the last of `view.events`"),
        Part(
            "events",
            rows * size,
            f"all of `view.events`, newest first, as {rows} rows of {size} tokens: kind, seat, "
            f"and each card; number n is (n + 1) / {_TOKEN_SCALE}, and 0 is none",
            tokens=True,
        ),
        Part("gap", 1, "whether older events did not fit"),
    )


@compiled
def write_one_hot(
    view: ViewRecord, first: int, rows: int, cards: Array[int], most: int, row: Row, at: int
) -> int:
    """The newest events from index `first` on, with room for `most` cards. Returns the end."""
    size = len(cards) + MAX_PLAYERS + most * CARD_SIZE
    for age in range(min(view.num_events - first, rows)):
        event, start = logged(view, view.num_events - 1 - age), at + age * size
        row[start + kind_of(event)] = 1.0
        start += len(cards)
        row[start + places_left(view, seat_of(event))] = 1.0
        for place in range(cards[kind_of(event)]):
            write_card(card_of(event, place), row, start + MAX_PLAYERS + place * CARD_SIZE)
    return at + rows * size


@compiled
def write_news(view: ViewRecord, cards: Array[int], most: int, row: Row, at: int) -> None:
    """`view.events`: the newest for a dense network, and all as tokens for an embedding."""
    first = max(since_last_decision(view), oldest_logged(view))
    at = write_one_hot(view, first, NUM_LATEST, cards, most, row, at)
    for age in range(view.num_events - first):
        event, start = logged(view, view.num_events - 1 - age), at + age * (2 + most)
        row[start] = _token(kind_of(event))
        row[start + 1] = _token(places_left(view, seat_of(event)))
        for place in range(cards[kind_of(event)]):
            row[start + 2 + place] = _token(card_of(event, place))
    row[at + len(view.log) * (2 + most)] = first > since_last_decision(view)


@inlined
def _token(number: int) -> float:
    return (number + 1) / _TOKEN_SCALE
