"""The score of each snapshot of some runs, over their steps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from kortspel import files
from kortspel.documents import Document
from kortspel.engine.game import Game, get_game
from kortspel.errors import KortspelError
from kortspel.facade import core_of
from kortspel_agents.agent import Agent, AgentCore
from kortspel_agents.arena.score_results import ScoreReport, SeedScore
from kortspel_agents.arena.seeds import check_seeds, with_trials
from kortspel_agents.arena.student import student_t95
from kortspel_agents.arena.tournaments import with_snapshots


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

    def checked(self) -> Self:
        get_game(self.game)
        steps = [[point.steps for point in run] for run in self.runs.values()]
        if not (steps and all(each and each == sorted(each) for each in steps)):
            raise KortspelError("a curve needs runs whose snapshots are in order.")
        return self

    def means(self) -> list[MeanPoint]:
        """At the first run's steps, as far as all runs reach. The others are interpolated there.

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
    """By run, from the folders of runs and sweeps."""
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
    """All snapshots are scored in one call, so that they share its workers."""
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
    return ScoreCurve(*suite, runs, *caveats, report.versions, report.interrupted, report.seed)


def _point(seed: SeedScore, facts: Mapping[str, object]) -> SnapshotScore:
    steps, weights = facts["total_steps"] or facts["steps"], str(facts["weights_sha256"])
    assert isinstance(steps, int)
    return SnapshotScore(steps, seed.score, seed.ci95, seed.training, seed.held_out, weights)
