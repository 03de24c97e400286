"""What people are shown of any game: the table, each move as frames, and lessons in the rules."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    cards: tuple[str | None, ...]  # None lies face down
    tags: tuple[str, ...]
    active: bool
    tokens: int | None = None
    stack: int | None = None  # its size, where `cards` shows only the top


@dataclass(frozen=True)
class Scene:
    places: tuple[Place, ...]
    middle: tuple[str, ...]
    caption: str
    piled: bool = False  # the middle is a pile's bottom card and its top ones
    marked: tuple[str, ...] = ()  # the cards that decided something


def tags(**flags: bool) -> tuple[str, ...]:
    return tuple(name.replace("_", " ") for name, applies in flags.items() if applies)


def counted(number: int, thing: str) -> str:
    return f"{number} {thing}" + "s" * (number != 1)


def holdings(place: Place) -> str:
    if place.tokens is not None:
        return counted(place.tokens, "token")
    return counted(place.stack or 0, "card")


@dataclass(frozen=True)
class Frame:
    scene: Scene
    lines: tuple[str, ...]  # all that happened, for a log
    news: str  # what matters in this picture, and why
    topics: tuple[str, ...] = ()  # the rules that are at work in it
    is_recap: bool = False  # a showdown, or a pile being taken
    beats: float = 1.0  # how long it takes to read, where an ordinary move takes 1


def whose(name: str) -> str:
    return "your" if name == "You" else f"{name}'s"


def joined(words: Sequence[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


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


OPENING = "opening"  # the topic of the lessons that come before the first card


def picture(cards: str, caption: str) -> Picture:
    """A lesson's picture of cards such as "7H* 2S 7C*", where a star marks one."""
    names = cards.split()
    marked = tuple(name[:2] for name in names if name.endswith("*"))
    return Picture(tuple(name[:2] for name in names), caption, marked)
