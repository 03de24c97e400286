"""A game's rules in short lessons, for a newcomer."""

from dataclasses import dataclass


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
    """From cards such as "7H* 2S 7C*", where a star marks one."""
    names = cards.split()
    marked = tuple(name[:2] for name in names if name.endswith("*"))
    return Picture(tuple(name[:2] for name in names), caption, marked)
