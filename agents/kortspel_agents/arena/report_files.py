"""Opens any of the JSON files that Kortspel writes."""

import os
from pathlib import Path
from typing import Any, get_args

from kortspel import Record, files
from kortspel.documents import MAX_BYTES
from kortspel.errors import KortspelError, short_repr
from kortspel_agents.arena.exploit import Exploitability
from kortspel_agents.arena.results import Report
from kortspel_agents.arena.score.comparison import ScoreComparison
from kortspel_agents.arena.score.curves import ScoreCurve
from kortspel_agents.arena.score.report import ScoreReport
from kortspel_agents.stored.runs import (
    HISTORY_FILE,
    SWEEP_FILE,
    DependencyIndex,
    History,
    RunGroups,
    SweepState,
)

Stored = (
    Report
    | ScoreReport
    | ScoreComparison
    | ScoreCurve
    | Exploitability
    | History
    | SweepState
    | RunGroups
    | DependencyIndex
    | Record
)

_KINDS = {f"kortspel-{kind.KIND}": kind for kind in get_args(Stored) if kind is not Record}
_NOT_JSON = {
    ".csv": "A CSV file cannot be read back: name the file that --json wrote.",
    ".html": "A page cannot be read back: name the file that --json wrote.",
    ".safetensors": "A checkpoint has no results: `kortspel benchmark` and `score` measure it.",
    ".toml": "A config has no results: name the folder of its run.",
    ".yaml": "A config has no results: name the folder of its run.",
}


def load_report(path: files.PathLike) -> Any:
    """Open any JSON file that Kortspel has written, in this release or an earlier one.

    Args:
        path: The file, or the folder of a run or a sweep for its `history.json` or `sweep.json`.

    Returns:
        A `Report` for a benchmark, a tournament or an exploiter, a `ScoreReport` for a score, an
        `Exploitability`, and a `Record` for a game. For any other file, an object that
        has the file's keys as attributes, and `to_dict` and `save` as a `Report` has them.

    Raises:
        KortspelError: If the file is of another kind, damaged, or from a later Kortspel.
    """
    return read_stored(file_for(files.as_path(path)))


def file_for(path: Path) -> Path:
    """The path itself, or the file that stands for the run or sweep in that folder."""
    if not os.path.isdir(path):
        return path
    for name in (SWEEP_FILE, HISTORY_FILE):
        if os.path.isfile(path / name):
            return path / name
    raise KortspelError(f"{path}: not the folder of a run or a sweep.")


def read_stored(path: Path) -> Stored:
    stored = _read_json(path)
    kind = stored.get("format") if isinstance(stored, dict) else None
    if not (isinstance(kind, str) and kind.startswith("kortspel-")):
        raise KortspelError(f"{path}: not a file of Kortspel's. Those name their `format`.")
    if kind == "kortspel-record":
        return Record.load(path)
    if kind not in _KINDS:
        raise KortspelError(
            f"{path}: its format {short_repr(kind)} is not known here. "
            "If it is from a later Kortspel, upgrade this one."
        )
    document: Stored = _KINDS[kind].parse(stored, path)
    return document


def _read_json(path: Path) -> object:
    files.check_size(path, MAX_BYTES)
    try:
        return files.parse_json(files.read_text(path, MAX_BYTES), path)
    except KortspelError:
        if hint := _NOT_JSON.get(path.suffix.lower()):
            raise KortspelError(f"{path}: not JSON. {hint}") from None
        raise
