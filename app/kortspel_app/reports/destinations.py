"""Checks the files that a command will write before it does any work, so that nothing is lost."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from importlib import resources
from pathlib import Path

from kortspel import KortspelError, files, user_code
from kortspel.engine.game import Game
from kortspel_agents.loading import is_path, without_search
from kortspel_agents.run_files.sweep_state import SWEEP_FILE
from kortspel_train.folder import BEST_CONFIG, RunFolder


def checked_outputs(
    names: Mapping[str, str | None], reads: Iterable[Path], also_writes: Iterable[Path] = ()
) -> dict[str, Path]:
    """The path for each output flag that was given, if it is safe to write there.

    `reads` are the command's inputs, as files or the folders of runs and sweeps. `also_writes`
    are the other files and folders that it will make, and their names may have wildcards.
    """
    paths = {flag: _writable(name) for flag, name in names.items() if name is not None}
    inputs = {_identity(file): file for source in reads for file in _files_in(source)}
    taken = [(made, "the command's other files") for made in also_writes]
    for flag, path in paths.items():
        if source := inputs.get(_identity(path)):
            raise KortspelError(
                f"{flag} {path} would overwrite {source}, an input of this command. "
                "Name another file."
            )
        for other, whose in taken:
            if _clash(path, other):
                raise KortspelError(
                    f"{flag} {path} clashes with {whose} ({other}). "
                    "Outputs each need a file of their own."
                )
        taken.append((path, flag))
    return paths


def files_behind(game: Game, agents_and_encoders: list[object]) -> Iterator[Path]:
    """The checkpoints, runs and Python code that these names stand for."""
    yield from Path(str(resources.files("kortspel_agents"))).rglob("*.safetensors")
    for name in map(without_search, _names_in(agents_and_encoders)):
        if user_code.is_reference(name):
            user_code.look_up(name)
        elif is_path(name, game):
            yield files.as_path(name)
    # All of them, since a user's module may import others of the user's.
    for module in list(sys.modules.values()):
        if isinstance(source := getattr(module, "__dict__", {}).get("__file__"), str):
            yield Path(source)


def parts_of_run(folder: Path) -> list[Path]:
    """The files and folders that a run or a sweep keeps. Others may be put beside them."""
    parts = [part for part in vars(RunFolder(folder)).values() if isinstance(part, Path)]
    return [part for part in parts if part != folder] + [folder / SWEEP_FILE, folder / BEST_CONFIG]


def _names_in(value: object) -> Iterator[str]:
    """At any depth, since `--set` takes lists and tables."""
    if isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _names_in(inner)
    elif value and isinstance(value, str | Path):
        yield str(value)


def _files_in(source: Path) -> Iterator[Path]:
    if os.path.isfile(source):
        yield source
    elif os.path.isdir(source):
        for run in (source, *source.glob("trial_*")):
            for part in parts_of_run(run):
                yield from filter(os.path.isfile, (part, *part.rglob("*")))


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
