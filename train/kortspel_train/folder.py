"""A run's folder, and the lock that keeps it to one run."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from kortspel import files
from kortspel.errors import KortspelError
from kortspel_agents.checkpoint import FILE_NAME
from kortspel_train.config.loading import RUN_CONFIG
from kortspel_train.history import MAX_BYTES

_LOCK = ".lock"
_DRAFTS = ".*.part"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / RUN_CONFIG
        self.agent = path / FILE_NAME
        self.history = path / "history.json"
        self.curve = path / "learning_curve.png"
        self.resume = path / "resume.safetensors"
        self.snapshots = path / "snapshots"
        self.tensorboard = path / "tensorboard"

    def snapshot(self, steps: int) -> Path:
        return self.snapshots / f"step_{steps:012}.safetensors"


def default_folder(name: str, resume: bool) -> Path:
    """The next of runs/NAME, runs/NAME-2 and so on; to resume, the last one taken."""
    entries = os.listdir("runs") if os.path.isdir("runs") else []
    taken = (re.fullmatch(rf"{re.escape(name)}(?:-([0-9]{{1,4}}))?", entry) for entry in entries)
    number = max((int(match[1] or 1) for match in taken if match), default=0) + (not resume)
    return Path("runs", f"{name}-{number}" if number > 1 else name)


def holds_work(marker: Path) -> bool:
    """Whether we wrote this file. A user's own config.toml need not have a version."""
    return marker.is_file() and "format_version" in files.read_text(marker, MAX_BYTES)


@contextmanager
def claimed(path: Path, marker: str, resume: bool) -> Iterator[None]:
    """Hold a folder that is empty or, to resume, has the `marker` file of earlier work."""
    lock = filelock.FileLock(path / _LOCK, timeout=0)
    try:
        path.mkdir(parents=True, exist_ok=True)
        if not (path / _LOCK).exists():
            _refuse_if_taken(path, marker, resume)  # before leaving a lock in a stranger's folder
        lock.acquire()
    except filelock.Timeout:
        raise KortspelError(f"{path} is in use by another run.") from None
    except OSError as error:
        raise KortspelError(f"{path}: cannot be used as a folder: {error.strerror}.") from error
    try:
        _refuse_if_taken(path, marker, resume)
        for draft in path.rglob(_DRAFTS):  # left by a run that was killed while writing
            draft.unlink()
        yield
    finally:
        lock.release()


def _refuse_if_taken(path: Path, marker: str, resume: bool) -> None:
    if holds_work(path / marker):
        if not resume:
            raise KortspelError(
                f"{path} already holds a run. Carry it on with --resume, or choose another --out."
            )
    elif any(entry.name != _LOCK and not entry.match(_DRAFTS) for entry in path.iterdir()):
        raise KortspelError(f"{path} is not empty. Choose another --out.")
