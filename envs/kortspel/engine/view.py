"""What a seat knows, as people read it."""

from functools import cache
from typing import Any

import numpy as np

from kortspel.engine.game import Rules, Setup
from kortspel.engine.state import NOBODY


def seat_or_none(seat: Any) -> int | None:
    return None if seat == NOBODY else int(seat)


class View:
    """A read-only snapshot of what one seat knows. It holds no hidden card."""

    __slots__ = ("_bytes", "_legal", "_setup")

    def __init__(self, setup: Setup, record: bytes, legal: int) -> None:
        self._setup = setup
        self._bytes = record
        self._legal = legal

    @property
    def seat(self) -> int:
        """Whose view this is."""
        return int(self._record["seat"])

    @property
    def num_players(self) -> int:
        """How many sat down, those who are out included."""
        return self._setup.num_players

    @property
    def rules(self) -> Rules:
        """The rule options, by key or as attributes."""
        return self._setup.rules

    @property
    def to_act(self) -> int | None:
        """The seat to act, or None when the game is over."""
        return seat_or_none(self._record["to_act"])

    @property
    def legal_actions(self) -> tuple[int, ...]:
        """Empty unless this seat is to act."""
        return tuple(a for a in range(self._legal.bit_length()) if self._legal >> a & 1)

    @property
    def _record(self) -> Any:
        return np.frombuffer(self._bytes, self._setup.game.state["seen"])[0]

    def _each_seat(self, field: str) -> tuple[bool, ...]:
        seats = int(self._record[field])
        return tuple(bool(seats >> seat & 1) for seat in range(self.num_players))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and facts(self) == facts(other)

    def __hash__(self) -> int:
        return hash(tuple(facts(self).values()))

    def __repr__(self) -> str:
        inside = ", ".join(f"{name}={value!r}" for name, value in facts(self).items())
        return f"{type(self).__name__}({inside})"


@cache
def fact_names(kind: type) -> tuple[str, ...]:
    return tuple(
        name
        for base in reversed(kind.__mro__)
        for name, member in vars(base).items()
        if isinstance(member, property) and not name.startswith("_")
    )


def facts(view: Any) -> dict[str, Any]:
    return {name: getattr(view, name) for name in fact_names(view.__class__)}
