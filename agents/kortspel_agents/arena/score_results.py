"""What scoring on a suite finds, and how it is stored."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from kortspel import files
from kortspel_agents.stored.documents import save_as_json

FORMAT_VERSION = 1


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
    num_players: int
    opponents: tuple[str, ...]
    rules: dict[str, object]
    games: int
    win_rate: float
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
class ScoreReport:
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
            game. None in a file from before that was done.
        seed: The seed of those fresh deals, or None.
        differences: Empty, unless an earlier release pooled agents that differ in these respects.
    """

    score: float | None
    ci95: tuple[float, float] | None
    worst: float | None
    worst_scenario: str | None
    training: MeanScore | None
    held_out: MeanScore | None
    scenarios: tuple[ScenarioScore, ...]
    seeds: tuple[SeedScore, ...]
    met_held_out: tuple[str, ...]
    suite: str
    suite_sha256: str
    fraction: float
    game: str
    game_version: int
    agents: dict[str, dict[str, object]]
    opponents: dict[str, dict[str, object]]
    versions: dict[str, str]
    interrupted: bool = False
    track: Literal["features", "bare cards", "memory"] | None = None
    fresh_deals: bool | None = None
    seed: int | None = None
    differences: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """What `save` writes, as plain data."""
        return files.stamp("score", FORMAT_VERSION) | asdict(self)

    def save(self, path: files.PathLike) -> None:
        """Write it as JSON, which `kortspel report` reads.

        Args:
            path: The file to write. Missing folders are made, and only a file of this kind is
                replaced.
        """
        save_as_json(path, self.to_dict())


def shared_track(agents: Mapping[str, Mapping[str, object]]) -> Any:
    first, *others = (facts.get("track") for facts in agents.values())
    return first if all(other == first for other in others) else None
