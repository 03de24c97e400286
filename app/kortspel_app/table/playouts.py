"""What the coach saw when it played a move out, and the reasons that it draws from that."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from kortspel.engine.events import Event

Seen = TypeVar("Seen", bound=Hashable)


class Playout(NamedTuple):
    standing: float  # what the coach measures; higher is better
    events: tuple[Event, ...]  # from the move on


class Tried(NamedTuple):
    """One move. The playouts of any two moves are on the same deals, in the same order."""

    action: int
    playouts: Sequence[Playout]

    @property
    def standings(self) -> np.ndarray:
        return np.array([playout.standing for playout in self.playouts])

    @property
    def mean(self) -> float:
        return float(self.standings.mean())

    def clearly_beats(self, other: "Tried", standard_errors: float) -> bool:
        leads = self.standings - other.standings
        return bool(leads.mean() > standard_errors * leads.std(ddof=1) / len(leads) ** 0.5)


class Reason(NamedTuple):
    text: str
    topic: str | None = None  # of the lesson that a newcomer needs before it


def commonest(things: Iterable[Seen]) -> Seen:
    return Counter(things).most_common(1)[0][0]


def share(flags: Iterable[object]) -> float:
    return float(np.mean([bool(flag) for flag in flags]))


def how_often(chance: float) -> str:
    if not 0.025 < chance < 0.975:
        return "nearly always" if chance > 0.5 else "hardly ever"
    return f"{chance:.0%} of the time"
