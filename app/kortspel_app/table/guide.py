"""What a game must offer to be played at the table."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kortspel import View
from kortspel.drawing.scene import Frame
from kortspel.engine.events import Event
from kortspel.engine.game import Setup
from kortspel_agents.agent import Numbers
from kortspel_agents.search.determinizations import Determinizations
from kortspel_agents.search.playouts import Search
from kortspel_app.table.playouts import Reason, Tried


@dataclass(frozen=True)
class Level:
    title: str
    blurb: str
    agents: tuple[str, ...]  # they fill the other seats in turn
    rules: Mapping[str, object] = field(default_factory=dict)
    lapses: float = 0.0  # the share of their turns on which they do not pay attention
    is_users_own: bool = False


@dataclass(frozen=True)
class HouseRule:
    """A rule option that the page may set."""

    name: str
    title: str
    choices: Mapping[str, bool | int | str]  # by their labels
    needs: str | None = None  # another house rule, without which this one means nothing


class Guide(ABC):
    blurb: str
    chapter: str  # what a replay jumps between
    # It plays at the top level, gives the hints, and coaches. The coach asks it for some million
    # decisions, so it should be a checkpoint and not a search.
    adviser: str
    levels: tuple[Level, ...]  # the easiest first
    house_rules: tuple[HouseRule, ...]

    @abstractmethod
    def lapse(self, view: View, meant: int, rng: np.random.Generator) -> int:
        """What an opponent does who is not paying attention."""

    @abstractmethod
    def lapse_chances(self, meant: Numbers) -> Numbers:
        """The same as probabilities, by turn and action, for the coach's model of the opponent."""

    @abstractmethod
    def plain_moves(self, view: Any) -> list[int]:
        """What a newcomer would think of first."""

    @abstractmethod
    def why_plain(
        self, view: Any, move: Tried, others: Mapping[int, Tried], names: Sequence[str]
    ) -> Reason:
        """The reason for a hint that is one of the plain moves."""

    @abstractmethod
    def why_better(
        self, view: Any, better: Tried, worse: Tried, names: Sequence[str], is_hint: bool = False
    ) -> Reason | None:
        """In cards that the user could know, if the playouts show a reason."""

    @abstractmethod
    def tell_move(self, view: Any, action: int, was_played: bool) -> tuple[str, str]:
        """A move's name in a tip, and what it does."""

    def spares(self, later: Sequence[Event]) -> bool:
        """Whether the coach says nothing of a move, given all that happened after it."""
        return False

    def standing(self, search: Search, games: Determinizations) -> Numbers:
        """What the coach measures a move by, in each of its playouts. Higher is better."""
        return search.outcomes(games)

    @abstractmethod
    def name_cost(self, setup: Setup, played: float, better: float) -> str:
        """Words the cost of a move, from the mean standings after it and after a better one."""

    def helped_ms(self, setup: Setup) -> float:
        """Where seats race: the least time that a move counts as, if it was made with help."""
        return 0.0

    def least_window_ms(self, state: Any) -> float:
        """Where seats race: how long the user's turn stays open, however quick the pace."""
        return 0.0

    def remark(self, action: int, frame: Frame, helped_ms: float | None) -> str:
        """What no event tells of the user's move, given the first frame after it."""
        return ""

    def previews(self, view: View) -> dict[int, str]:
        """What the page may say of each legal move before it is made."""
        return {}
