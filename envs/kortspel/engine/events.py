"""What happens in plain sight: how the rules announce it, and how it is read back.

In a view's log an event is one number: four bits of kind, four of seat, and then its detail,
which is an amount or some cards. The checks in stored records depend on these numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kortspel.cards import NAMES
from kortspel.engine.compiling import inlined
from kortspel.engine.intrinsics import lowest, prefetch
from kortspel.engine.sets import SeatSet, without_lowest
from kortspel.engine.state import ViewRecord

_BITS_PER_CARD, _BYTES_PER_EVENT = 6, 4


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened in plain sight.

    Attributes:
        kind: What happened, such as "swap" or "lay". Each game's page lists its kinds.
        seat: Who did it, or to whom it happened.
        cards: The cards that it showed, by name.
        amount: The number that belongs to it, or 0 for a kind that has none.
    """

    kind: str
    seat: int
    cards: tuple[str, ...] = ()
    amount: float = 0


class EventKind(NamedTuple):
    """A game lists these in the order of their numbers."""

    name: str
    meaning: str
    cards: int = 0  # how many its detail holds
    steps_per_unit: int = 0  # where its detail is an amount: what to divide it by
    checked: bool = True  # whether version 1 of the record format includes it in its checks


@inlined
def announce(view: ViewRecord, kind: int, seat: int, detail: int) -> None:
    view.log[view.num_events & (len(view.log) - 1)] = kind | seat << 4 | detail << 8
    view.num_events += 1


@inlined
def prefetch_log(view: ViewRecord) -> None:
    """Start bringing the place of the next event into the processor's cache."""
    prefetch(view.log, _BYTES_PER_EVENT * (view.num_events & (len(view.log) - 1)))


@inlined
def announce_each(view: ViewRecord, kind: int, seats: SeatSet) -> None:
    while seats:
        announce(view, kind, lowest(seats), 0)
        seats = without_lowest(seats)


@inlined
def two_cards(first: int, second: int) -> int:
    """Packs two cards into an event's detail."""
    return first | second << _BITS_PER_CARD


@inlined
def three_cards(first: int, second: int, third: int) -> int:
    return two_cards(first, two_cards(second, third))


@inlined
def logged(view: ViewRecord, index: int) -> int:
    """The game's event of this index, which must be `oldest_logged` or later."""
    return view.log[index & (len(view.log) - 1)]


@inlined
def oldest_logged(view: ViewRecord) -> int:
    return max(view.num_events - len(view.log), 0)


@inlined
def since_last_decision(view: ViewRecord) -> int:
    """The index of the first event that is news to the viewer."""
    return max(view.last_decision[view.seat], 0)


@inlined
def kind_of(event: int) -> int:
    return event & 15


@inlined
def seat_of(event: int) -> int:
    return event >> 4 & 15


@inlined
def detail_of(event: int) -> int:
    return event >> 8


@inlined
def card_of(event: int, place: int) -> int:
    return detail_of(event) >> _BITS_PER_CARD * place & 63


def read_events(view: ViewRecord, first: int, kinds: Sequence[EventKind]) -> tuple[Event, ...]:
    """The events from index `first` on. A "gap" stands in for those that the log has lost."""
    oldest = max(first, oldest_logged(view))
    gap = [Event("gap", view.seat, (), oldest - first)] if oldest > first else []
    indices = range(oldest, view.num_events)
    return (*gap, *(_decoded(logged(view, index), kinds) for index in indices))


def _decoded(event: int, kinds: Sequence[EventKind]) -> Event:
    kind, detail = kinds[kind_of(event)], detail_of(event)
    cards = tuple(NAMES[card_of(event, place)] for place in range(kind.cards))
    amount = detail / kind.steps_per_unit if kind.steps_per_unit > 1 else detail
    return Event(kind.name, seat_of(event), cards, amount if kind.steps_per_unit else 0)
