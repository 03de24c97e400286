"""What a report says. The screen and the page each draw it in their own way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

Span = tuple[float, float]


@dataclass(frozen=True)
class Plot:
    """A value and its interval, on the axis of its table."""

    value: float
    span: Span
    even: float | None = None  # where an equal would be
    whisker: Span | None = None


@dataclass(frozen=True)
class Row:
    cells: Sequence[str]
    plot: Plot | None = None
    # By column: from -1 for no wins, through 0 for an equal's share, to 1 for all.
    tints: Mapping[int, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    heads: Sequence[str]
    rows: Sequence[Row]
    text_columns: int = 1  # the first ones; the others hold figures
    axis: Span = (0, 1)
    axis_label: str = "0 to 100%"
    long_heads: Sequence[str] = ()  # in place of `heads`, where there is room


@dataclass(frozen=True)
class Picture:
    description: str
    png: bytes


@dataclass(frozen=True)
class Section:
    title: str
    note: str = ""
    table: Table | None = None
    pictures: Callable[[], Sequence[Picture]] = tuple  # slow, so drawn only for a page
    listings: Mapping[str, str] = field(default_factory=dict)  # texts to copy, by their titles
    facts: Mapping[str, str] = field(default_factory=dict)
    on_screen: bool = True
    on_page: bool = True


@dataclass(frozen=True)
class Content:
    title: str
    verdict: str
    setting: str  # what was played
    sections: Sequence[Section]
