"""The parts of a report, and how they are drawn in a terminal and as an HTML page."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import jinja2

from kortspel_app.terminal import say, say_wrapped, show_table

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
class Grid:
    heads: Sequence[str]
    rows: Sequence[Row]
    text_columns: int = 1  # the first ones; the others hold figures
    axis: Span = (0, 1)
    axis_label: str = "0 to 100%"
    long_heads: Sequence[str] = ()  # in place of `heads`, where there is room


@dataclass(frozen=True)
class Chart:
    description: str
    png: bytes


@dataclass(frozen=True)
class Section:
    title: str
    note: str = ""
    table: Grid | None = None
    pictures: Callable[[], Sequence[Chart]] = tuple  # slow, so drawn only for a page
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


def show(content: Content) -> None:
    say_wrapped(content.verdict)
    say("")
    say_wrapped(f"{content.title}. {content.setting}".strip())
    for section in content.sections:
        if section.on_screen:
            say("")
            say_wrapped(f"{section.title}. {section.note}".strip())
            if section.table:
                show_figures(section.table)


def show_figures(table: Grid) -> None:
    show_table(table.heads, [row.cells for row in table.rows], table.text_columns)


def as_page(content: Content, template: str = "report.html") -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("kortspel_app.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"along": _along, "tint": _tint, "base64": lambda png: b64encode(png).decode()}
    return pages.get_template(template).render(content=content)


def _along(value: float, axis: Span) -> float:
    """A value's place on the axis, in percent."""
    start, end = axis
    return round(100 * min(max((value - start) / (end - start), 0), 1), 2)


def _tint(lead: float) -> str:
    """Blue above an equal's share and orange below, which colour-blind readers can tell apart."""
    colour = "47 111 190" if lead > 0 else "226 120 40"
    return f"background: rgb({colour} / {0.6 * abs(lead) ** 0.6:.2f})"
