"""What a seat knows, as people read it."""

from functools import cache
from typing import ClassVar, NamedTuple

from kortspel.engine.events import Event, EventKind, read_events, since_last_decision
from kortspel.engine.options import RuleOptions
from kortspel.engine.sets import ActionSet, SeatSet, has, members_of
from kortspel.engine.state import NOBODY, ViewRecord
from kortspel.facade import Facade

# Two views of one position are equal, however it came about.
_THE_PAST = ("events", "history")


def seat_or_none(seat: int) -> int | None:
    return None if seat == NOBODY else seat


class ViewCore(NamedTuple):
    record: bytes
    legal: ActionSet  # empty unless the seat is to act
    rules: RuleOptions


class View(Facade[ViewCore]):
    """A read-only snapshot of what one seat knows. It holds no hidden card.

    Views can be pickled, compared and hashed. `events` and `history` do not count in comparisons.
    """

    __slots__ = ()
    _event_kinds: ClassVar[tuple[EventKind, ...]] = ()

    @property
    def seat(self) -> int:
        """Whose view this is."""
        return self._record.seat

    @property
    def num_players(self) -> int:
        """How many sat down, those who are out included."""
        return self._record.num_players

    @property
    def rules(self) -> RuleOptions:
        """The rule options, by key or as attributes."""
        return self._core.rules

    @property
    def to_act(self) -> int | None:
        """The seat to act, or None when the game is over."""
        return seat_or_none(self._record.to_act)

    @property
    def legal_actions(self) -> tuple[int, ...]:
        """Empty unless this seat is to act."""
        return members_of(self._core.legal)

    @property
    def events(self) -> tuple[Event, ...]:
        """All that happened in plain sight from this seat's last decision on, oldest first."""
        record = self._record
        return read_events(record, since_last_decision(record), self._event_kinds)

    @property
    def _record(self) -> ViewRecord:
        raise NotImplementedError

    def _each_seat(self, seats: SeatSet) -> tuple[bool, ...]:
        return tuple(has(seats, seat) for seat in range(self.num_players))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and facts(self) == facts(other)

    def __hash__(self) -> int:
        return hash(tuple(facts(self).values()))

    def __repr__(self) -> str:
        inside = ", ".join(f"{name}={value!r}" for name, value in facts(self).items())
        return f"{type(self).__name__}({inside})"


@cache
def property_names(kind: type) -> tuple[str, ...]:
    names = (
        name
        for base in reversed(kind.__mro__)
        for name, member in vars(base).items()
        if isinstance(member, property) and not name.startswith("_")
    )
    return tuple(dict.fromkeys(names))


def facts(view: View) -> dict[str, object]:
    """What the view says of the present."""
    kind: type = type(view)
    names = property_names(kind)
    return {name: getattr(view, name) for name in names if name not in _THE_PAST}
