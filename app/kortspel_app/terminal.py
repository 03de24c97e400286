"""Tables and progress on the screen. Users' text is never read as markup."""

import re
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.table import Table
from rich.text import Text

_PIPED_WIDTH = 10_000  # so that a pipe's lines are never folded
_LEAST_TEXT_WIDTH = 16
_GAP = 3  # between columns
_NO_BREAK = "\N{NO-BREAK SPACE}"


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


def say_wrapped(text: str, first_indent: str = "", indent: str = "") -> None:
    """Broken between words to fit a terminal. A pipe gets one line."""
    wrapper = textwrap.TextWrapper(_console().width, first_indent, indent, break_on_hyphens=False)
    say(wrapper.fill(_printable(text)).replace(_NO_BREAK, " "))


def show_table(heads: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """Figures are never broken. Where the columns do not fit, each row becomes a few lines."""
    console = _console()
    widths = [max(map(cell_len, column)) for column in zip(heads, *rows, strict=True)]
    least = [min(width, _LEAST_TEXT_WIDTH) for width in widths[:text_columns]]
    if sum(least + widths[text_columns:]) + _GAP * (len(heads) - 1) > console.width:
        _show_stacked(heads, rows, text_columns)
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for place, head in enumerate(heads):
        is_text = place < text_columns
        table.add_column(
            Text(_printable(head)),
            justify="left" if is_text else "right",
            overflow="fold",
            no_wrap=not is_text,
        )
    for row in rows:
        table.add_row(*(Text(_printable(cell)) for cell in row))
    console.line()
    console.print(table)


def _show_stacked(heads: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> None:
    for row in rows:
        say("")
        labelled = [
            f"{head}: {cell}" if cell else "" for head, cell in zip(heads, row, strict=True)
        ]
        say_wrapped(labelled[0])
        figures = (each.replace(" ", _NO_BREAK) for each in labelled[text_columns:] if each)
        for line in (*labelled[1:text_columns], "   ".join(figures)):
            say_wrapped(line, "  ", "  ")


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
