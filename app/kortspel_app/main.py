"""The commands, and what becomes of their errors. Heavy imports wait until a command runs."""

import gc
import io
import shlex
import signal
import sys
import warnings
from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from itertools import pairwise
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from kortspel_app.commands import measuring, playing, training

_NOT_STORED = {"--json", "--csv", "--html", "--figure", "--save-losses", "--out"}
_NOT_STORED |= {"--workers", "--scheduler"}


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Keeps the command for reports to store, without the options that change no result."""
        pairs = pairwise(["", *args])
        kept = [
            word for before, word in pairs if not {before, word.partition("=")[0]} & _NOT_STORED
        ]
        ctx.obj = shlex.join(["kortspel", *kept])
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_Commands,
    help="Train, compare and play agents for Stop the Bus and Banka bäver.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"kortspel {version('kortspel')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    pass


def _with_exit_status(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**options: object) -> None:
        try:
            _run(command, options)
        except KeyboardInterrupt as interrupt:
            print(f"Interrupted. {interrupt}".strip(), file=sys.stderr)
            raise typer.Exit(130) from None

    return run


def _run(command: Callable[..., None], options: dict[str, object]) -> None:
    from kortspel.engine.compiling import on_first_compile
    from kortspel.errors import KortspelError
    from kortspel_app.terminal import note

    on_first_compile(lambda: note("Compiling the game to machine code. This happens only once."))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            command(**options)
    except KortspelError as error:
        note(f"Error: {error}")
        raise typer.Exit(2) from None


for _command in (
    training.train,
    measuring.score,
    measuring.benchmark,
    measuring.tournament,
    playing.play,
    playing.replay,
    measuring.exploit,
    training.sweep,
    measuring.report,
    training.export,
):
    app.command()(_with_exit_status(_command))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # not every terminal has "ä"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="kortspel")
    except SystemExit as ending:
        if ending.code == 130:  # Python's last collection would spend seconds on torch's objects
            gc.freeze()
        raise
