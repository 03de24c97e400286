"""What benchmarks and tournaments find, and how it is stored."""

import platform
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from itertools import chain, combinations, count
from typing import Annotated, Literal, Self

import numpy as np
from annotated_types import Ge

from kortspel import __version__
from kortspel.documents import FORMAT_VERSION, Count, Document, Row, Share
from kortspel.errors import KortspelError
from kortspel_agents.agent import AgentCore
from kortspel_agents.arena.pairing import Pairing, Tally
from kortspel_agents.arena.statistics import variance_saved, win_interval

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
class PairingResult:
    """How one agent did against copies of one opponent, or against one line-up.

    Attributes:
        agent: The agent's name.
        opponent: The opponent's name, or a line-up's names with commas between them.
        games: The games played, which is the deals times the seats.
        wins: The games that the agent won.
        win_rate: `wins` as a share of `games`.
        ci95: The 95% interval of the win rate, computed over deals or matches.
        truncated: The games that reached the limit on length, which nobody won.
        by_seat: The agent's win rate from each seat.
        variance_saved: The share of the variance that playing each deal from every seat took away.
        lengths: How long the games were.
        lineup: A line-up's names, in the order of play after the agent. Empty against copies.
        opponent_wins: The games won by each other seat, in the order of play after the agent.
        by_game: The win rate in the matches' first games, in their second, and so on. This and
            `opponent_wins` are empty in a file that is older than they are.
    """

    agent: str
    opponent: str
    games: Annotated[int, Ge(1)]
    wins: int
    win_rate: Share
    ci95: tuple[float, float]
    truncated: Count
    by_seat: tuple[float, ...]
    variance_saved: float
    lengths: Lengths
    lineup: tuple[str, ...] = ()
    opponent_wins: tuple[Count, ...] = ()
    by_game: tuple[Share, ...] = ()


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
class Report(Document):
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
        match_games: The games in each match.
        command: The command that made it. It is None for a call in Python.
    """

    KIND = "results"

    kind: Literal["benchmark", "tournament"]
    game: str
    game_version: int
    num_players: Annotated[int, Ge(2)]
    rules: dict[str, object]
    seed: int
    agents: dict[str, dict[str, object]]
    versions: dict[str, str]
    results: tuple[PairingResult, ...]
    ratings: tuple[Rating, ...] = ()
    too_close: tuple[tuple[str, str], ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    interrupted: bool = False
    exploit_method: Literal["ppo", "search"] | None = None
    fresh_deals: bool = False
    match_games: Annotated[int, Ge(1)] = 1
    command: str | None = field(default=None, compare=False)

    def checked(self) -> Self:
        named = {name for result in self.results for name in (result.agent, result.opponent)}
        rated = [rating.agent for rating in self.ratings]
        compared = [(pair.first, pair.second) for pair in self.comparisons]
        if {len(result.by_seat) for result in self.results} != {self.num_players}:
            raise KortspelError("these results are incomplete.")
        if any(result.truncated > result.games for result in self.results):
            raise KortspelError("more games are truncated than were played.")
        if rated and (len(rated) < 2 or sorted(rated) != sorted(named)):
            raise KortspelError("its ratings are not those of the agents that played.")
        if compared and sorted(compared) != sorted(combinations(rated, 2)):
            raise KortspelError("its comparisons are not those of the agents that it rates.")
        return self

    def _rows(self) -> Iterator[Row]:
        ratings = {rating.agent: rating for rating in self.ratings}
        tests = {frozenset((pair.first, pair.second)): pair for pair in self.comparisons}
        for result in self.results:
            row = asdict(result)
            del row["lineup"], row["opponent_wins"], row["by_game"]
            row["ci95_low"], row["ci95_high"] = row.pop("ci95")
            row |= {f"seat_{seat}": rate for seat, rate in enumerate(row.pop("by_seat"))}
            row |= {f"length_{name}": length for name, length in row.pop("lengths").items()}
            if rating := ratings.get(result.agent):
                row |= {"elo": rating.elo, "elo_low": rating.ci95[0], "elo_high": rating.ci95[1]}
            row |= {"game": self.game, "num_players": self.num_players, "seed": self.seed}
            # Columns that not every report has come last, so that the others keep their places.
            row |= {"format_version": FORMAT_VERSION}
            if pair := tests.get(frozenset((result.agent, result.opponent))):
                sign = 1 if pair.first == result.agent else -1
                row["difference"] = sign * pair.difference
                row["difference_low"], row["difference_high"] = sorted(sign * x for x in pair.ci95)
                row |= {"p_value": pair.p_value, "differ": pair.differ}
            if result.lineup:
                row |= {f"opponent_{n}_wins": w for n, w in enumerate(result.opponent_wins, 1)}
            if self.match_games > 1:
                row |= {f"game_{n}": rate for n, rate in enumerate(result.by_game, 1)}
            yield row | ({"interrupted": True} if self.interrupted else {})


def versions() -> dict[str, str]:
    """The versions of what results depend on."""
    libraries = {name: version(name) for name in ("numpy", "numba")}
    return {"kortspel": __version__, "python": platform.python_version(), **libraries}


def make_report(
    kind: Literal["benchmark", "tournament"],
    pairings: Sequence[Pairing],
    agents: dict[str, AgentCore],
    results: Iterable[PairingResult],
) -> Report:
    setup = pairings[0].setup
    return Report(
        kind=kind,
        game=setup.game.name,
        game_version=setup.game.version,
        num_players=setup.num_players,
        rules=dict(setup.rules),
        seed=pairings[0].seed,
        agents={name: agent.facts_at(setup) for name, agent in agents.items()},
        versions=versions(),
        results=tuple(results),
        fresh_deals=any(pairing.fresh_deals for pairing in pairings),
        match_games=pairings[0].match_games,
    )


def summarise(
    agent: str, opponent: str, tally: Tally, fresh_deals: bool, lineup: tuple[str, ...] = ()
) -> PairingResult:
    wins, games = int(tally.wins.sum()), tally.deals * tally.wins.size
    lengths, times = np.array(sorted(tally.lengths.items())).T
    ranks = np.array([0, 0.05, 0.25, 0.5, 0.75, 0.95, 1]) * games
    quantiles = lengths[np.searchsorted(times.cumsum(), ranks)].tolist()
    return PairingResult(
        agent=agent,
        opponent=opponent,
        games=games,
        wins=wins,
        win_rate=wins / games,
        ci95=win_interval(tally.deals_by_wins),
        truncated=games - int(tally.wins_around.sum()),
        by_seat=tuple((tally.wins.mean(axis=0) / tally.deals).tolist()),
        variance_saved=0.0 if fresh_deals else variance_saved(tally.deals_by_wins),
        lengths=Lengths(int(lengths @ times) / games, *quantiles),
        lineup=lineup,
        opponent_wins=tuple(tally.wins_around[1:].tolist()),
        by_game=tuple((tally.wins.mean(axis=1) / tally.deals).tolist()),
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


@contextmanager
def keeping_results(report_so_far: Callable[[], Report]) -> Iterator[None]:
    """Gives any exception the results so far, or None, as its `partial_report`."""
    try:
        yield
    except BaseException as stop:
        report = replace(report_so_far(), interrupted=True)
        stop.partial_report = report if report.results else None  # type: ignore[attr-defined]
        raise
