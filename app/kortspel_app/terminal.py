"""Tables and progress on the screen. Users' text is never read as markup."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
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


def show_table(heads: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for place, head in enumerate(heads):
        table.add_column(
            Text(_printable(head)),
            justify="left" if place < text_columns else "right",
            overflow="fold",
        )
    for row in rows:
        table.add_row(*(Text(_printable(cell)) for cell in row))
    _console().print(table)


def interval(ci95: Sequence[float]) -> str:
    return f"{ci95[0]:.1%} to {ci95[1]:.1%}"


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
