"""What benchmarks and tournaments find, and how it is stored."""

import platform
import warnings
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from kortspel import __version__, files
from kortspel.engine.game import Setup
from kortspel.errors import KortspelError
from kortspel_agents.agent import Agent
from kortspel_agents.arena.match import Tally
from kortspel_agents.arena.statistics import variance_saved, win_interval
from kortspel_agents.stored import parse_as

FORMAT_VERSION = 1
MAX_BYTES = 64 * 2**20
MAX_GAMES = 10**9


@dataclass(frozen=True)
class Lengths:
    """Of games, in decisions by all players."""

    mean: float
    shortest: int
    p05: int
    p25: int
    median: int
    p75: int
    p95: int
    longest: int


@dataclass(frozen=True)
class Result:
    """Of one agent against copies of one opponent."""

    agent: str
    opponent: str
    games: int
    wins: int
    win_rate: float
    ci95: tuple[float, float]
    truncated: int
    by_seat: tuple[float, ...]
    variance_saved: float
    lengths: Lengths


@dataclass(frozen=True)
class Rating:
    agent: str
    elo: float
    ci95: tuple[float, float]


@dataclass(frozen=True)
class Report:
    """A benchmark's or a tournament's results, with all that is needed to repeat them."""

    kind: str
    game: str
    game_version: int
    num_players: int
    rules: dict[str, Any]
    seed: int
    agents: dict[str, dict[str, Any]]
    versions: dict[str, str]
    results: tuple[Result, ...]
    ratings: tuple[Rating, ...] = ()  # best first
    too_close: tuple[tuple[str, str], ...] = ()  # pairs that the games cannot tell apart

    def to_dict(self) -> dict[str, Any]:
        return files.stamp("results", FORMAT_VERSION) | asdict(self)

    def save(self, path: files.PathLike) -> None:
        """As JSON, which `kortspel report` reads."""
        path = files.as_path(path)
        if path.suffix.lower() in (".csv", ".html"):
            warnings.warn(f"{path} will hold JSON. `kortspel report` converts it.", stacklevel=2)
        files.write_json(path, self.to_dict())


def load_report(path: Path) -> Report:
    stored = files.parse_json(files.read_text(path, MAX_BYTES), path)
    report = parse_as(Report, files.check_stamp(stored, "results", FORMAT_VERSION, path), path)
    seats = {len(result.by_seat) for result in report.results}
    if seats != {report.num_players} or report.kind not in ("benchmark", "tournament"):
        raise KortspelError(f"{path}: these results are incomplete.")
    return report


def make_report(
    kind: str, setup: Setup, seed: int, agents: dict[str, Agent], results: Iterable[Result]
) -> Report:
    libraries = {name: version(name) for name in ("numpy", "numba")}
    return Report(
        kind=kind,
        game=setup.game.name,
        game_version=setup.game.version,
        num_players=setup.num_players,
        rules=dict(setup.rules),
        seed=seed,
        agents={name: agent._provenance() for name, agent in agents.items()},
        versions={"kortspel": __version__, "python": platform.python_version(), **libraries},
        results=tuple(results),
    )


def summarise(agent: str, opponent: str, tally: Tally) -> Result:
    deals, wins = int(tally.deals_by_wins.sum()), int(tally.wins_by_seat.sum())
    games = deals * len(tally.wins_by_seat)
    lengths, times = np.array(sorted(tally.lengths.items())).T
    ranks = np.array([0, 0.05, 0.25, 0.5, 0.75, 0.95, 1]) * games
    quantiles = lengths[np.searchsorted(times.cumsum(), ranks)].tolist()
    return Result(
        agent=agent,
        opponent=opponent,
        games=games,
        wins=wins,
        win_rate=wins / games,
        ci95=win_interval(tally.deals_by_wins),
        truncated=tally.truncated,
        by_seat=tuple((tally.wins_by_seat / deals).tolist()),
        variance_saved=variance_saved(tally.deals_by_wins),
        lengths=Lengths(int(lengths @ times) / games, *quantiles),
    )


def named_apart(agents: Iterable[Agent]) -> dict[str, Agent]:
    """By name, with a number for each that repeats an earlier one's."""
    named: dict[str, Agent] = {}
    for agent in agents:
        name, number = agent.name, 1
        while name in named:
            number += 1
            name = f"{agent.name} ({number})"
        named[name] = agent
    return named
