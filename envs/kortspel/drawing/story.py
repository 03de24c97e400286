"""A move told as pictures of the table with words, whatever the game."""

from collections.abc import Sequence
from dataclasses import dataclass

from kortspel.drawing.scene import Scene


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
