"""What benchmarks and tournaments find, and how it is stored."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, combinations, count
from pathlib import Path
from typing import Any, Literal

import numpy as np

from kortspel import files
from kortspel.errors import KortspelError, shown
from kortspel_agents.agent import AgentCore
from kortspel_agents.arena.match import Match, Tally
from kortspel_agents.arena.statistics import variance_saved, win_interval
from kortspel_agents.stored.documents import parse_as, save_as_json, versions

FORMAT_VERSION = 1
MAX_BYTES = 64 * 2**20
MAX_GAMES = 10**9


@dataclass(frozen=True)
class Lengths:
    """How long the games were, in decisions by all players.

    Attributes:
        mean: The mean length.
        shortest: The least length.
        p05: The 5th percentile.
        p25: The 25th percentile.
        median: The 50th percentile.
        p75: The 75th percentile.
        p95: The 95th percentile.
        longest: The greatest length.
    """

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
    """How one agent did against copies of one opponent, or against one line-up.

    Attributes:
        agent: The agent's name.
        opponent: The opponent's name, or a line-up's names with commas between them.
        games: The games played, which is the deals times the seats.
        wins: The games that the agent won.
        win_rate: `wins` as a share of `games`.
        ci95: The 95% interval of the win rate, computed over deals.
        truncated: The games that reached the limit on length, which nobody won.
        by_seat: The agent's win rate from each seat.
        variance_saved: The share of the variance that playing each deal from every seat took away.
        lengths: How long the games were.
        lineup: A line-up's names, in the order of play after the agent. Empty against copies.
    """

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
    lineup: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rating:
    """An agent's strength in a tournament.

    Attributes:
        agent: The agent's name.
        elo: Its Bradley-Terry rating on the Elo scale, where the entrants' mean is 0.
        ci95: The 95% interval of the rating, from resampling the deals.
    """

    agent: str
    elo: float
    ci95: tuple[float, float]


@dataclass(frozen=True)
class Comparison:
    """Whether two of a tournament's agents differ, from their paired results on the same deals.

    Attributes:
        first: The name of the one with the higher rating.
        second: The other's name.
        difference: The first's win rate over the whole tournament, less the second's.
        ci95: The 95% interval of the difference, for this pair taken alone.
        p_value: Of the paired test, adjusted by Holm's method for the number of pairs.
        differ: Whether `p_value` is below 0.05.
    """

    first: str
    second: str
    difference: float
    ci95: tuple[float, float]
    p_value: float
    differ: bool


@dataclass(frozen=True)
class Report:
    """A benchmark's or a tournament's results, with all that is needed to repeat them.

    Attributes:
        kind: "benchmark" or "tournament".
        game: The game's name.
        game_version: The version of its rules.
        num_players: The players at each table.
        rules: Every rule option, by name.
        seed: The seed of the deals and of the agents' choices.
        agents: For each agent's name, what identifies it, such as a checkpoint's hash. Its key
            `trained_with` holds the agent's own rules and table sizes, where they differ.
        versions: The versions of Kortspel, Python, NumPy and Numba.
        results: One for each opponent or line-up, or for each ordered pair of a tournament.
        ratings: A finished tournament's ratings, best first.
        too_close: The pairs of a tournament's agents that its games cannot tell apart.
        comparisons: A finished tournament's test of each pair.
        interrupted: Whether play was cut short, so that results are missing or have fewer games.
        exploit_method: "ppo" or "search" if the agent is an exploiter of its one opponent.
        fresh_deals: Whether any result had a new deal for every game, as your own code's have.
    """

    kind: str
    game: str
    game_version: int
    num_players: int
    rules: dict[str, object]
    seed: int
    agents: dict[str, dict[str, object]]
    versions: dict[str, str]
    results: tuple[Result, ...]
    ratings: tuple[Rating, ...] = ()
    too_close: tuple[tuple[str, str], ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    interrupted: bool = False
    exploit_method: Literal["ppo", "search"] | None = None
    fresh_deals: bool = False

    def to_dict(self) -> dict[str, Any]:
        """What `save` writes, as plain data."""
        return files.stamp("results", FORMAT_VERSION) | asdict(self)

    def save(self, path: files.PathLike) -> None:
        """Write it as JSON, which `kortspel report` reads.

        Args:
            path: The file to write. Missing folders are made, and only a file of this kind is
                replaced.
        """
        save_as_json(path, self.to_dict())


def parse_report(stored: object, path: Path) -> Report:
    report = parse_as(Report, files.check_stamp(stored, "results", FORMAT_VERSION, path), path)
    seats = {len(result.by_seat) for result in report.results}
    if report.kind not in ("benchmark", "tournament"):
        raise KortspelError(f"{path}: kind is {shown(report.kind)}, not benchmark or tournament.")
    if report.exploit_method and (report.kind, len(report.results)) != ("benchmark", 1):
        raise KortspelError(f"{path}: an exploiter's report is a benchmark with one result.")
    if seats != {report.num_players}:
        raise KortspelError(f"{path}: these results are incomplete.")
    rated = {rating.agent for rating in report.ratings}
    if len(rated) != len(report.ratings) or len(rated) == 1:
        raise KortspelError(f"{path}: its ratings are not of two or more different agents.")
    for place, result in enumerate(report.results):
        if not 0 <= result.win_rate <= 1:
            raise KortspelError(f"{path}: results.{place}.win_rate is not from 0 to 1.")
        if rated and (unrated := sorted({result.agent, result.opponent} - rated)):
            raise KortspelError(f"{path}: results.{place} names {unrated[0]!r}, who has no rating.")
        if not 0 <= result.truncated <= result.games:
            raise KortspelError(f"{path}: results.{place}.truncated is not from 0 to its games.")
    compared = [(pair.first, pair.second) for pair in report.comparisons]
    every_pair = list(combinations((rating.agent for rating in report.ratings), 2))
    if compared and sorted(compared) != sorted(every_pair):
        raise KortspelError(f"{path}: its comparisons are not those of the agents that it rates.")
    return report


def exploit_method_of(report: Report) -> str | None:
    """Files from before `exploit_method` tell it only by the budget among the agent's facts."""
    if report.exploit_method or (report.kind, len(report.results)) != ("benchmark", 1):
        return report.exploit_method
    facts = report.agents.get(report.results[0].agent, {})
    return "search" if "budget_search" in facts else "ppo" if "budget_steps" in facts else None


def make_report(
    kind: str, matches: Sequence[Match], agents: dict[str, AgentCore], results: Iterable[Result]
) -> Report:
    setup = matches[0].setup
    return Report(
        kind=kind,
        game=setup.game.name,
        game_version=setup.game.version,
        num_players=setup.num_players,
        rules=dict(setup.rules),
        seed=matches[0].seed,
        agents={name: agent.facts_at(setup) for name, agent in agents.items()},
        versions=versions(),
        results=tuple(results),
        fresh_deals=any(match.fresh_deals for match in matches),
    )


def summarise(
    agent: str, opponent: str, tally: Tally, fresh_deals: bool, lineup: tuple[str, ...] = ()
) -> Result:
    deals, wins = tally.deals, int(tally.wins_by_seat.sum())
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
        variance_saved=0.0 if fresh_deals else variance_saved(tally.deals_by_wins),
        lengths=Lengths(int(lengths @ times) / games, *quantiles),
        lineup=lineup,
    )


def unused_name(name: str, taken: Container[str]) -> str:
    """The name, with a number after it if it is taken."""
    numbered = (f"{name} ({number})" for number in count(2))
    return next(each for each in chain([name], numbered) if each not in taken)


def named_apart(agents: Iterable[AgentCore]) -> dict[str, AgentCore]:
    named: dict[str, AgentCore] = {}
    for agent in agents:
        named[unused_name(agent.name, named)] = agent
    return named
