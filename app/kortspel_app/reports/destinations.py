"""Checks the files that a command will write before it does any work, so that nothing is lost."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from kortspel import KortspelError, files


def checked_outputs(
    names: Mapping[str, str | None], reads: Iterable[Path] = (), also_writes: Iterable[Path] = ()
) -> dict[str, Path]:
    """By kind of file, the path of each output that was asked for, if it is safe to write there.

    `reads` are the inputs that could be of an output's kind. `also_writes` are the other files and
    folders that the command will make, and their names may have wildcards.
    """
    paths = {kind: _writable(name) for kind, name in names.items() if name is not None}
    inputs, taken = set(map(_identity, reads)), list(also_writes)
    for path in paths.values():
        if _identity(path) in inputs:
            raise KortspelError(f"{path} is an input of this command. Name another file.")
        for other in (other for other in taken if _clash(path, other)):
            raise KortspelError(
                f"{path} clashes with {other}. Outputs each need a file of their own."
            )
        taken.append(path)
    for kind, path in paths.items():
        files.check_replaceable(path, kind)
    return paths


def _writable(name: str) -> Path:
    path = files.as_path(name)
    existing = next(place for place in (path, *path.absolute().parents) if os.path.exists(place))
    if existing.is_dir() == (existing == path) or not os.access(existing, os.W_OK):
        raise KortspelError(f"{path}: cannot be written as a file.")
    return path


def _identity(path: Path) -> object:
    """Equal for all names of one file: through links, `..`, or another case on some systems."""
    for spelling in (path, os.path.realpath(path)):  # the second can pass folders yet to be made
        if os.path.exists(spelling):
            status = os.stat(spelling)
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))


def _clash(path: Path, other: Path) -> bool:
    """Whether they are one file, or one would have to be a folder for the other to lie in."""
    real, other_real = Path(os.path.realpath(path)), Path(os.path.realpath(other))
    return (
        _identity(path) == _identity(other)
        or (real.parent == other_real.parent and "*" in other.name and real.match(other.name))
        or real in other_real.parents
        or other_real in real.parents
    )
