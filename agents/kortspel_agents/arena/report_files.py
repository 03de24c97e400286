"""Opens any of the JSON files that Kortspel writes."""

import os
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from kortspel import Record, files
from kortspel.engine.state import MAX_PLAYERS
from kortspel.errors import KortspelError, shown
from kortspel_agents.arena.exploitability import Exploitability, parse_exploitability
from kortspel_agents.arena.results import MAX_BYTES, Report, parse_report
from kortspel_agents.arena.score_checks import parse_score
from kortspel_agents.arena.score_comparisons import ScoreComparison
from kortspel_agents.arena.score_curves import ScoreCurve
from kortspel_agents.arena.score_results import ScoreReport
from kortspel_agents.run_files.dependency_index import DependencyIndex
from kortspel_agents.run_files.groups import RunGroups
from kortspel_agents.run_files.history import HISTORY_FILE, History
from kortspel_agents.run_files.sweep_state import SWEEP_FILE, SweepState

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

_PARSERS: dict[str, Callable[[object, Path], Stored]] = {
    "kortspel-results": parse_report,
    "kortspel-score": parse_score,
    "kortspel-comparison": ScoreComparison.parse,
    "kortspel-score-curve": ScoreCurve.parse,
    "kortspel-exploitability": parse_exploitability,
    "kortspel-history": History.parse,
    "kortspel-sweep": SweepState.parse,
    "kortspel-runs": RunGroups.parse,
    "kortspel-dependencies": DependencyIndex.parse,
    "kortspel-record": lambda _, path: Record.load(path),
}
_NOT_JSON = {
    ".csv": "A CSV file cannot be read back: name the file that --json wrote.",
    ".html": "A page cannot be read back: name the file that --json wrote.",
    ".safetensors": "A checkpoint has no results: `kortspel benchmark` and `score` measure it.",
    ".toml": "A config has no results: name the folder of its run.",
    ".yaml": "A config has no results: name the folder of its run.",
}
_LARGEST = 2**64
_RANGES = {"win_rate": (0, 1), "games": (1, _LARGEST), "num_players": (2, MAX_PLAYERS)}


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
    if kind not in _PARSERS:
        raise KortspelError(
            f"{path}: its format {shown(kind)} is not known here. "
            "If it is from a later Kortspel, upgrade this one."
        )
    document = _PARSERS[kind](stored, path)
    for key, number in _numbers_in(document):
        low, high = _RANGES.get(key.rpartition(".")[2], (-_LARGEST, _LARGEST))
        if not low <= number <= high:
            raise KortspelError(f"{path}: {key} cannot be {shown(number)}.")
    return document


def _read_json(path: Path) -> object:
    """Whatever its name says, since `save` writes JSON under any."""
    files.check_size(path, MAX_BYTES)
    try:
        return files.parse_json(files.read_text(path, MAX_BYTES), path)
    except KortspelError:
        if hint := _NOT_JSON.get(path.suffix.lower()):
            raise KortspelError(f"{path}: not JSON. {hint}") from None
        raise


def _numbers_in(part: object, key: str = "") -> Iterator[tuple[str, float]]:
    """Those in typed fields, each with its dotted key. Rules and configs may hold anything."""
    if isinstance(part, int | float):
        yield key, part
    elif isinstance(part, list | tuple):
        for place, item in enumerate(part):
            yield from _numbers_in(item, f"{key}.{place}")
    elif isinstance(part, dict):
        for name, item in part.items():
            if is_dataclass(item):
                yield from _numbers_in(item, f"{key}.{name}")
    elif is_dataclass(part) and not isinstance(part, Record):
        for name, item in vars(part).items():
            yield from _numbers_in(item, f"{key}.{name}".lstrip("."))
