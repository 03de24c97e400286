"""Several scores together: methods side by side, and a run's snapshots over its steps."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from statistics import variance
from typing import Any, NamedTuple, Self

import numpy as np

from kortspel import files
from kortspel.documents import Document
from kortspel.engine.game import Game, get_game
from kortspel.errors import KortspelError, whole_number
from kortspel.facade import core_of
from kortspel_agents.agent import Agent, AgentCore
from kortspel_agents.arena.results import Comparison
from kortspel_agents.arena.score.report import ScoreReport, SeedScore
from kortspel_agents.arena.score.seeds import check_seeds, with_trials
from kortspel_agents.arena.statistics import holm_adjusted, student_p_value, student_t95
from kortspel_agents.arena.tournament import with_snapshots
from kortspel_agents.description import agents_of

MAX_SCORES = 64
_SIGNIFICANT, _MANY_DEALS = 0.05, 10_000


@dataclass(frozen=True)
class ScoreComparison(Document):
    """Scores and baselines by name. No baseline is tested against another baseline."""

    KIND = "comparison"

    scores: dict[str, ScoreReport]
    baselines: dict[str, ScoreReport]

    def checked(self) -> Self:
        whole_number("The number of scores", len(self.scores), 1, MAX_SCORES)
        first, model = next(iter(self.scores.items()))
        for name, report in self.all.items():
            if report.score is None:
                raise KortspelError(f"{name} is unfinished, so it has no score to compare.")
            if (report.game, report.suite_sha256) != (model.game, model.suite_sha256):
                raise KortspelError(
                    f"{first} is a score on {model.suite} of {model.game}, and {name} on "
                    f"{'another ' * (report.game == model.game)}{report.suite} of {report.game}. "
                    "Only scores on one suite of one game can be compared."
                )
            if report.match_games != model.match_games:
                raise KortspelError(
                    f"{first} was scored with match_games={model.match_games}, and {name} with "
                    f"{report.match_games}. Only scores over matches of one length can be compared."
                )
        parts = self.scores, self.baselines
        return type(self)(*({name: each.checked() for name, each in p.items()} for p in parts))

    @property
    def all(self) -> dict[str, ScoreReport]:
        return {**self.scores, **self.baselines}

    def comparisons(self) -> list[Comparison]:
        pairs = [pair for pair in combinations(self.all, 2) if pair[0] in self.scores]
        tests = [_welch_test(*(self.all[name] for name in pair)) for pair in pairs]
        p_values = holm_adjusted([p_value for *_, p_value in tests])
        return [
            Comparison(*pair, lead, (lead - reach, lead + reach), p_value, p_value < _SIGNIFICANT)
            for pair, (lead, reach, _), p_value in zip(pairs, tests, p_values, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "comparisons": list(map(asdict, self.comparisons())),
            "scores": {name: each.to_dict() for name, each in self.scores.items()},
            "baselines": {name: each.to_dict() for name, each in self.baselines.items()},
        }


def published_folder(game: str, match_games: int) -> Path:
    folder = agents_of(get_game(game)).published_scores or Path(game)
    return folder if match_games == 1 else folder / f"matches-of-{match_games}"


def published_baselines(game: str, match_games: int = 1) -> dict[str, ScoreReport]:
    """The game's published scores by name, the best first."""
    paths = sorted(published_folder(game, match_games).glob("*.json"))
    if not (found := {path.stem: ScoreReport.read(path) for path in paths}):
        raise KortspelError(f"No scores of {game} are published with match_games={match_games}.")
    return dict(sorted(found.items(), key=lambda named: -(named[1].score or 0)))


def _welch_test(first: ScoreReport, second: ScoreReport) -> tuple[float, float, float]:
    """The first one's lead, the reach of its 95% interval, and the p-value."""
    assert first.score is not None and second.score is not None
    parts, lead = [*_variances(first), *_variances(second)], first.score - second.score
    total = sum(part for part, _ in parts)
    if not total:
        return lead, 0.0, float(lead == 0)
    degrees = max(math.floor(total**2 / sum(part**2 / its for part, its in parts)), 1)
    error = math.sqrt(total)
    return lead, student_t95(degrees) * error, student_p_value(lead / error, degrees)


def _variances(report: ScoreReport) -> Iterator[tuple[float, int]]:
    """What makes the score uncertain, each part with its degrees of freedom.

    The seeds' spread lacks the luck that they all had with the deals. A file does not say how much
    of the luck that is, so all of one seed's is counted, which errs on the safe side.
    """
    seeds = report.seeds
    if len(seeds) > 1:
        yield variance(seed.score for seed in seeds) / len(seeds), len(seeds) - 1
    reach = max(seed.ci95[1] - seed.ci95[0] for seed in seeds) / 2
    yield (reach / student_t95(_MANY_DEALS)) ** 2, _MANY_DEALS


@dataclass(frozen=True)
class SnapshotScore:
    steps: int  # with those of the agent that the run started from, if they are known
    score: float
    ci95: tuple[float, float]
    training: float
    held_out: float
    weights_sha256: str


class MeanPoint(NamedTuple):
    steps: int
    score: float
    ci95: tuple[float, float]


@dataclass
class ScoreCurve(Document):
    KIND = "score-curve"

    game: str
    suite: str
    suite_sha256: str
    fraction: float
    runs: dict[str, list[SnapshotScore]]
    met_held_out: tuple[str, ...]
    differences: tuple[str, ...]  # in which the runs are not the seeds of one method
    versions: dict[str, str]
    interrupted: bool
    seed: int | None = None  # of the deals, if the snapshots run a user's code
    match_games: int = 1

    def checked(self) -> Self:
        get_game(self.game)
        steps = [[point.steps for point in run] for run in self.runs.values()]
        if not (steps and all(each and each == sorted(each) for each in steps)):
            raise KortspelError("a curve needs runs whose snapshots are in order.")
        return self

    def means(self) -> list[MeanPoint]:
        """The mean score at the first run's steps, where the other runs are interpolated.

        The interval is Student's over the runs, or that of the deals if that is wider.
        """
        runs = list(self.runs.values())
        first, last = max(run[0].steps for run in runs), min(run[-1].steps for run in runs)
        grid = np.unique(np.clip([point.steps for point in runs[0]], first, last))
        if first > last:
            return []

        def along(figure: Callable[[SnapshotScore], float]) -> np.ndarray:
            return np.array(
                [np.interp(grid, [p.steps for p in r], [*map(figure, r)]) for r in runs]
            )

        scores = along(lambda point: point.score)
        reach = along(lambda point: (point.ci95[1] - point.ci95[0]) / 2).mean(axis=0)
        if (seeds := len(runs)) > 1:
            of_seeds = student_t95(seeds - 1) * scores.std(axis=0, ddof=1) / seeds**0.5
            reach = np.maximum(reach, of_seeds)
        points = zip(grid.tolist(), scores.mean(axis=0).tolist(), reach.tolist(), strict=True)
        return [MeanPoint(steps, mean, (mean - far, mean + far)) for steps, mean, far in points]


def snapshots_in(folders: Sequence[object], game: Game) -> dict[str, list[object]]:
    """Each run's snapshots, from the folders of runs and sweeps."""
    found = {}
    runs = {files.as_path(str(run)).resolve(): run for run in with_trials(folders, game)}
    for run in runs.values():
        snapshots = files.as_path(str(run)) / "snapshots"
        found[str(run)] = with_snapshots([snapshots])
        if found[str(run)] == [snapshots]:
            raise KortspelError(
                f"--curve needs the folder of a run or a sweep, and {run} holds no snapshots."
            )
    return found


def score_curve(
    runs: Mapping[str, Sequence[Agent]], score: Callable[[Mapping[str, AgentCore]], ScoreReport]
) -> ScoreCurve:
    """Scores all snapshots in one call, so that they share its workers."""
    owner_of = {each.name: name for name, snapshots in runs.items() for each in snapshots}
    # A run's own snapshots may differ, as when it was resumed with more steps.
    check_seeds({name: core_of(snapshots[-1]) for name, snapshots in runs.items()})
    try:
        agents = {each.name: core_of(each) for snapshots in runs.values() for each in snapshots}
        return _curve_of(score(agents), owner_of)
    except BaseException as stop:
        so_far = getattr(stop, "partial_report", None)
        curve = _curve_of(so_far, owner_of) if so_far and so_far.seeds else None
        stop.partial_report = curve  # type: ignore[attr-defined]
        raise


def _curve_of(report: ScoreReport, owner_of: Mapping[str, str]) -> ScoreCurve:
    runs: dict[str, list[SnapshotScore]] = {}
    for seed in report.seeds:
        runs.setdefault(owner_of[seed.agent], []).append(_point(seed, report.agents[seed.agent]))
    suite = report.game, report.suite, report.suite_sha256, report.fraction
    caveats = report.met_held_out, ()
    return ScoreCurve(
        *suite, runs, *caveats, report.versions, report.interrupted, report.seed, report.match_games
    )


def _point(seed: SeedScore, facts: Mapping[str, object]) -> SnapshotScore:
    steps, weights = facts["total_steps"] or facts["steps"], str(facts["weights_sha256"])
    assert isinstance(steps, int)
    return SnapshotScore(steps, seed.score, seed.ci95, seed.training, seed.held_out, weights)
