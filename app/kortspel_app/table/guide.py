"""What a game must offer to be played at the table."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kortspel import View
from kortspel.drawing.scene import Frame
from kortspel.engine.events import Event
from kortspel.engine.game import Setup
from kortspel_agents.agent import AgentCore, Flags, Numbers
from kortspel_agents.search.determinizations import Determinizations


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
    meaning: str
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
    measure: str  # what the coach's figure is
    least_lead: float  # in standing, below which two moves are as good

    @abstractmethod
    def lapse(self, view: View, meant: int, rng: np.random.Generator) -> int:
        """What an opponent does who is not paying attention."""

    @abstractmethod
    def lapse_chances(self, meant: Numbers) -> Numbers:
        """The same as probabilities, by turn and action, for the coach's model of the opponent."""

    @abstractmethod
    def candidates(self, view: Any, searched: Callable[[], int]) -> list[int]:
        """Two or more moves for the coach to weigh. Of equally good ones it advises the first."""

    @abstractmethod
    def stand_in(self, adviser: AgentCore) -> AgentCore:
        """The agent that makes the user's later moves in a playout."""

    def prepare(self, guesses: Determinizations, setup: Setup) -> None:
        """Changes the guesses before they are played out."""
        return

    @abstractmethod
    def goes_on(self, games: Determinizations) -> Flags:
        """Whether each playout is yet to reach the end of the chapter."""

    @abstractmethod
    def standing(self, games: Determinizations) -> Numbers:
        """What each playout has come to. Higher is better."""

    @abstractmethod
    def figure(self, standing: float) -> str:
        """A mean standing, as the `measure`."""

    @abstractmethod
    def tell_move(self, view: Any, action: int, was_played: bool) -> tuple[str, str]:
        """A move's name, and what it does."""

    @abstractmethod
    def seen(self, view: Any) -> set[str]:
        """The cards whose places the user can know."""

    @abstractmethod
    def topic(self, view: Any, advised: int, other: int) -> str | None:
        """The lesson that a newcomer needs before this advice."""

    def cue(self, view: Any, action: int) -> str:
        """When the user acts in a playout, if the frames do not tell it."""
        return ""

    def words(self, frame: Frame) -> str:
        """A frame of a playout in words."""
        return frame.news

    def spares(self, later: Sequence[Event]) -> bool:
        """Whether the coach says nothing of a move, given all that happened after it."""
        return False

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
