"""A run's folder, and the lock that keeps it to one run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import filelock

from kortspel.errors import KortspelError
from kortspel_agents.checkpoint import FILE_NAME
from kortspel_train.config.loading import RUN_CONFIG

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
    """The first free one of runs/NAME, runs/NAME-2 and so on; to resume, the last one taken."""
    last = Path("runs", name)
    for number in count(1):
        path = Path("runs", name if number == 1 else f"{name}-{number}")
        if not os.path.lexists(path):
            break
        last = path
    return last if resume else path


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
    if (path / marker).exists():
        if not resume:
            raise KortspelError(
                f"{path} already holds a run. Carry it on with --resume, or choose another --out."
            )
    elif any(entry.name != _LOCK and not entry.match(_DRAFTS) for entry in path.iterdir()):
        raise KortspelError(f"{path} is not empty. Choose another --out.")
