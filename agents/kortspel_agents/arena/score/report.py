"""What scoring on a suite finds, and how it is stored."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Annotated, Any, Literal, TypeVar

from annotated_types import Ge, MinLen

from kortspel.documents import Document, Row, Share, as_typed, with_interval
from kortspel.engine.game import get_game
from kortspel.errors import KortspelError
from kortspel.registry import GAMES
from kortspel_agents.description import agents_of

_ROUNDING = 1e-9

Scored = TypeVar("Scored", "MeanScore", "ScenarioScore", "SeedScore", "ScoreReport")


@dataclass(frozen=True)
class MeanScore:
    """The mean of some scenarios' scores.

    Attributes:
        score: 0 is an equal share of the games, and 1 is winning them all.
        ci95: Its 95% interval.
    """

    score: float
    ci95: tuple[float, float]


@dataclass(frozen=True)
class ScenarioScore:
    """How the agents did in one scenario of a suite.

    Attributes:
        name: The scenario's name.
        held_out: Whether its opponents are held out from training.
        num_players: The players at the table.
        opponents: One name for each other seat, in the order of play after the agent.
        rules: The rule options that are not the default, by name.
        games: The games that each agent played, which is the deals times the seats.
        win_rate: The share of all those games that was won.
        score: `(win_rate - 1 / num_players) / (1 - 1 / num_players)`.
        ci95: The 95% interval of `score`.
        by_seed: Each agent's own score here.
        truncated: The games, of all agents, that reached the limit on length. Nobody won them.
    """

    name: str
    held_out: bool
    num_players: Annotated[int, Ge(2)]
    opponents: Annotated[tuple[str, ...], MinLen(1)]
    rules: dict[str, object]
    games: int
    win_rate: Share
    score: float
    ci95: tuple[float, float]
    by_seed: tuple[float, ...]
    truncated: int


@dataclass(frozen=True)
class SeedScore:
    """One of the agents that were scored together.

    Attributes:
        agent: Its name.
        score: Its mean over all scenarios.
        ci95: The 95% interval of that, over the deals.
        training: Its mean over the training scenarios.
        held_out: Its mean over the held-out scenarios.
    """

    agent: str
    score: float
    ci95: tuple[float, float]
    training: float
    held_out: float


@dataclass(frozen=True)
class ScoreReport(Document):
    """A method's score on a suite, with all that is needed to repeat it.

    With one agent, every interval covers the luck of the deals. With several, it covers the
    differences between seeds too. If play was cut short before any agent had finished, there are
    only `scenarios`: `seeds` is empty, and the six fields from `score` to `held_out` are None.

    Attributes:
        score: The mean of the scenarios' scores. 0 is an equal share, and 1 is winning every game.
        ci95: The 95% interval of `score`.
        worst: The lowest of the scenarios' scores.
        worst_scenario: That scenario's name.
        training: The mean over the scenarios whose opponents may be trained against.
        held_out: The mean over the others.
        scenarios: The result of each scenario.
        seeds: The score of each agent.
        met_held_out: The held-out opponents that any of the agents is known to have trained on.
        suite: The suite's name.
        suite_sha256: A hash of its scenarios for this game, and of its opponents' weights.
        fraction: The share of the suite's deals that was played.
        game: The game's name.
        game_version: The version of its rules.
        agents: For each scored agent's name, what identifies it, such as a checkpoint's hash.
        opponents: The same for the suite's opponents.
        versions: The versions of Kortspel, Python, NumPy and Numba.
        interrupted: Whether play was cut short, so that agents or scenarios are missing.
        track: "features", "bare cards" or "memory" if all the agents are known to be on that
            track and within its budget, and else None.
        fresh_deals: Whether an agent ran the user's own code, and so had a new deal for every
            game.
        seed: The seed of those fresh deals, or None.
        differences: Empty, unless an earlier release pooled agents that differ in these respects.
        match_games: The games in each match.
        by_game: The score in the matches' first games, in their second, and so on.
        command: The command that made it. It is None for a call in Python.
    """

    KIND = "score"

    score: float | None
    ci95: tuple[float, float] | None
    worst: float | None
    worst_scenario: str | None
    training: MeanScore | None
    held_out: MeanScore | None
    scenarios: Annotated[tuple[ScenarioScore, ...], MinLen(1)]
    seeds: tuple[SeedScore, ...]
    met_held_out: tuple[str, ...]
    suite: str
    suite_sha256: str
    fraction: Share
    game: str
    game_version: int
    agents: Annotated[dict[str, dict[str, object]], MinLen(1)]
    opponents: dict[str, dict[str, object]]
    versions: dict[str, str]
    interrupted: bool = False
    track: Literal["features", "bare cards", "memory"] | None = None
    fresh_deals: bool = False
    seed: int | None = None
    differences: tuple[str, ...] = ()
    match_games: Annotated[int, Ge(1)] = 1
    by_game: tuple[float, ...] = ()
    command: str | None = field(default=None, compare=False)

    def checked(self) -> "ScoreReport":
        """The report with its means worked out from its scenarios, so that the two agree."""
        self._check_scenarios()
        if not self.seeds:
            return self
        scenarios = [_with_score(s, as_score(s.win_rate, s.num_players)) for s in self.scenarios]
        training, held_out = (
            [s for s in scenarios if s.held_out == half] for half in (False, True)
        )
        if not (self.ci95 and self.training and self.held_out and training and held_out):
            raise KortspelError("this score is incomplete.")
        worst = min(scenarios, key=lambda scenario: scenario.score)
        return replace(
            _with_score(self, fmean(each.score for each in scenarios)),
            worst=worst.score,
            worst_scenario=worst.name,
            training=_with_score(self.training, fmean(each.score for each in training)),
            held_out=_with_score(self.held_out, fmean(each.score for each in held_out)),
            scenarios=tuple(scenarios),
            seeds=tuple(
                replace(
                    _with_score(seed, fmean(each.by_seed[place] for each in scenarios)),
                    training=_mended(seed.training, fmean(s.by_seed[place] for s in training)),
                    held_out=_mended(seed.held_out, fmean(s.by_seed[place] for s in held_out)),
                )
                for place, seed in enumerate(self.seeds)
            ),
            track=self.track and shared_track(self.agents),
        )

    def _rows(self) -> Iterator[Row]:
        """A row for each scenario, then for each mean and each agent. `row` says which it is."""

        def scored(kind: str, name: str, part: Any) -> Row:
            return {"row": kind, "name": name} | with_interval("score", part.score, part.ci95)

        rows = [
            scored("scenario", each.name, each)
            | {"held_out": each.held_out, "num_players": each.num_players}
            | {"opponents": ", ".join(each.opponents), "rules": as_typed(each.rules)}
            | {"games": each.games, "win_rate": each.win_rate, "truncated": each.truncated}
            for each in self.scenarios
        ]
        means = {"all": self, "training": self.training, "held_out": self.held_out}
        rows += (scored("mean", name, mean) for name, mean in means.items() if self.seeds)
        rows += (scored("agent", seed.agent, seed) for seed in self.seeds)
        shared: Row = {"game": self.game, "suite": self.suite, "fraction": self.fraction}
        shared |= {"met_held_out": ", ".join(self.met_held_out), "interrupted": self.interrupted}
        if self.match_games > 1:
            shared["match_games"] = self.match_games
            rows += (
                {"row": "game", "name": f"{n}", "score": x} for n, x in enumerate(self.by_game, 1)
            )
        return (row | shared for row in rows)

    def _check_scenarios(self) -> None:
        """A game or a suite of a later Kortspel cannot be checked."""
        suites = agents_of(get_game(self.game)).suites if self.game in GAMES else {}
        own = [(s.name, s.opponents, s.rules, s.held_out, s.games) for s in self.scenarios]
        whole = [
            (s.name, s.opponents, s.rules, s.held_out, s.games(self.fraction, self.match_games))
            for s in suites.get(self.suite, ())
        ] or own
        if own != [each for each in whole if self.seeds or each in own]:
            raise KortspelError(f"its scenarios are not those of {self.suite}.")
        counts = {len(each.by_seed) for each in self.scenarios} | {len(self.seeds or self.agents)}
        if counts != {len(self.agents)} or not (
            self.seeds or (self.interrupted and self.score is None)
        ):
            raise KortspelError("this score is incomplete.")


def as_score(win_rate: float, seats: int) -> float:
    return (win_rate * seats - 1) / (seats - 1)


def _with_score(part: Scored, score: float) -> Scored:
    assert part.ci95
    if not part.ci95[0] - _ROUNDING <= score <= part.ci95[1] + _ROUNDING:
        raise KortspelError("a score lies outside its interval. The file is damaged or edited.")
    return replace(part, score=_mended(part.score, score))


def _mended(stored: float | None, worked_out: float) -> float:
    """A stored figure stays to its last digit, if it is right."""
    return stored if stored is not None and abs(stored - worked_out) < _ROUNDING else worked_out


def shared_track(agents: Mapping[str, Mapping[str, object]]) -> Any:
    first, *others = (facts.get("track") for facts in agents.values())
    return first if all(other == first for other in others) else None
