"""A run's folder, and the lock that keeps it to one run."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from kortspel import files
from kortspel.documents import MAX_BYTES
from kortspel.errors import KortspelError
from kortspel_agents.stored.checkpoint import FILE_NAME
from kortspel_agents.stored.runs import HISTORY_FILE

RUN_CONFIG, BEST_CONFIG = "config.toml", "best.toml"
_RUNS = Path("runs")
_LOCK, _SOFT_LOCK = ".lock", ".lock-held"
_DRAFTS = ".*.part"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / RUN_CONFIG
        self.agent = path / FILE_NAME
        self.history = path / HISTORY_FILE
        self.curve = path / "learning_curve.png"
        self.resume = path / "resume.safetensors"
        self.snapshots = path / "snapshots"
        self.dependencies = path / "dependencies"
        self.tensorboard = path / "tensorboard"

    @property
    def parts(self) -> list[Path]:
        return [part for part in vars(self).values() if part != self.path]

    def snapshot(self, steps: int) -> Path:
        return self.snapshots / f"step_{steps:012}.safetensors"


def default_folders(name: str) -> list[Path]:
    """The folders runs/NAME, runs/NAME-2 and so on that exist, the latest first."""
    return [_numbered(name, number) for number in sorted(_numbers_taken(name), reverse=True)]


def next_default_folder(name: str) -> Path:
    return _numbered(name, max(_numbers_taken(name), default=0) + 1)


def new_default_folder(name: str) -> Path:
    """The next that is free. Making it is what takes it, so two processes never get the same."""
    number = max(_numbers_taken(name), default=0) + 1
    try:
        _RUNS.mkdir(exist_ok=True)
        while not _made(_numbered(name, number)):
            number += 1
    except OSError as error:
        raise _unusable(_numbered(name, number), error) from error
    return _numbered(name, number)


def _numbers_taken(name: str) -> set[int]:
    entries = os.listdir(_RUNS) if os.path.isdir(_RUNS) else []
    taken = (re.fullmatch(rf"{re.escape(name)}(?:-([0-9]{{1,4}}))?", entry) for entry in entries)
    return {int(match[1] or 1) for match in taken if match}


def _numbered(name: str, number: int) -> Path:
    return _RUNS / (f"{name}-{number}" if number > 1 else name)


def _made(path: Path) -> bool:
    try:
        path.mkdir()
    except FileExistsError:
        return False
    return True


def _unusable(path: Path, error: OSError) -> KortspelError:
    return KortspelError(f"{path}: cannot be used as a folder: {error.strerror}.")


def home_of(config: Path | None) -> Path | None:
    """The folder of the run or sweep that stored this config, if one did."""
    is_stored = config and config.name in (RUN_CONFIG, BEST_CONFIG) and holds_work(config)
    return config.parent if config and is_stored else None


def holds_work(marker: Path) -> bool:
    """Whether we wrote this file. A user's own config.toml need not have a version."""
    return marker.is_file() and "format_version" in files.read_text(marker, MAX_BYTES)


@contextmanager
def claimed(path: Path, marker: str, resume: bool) -> Iterator[None]:
    """Hold a folder that is empty or, to resume, has the `marker` file of earlier work."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        if not (path / _LOCK).exists():
            _refuse_if_taken(path, marker, resume)  # before leaving a lock in a stranger's folder
        lock = _locked(path)
    except OSError as error:
        raise _unusable(path, error) from error
    try:
        _refuse_if_taken(path, marker, resume)
        for draft in path.rglob(_DRAFTS):  # left by a run that was killed while writing
            if draft.is_file():
                draft.unlink()
        yield
    finally:
        lock.release()


def _locked(folder: Path) -> filelock.BaseFileLock:
    """Where the file system has no locks, the lock is a file that exists while it is held.

    filelock's own fallback takes over another process's file, and so keeps nobody out.
    """
    locks = (
        filelock.FileLock(folder / _LOCK, timeout=0, fallback_to_soft=False),
        filelock.SoftFileLock(folder / _SOFT_LOCK, timeout=0),
    )
    for lock, advice in zip(
        locks, ("", f" If it was killed, delete {folder / _SOFT_LOCK}."), strict=True
    ):
        try:
            lock.acquire()
        except filelock.Timeout:
            raise KortspelError(f"{folder} is in use by another run.{advice}") from None
        except OSError:
            if lock is locks[-1]:
                raise
        else:
            break
    return lock


def _refuse_if_taken(path: Path, marker: str, resume: bool) -> None:
    if holds_work(path / marker):
        if not resume:
            raise KortspelError(
                f"{path} already holds a run. Carry it on with --resume, or choose another --out."
            )
    elif any(
        not entry.name.startswith(_LOCK) and not entry.match(_DRAFTS) for entry in path.iterdir()
    ):
        raise KortspelError(f"{path} is not empty. Choose another --out.")
