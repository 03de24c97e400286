"""A sweep's trial, in each of the places where one can run."""

import _thread
import tempfile
import threading
from pathlib import Path

from kortspel.errors import KortspelError
from kortspel.user_code import describe
from kortspel_train.config.resolving import ResolvedConfig
from kortspel_train.running import choose_folder, run_training

_SECONDS_BETWEEN_LOOKS = 0.1

# What went wrong, or else the files to bring home: none if it trained in place.
TrialResult = str | dict[str, bytes]


def run_here(resolved: ResolvedConfig, folder: Path) -> TrialResult:
    try:
        run_training(resolved, choose_folder(resolved, folder), True, None)
    except Exception as error:
        return str(error) if isinstance(error, KortspelError) else describe(error)
    return {}


def run_on_local_worker(resolved: ResolvedConfig, folder: Path, stop_file: Path) -> TrialResult:
    """The stop file is its Ctrl-C, since a signal to the sweep need not reach the workers."""
    over = threading.Event()

    def watch() -> None:
        while not over.wait(_SECONDS_BETWEEN_LOOKS):
            if stop_file.exists():
                _thread.interrupt_main()

    threading.Thread(target=watch, daemon=True).start()
    try:
        return run_here(resolved, folder)
    finally:
        over.set()


def run_on_cluster(resolved: ResolvedConfig) -> TrialResult:
    with tempfile.TemporaryDirectory() as scratch:
        if failure := run_here(resolved, Path(scratch)):
            return failure
        written = (path for path in Path(scratch).rglob("*") if path.is_file())
        return {path.relative_to(scratch).as_posix(): path.read_bytes() for path in written}
