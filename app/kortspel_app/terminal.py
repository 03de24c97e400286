"""Tables and progress on the screen. Users' text is never read as markup."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.columns import Columns
from rich.console import Console, JustifyMethod
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.table import Table

_PIPED_WIDTH = 10_000  # so that a pipe's lines are never folded
_LEAST_TEXT_WIDTH, _GAP = 16, 3


def _console(stderr: bool = False) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr,
        markup=False,
        emoji=False,
        highlight=False,
        force_terminal=is_terminal,
        width=None if is_terminal else _PIPED_WIDTH,
    )


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)


def say(text: str) -> None:
    print(_printable(text), flush=True)


def note(text: str) -> None:
    """What is not the command's result goes to standard error."""
    print(_printable(text), file=sys.stderr, flush=True)


def say_wrapped(text: str) -> None:
    """Broken between words to fit a terminal. A pipe gets one line."""
    _console().print(_printable(text))


def show_table(heads: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """Figures are never broken. Where the columns do not fit, each row becomes a small table."""
    console, table = _console(), Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for place, head in enumerate(heads):
        side: JustifyMethod = "left" if place < text_columns else "right"
        table.add_column(_printable(head), justify=side, overflow="fold", no_wrap=side == "right")
    for row in rows:
        table.add_row(*map(_printable, row))
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    least = [min(width, _LEAST_TEXT_WIDTH) for width in widths[:text_columns]]
    if sum(least + widths[text_columns:]) + _GAP * (len(heads) - 1) <= console.width:
        console.line()
        console.print(table)
        return
    for row in rows:
        labelled = (f"{head}: {cell}" for head, cell in zip(heads, row, strict=True) if cell)
        console.line()
        console.print(Columns(map(_printable, labelled), padding=(0, _GAP)))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Gives a function of what is done, the total and a remark. A pipe is shown nothing."""
    bar = Progress(
        TextColumn(label),
        BarColumn(bar_width=16),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("left  {task.description}", markup=False),
        console=_console(stderr=True),
        disable=not sys.stderr.isatty(),
        transient=True,
        refresh_per_second=4,
    )
    task = bar.add_task("", total=None)

    def update(done: float, total: float, remark: str = "") -> None:
        bar.update(task, completed=done, total=total, description=_printable(remark))

    with bar:
        yield update
