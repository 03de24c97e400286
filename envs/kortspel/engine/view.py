"""What a seat knows, as people read it."""

from functools import cache
from typing import ClassVar, NamedTuple, SupportsInt

from kortspel.engine.events import Event, EventKind, read_events, since_last_decision
from kortspel.engine.memory import Origin
from kortspel.engine.options import RuleOptions
from kortspel.engine.sets import ActionSet, SeatSet, has, members_of
from kortspel.engine.state import NOBODY, ViewRecord
from kortspel.facade import Facade
from kortspel.registry import load_game

# Two views of one position are equal, however it came about.
_THE_PAST = ("events", "history")


def seat_or_none(seat: int) -> int | None:
    return None if seat == NOBODY else seat


class ViewCore(NamedTuple):
    record: bytes
    legal: ActionSet  # empty unless the seat is to act
    rules: RuleOptions
    # Where it was taken, so that an agent can keep the memories of several tables apart.
    origin: Origin | None = None
    table: SupportsInt = 0
    game: SupportsInt = 0

    def __reduce__(self) -> tuple[object, ...]:
        """A copy of the origin would stand for no table."""
        return ViewCore, self[:3]


class View(Facade[ViewCore]):
    """A read-only snapshot of what one seat knows. It holds no hidden card.

    Views can be pickled, compared and hashed. `events` and `history` do not count in comparisons.
    """

    __slots__ = ()
    _game_name: ClassVar[str]
    _event_kinds: ClassVar[tuple[EventKind, ...]] = ()

    @property
    def seat(self) -> int:
        """Whose view this is."""
        return self._record.seat

    @property
    def num_players(self) -> int:
        """The number of players, including those who are out."""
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
        """The legal actions. There are none unless this seat is to act."""
        return members_of(self._core.legal)

    @property
    def events(self) -> tuple[Event, ...]:
        """The events since this seat's last decision, starting with that decision's own."""
        record = self._record
        return read_events(record, since_last_decision(record), self._event_kinds)

    def describe(self) -> str:
        """The position and `events` in plain sentences, for a language model or a person.

        With the game's `rules_text()`, it tells all that the view knows. The viewer is "you", and
        every other seat is "Player" and its number.
        """
        return "\n".join(load_game(self._game_name).describe(self))

    def action_names(self) -> dict[int, str]:
        """A different name for each legal action, such as `{2: "Swap 5♠ for K♣"}`."""
        name_move = load_game(self._game_name).name_move
        return {action: name_move(self, action) for action in self.legal_actions}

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
