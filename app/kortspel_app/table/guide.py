"""What a game must offer to be played at the table."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from kortspel import Batch, View
from kortspel.drawing.story import Frame
from kortspel.engine.game import Setup

# Plays at the top level, gives the hints, and coaches. The coach asks it for some million
# decisions, so it should be a checkpoint and not a search.
STRONGEST = "pretrained-v1"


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


@dataclass(frozen=True)
class Picture:
    cards: tuple[str, ...]
    caption: str
    marked: tuple[str, ...] = ()


@dataclass(frozen=True)
class Lesson:
    """A part of the rules. A first game stops for it at the first frame with its topic or tag."""

    topic: str
    title: str  # the page remembers lessons by title, so another house rule needs another title
    text: str
    pictures: tuple[Picture, ...] = ()


ViewRecords = NDArray[np.void]  # the fields of many views, as in the game's state.py
OPENING = "opening"  # the topic of the lessons that come before the first card


def picture(cards: str, caption: str) -> Picture:
    """From cards such as "7H* 2S 7C*", where a star marks one."""
    names = cards.split()
    marked = tuple(name[:2] for name in names if name.endswith("*"))
    return Picture(tuple(name[:2] for name in names), caption, marked)


class Guide(ABC):
    blurb: str
    chapter: str  # what a replay jumps between
    levels: tuple[Level, ...]  # the easiest first
    house_rules: tuple[HouseRule, ...]
    winners_standing: float

    @abstractmethod
    def lessons(self, setup: Setup) -> list[Lesson]:
        """The whole rules, as they stand at this table."""

    @abstractmethod
    def name_move(self, view: View, action: int) -> tuple[str, str]:
        """The move in words, and what it does."""

    @abstractmethod
    def lapse(self, view: View, meant: int, rng: np.random.Generator) -> int:
        """What a rival does who is not paying attention."""

    @abstractmethod
    def tables_from(self, view: View, number: int) -> Batch[View]:
        """For the coach to play on at. The same view must give the same deals."""

    @abstractmethod
    def standing(self, start: View, records: ViewRecords) -> NDArray[np.float64]:
        """How well off the seat of `start` is at each table: 0 if it is out."""

    @abstractmethod
    def is_far_enough(self, start: View, records: ViewRecords) -> NDArray[np.bool_]:
        """Where the coach may stop playing on."""

    @abstractmethod
    def name_cost(self, played: float, better: float) -> str:
        """From the mean standings after two moves."""

    def helped_ms(self, setup: Setup) -> float:
        """Where seats race: the least time that a move counts as, if it was made with help."""
        return 0.0

    def remark(self, action: int, frame: Frame, helped_ms: float | None) -> str:
        """What no event tells of the user's move, given the first frame after it."""
        return ""

    def previews(self, view: View) -> dict[int, str]:
        """What the page may say of each legal move before it is made."""
        return {}
