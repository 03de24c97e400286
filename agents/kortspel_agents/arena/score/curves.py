"""The score, or the exploitability, of some methods' snapshots over their steps."""

import hashlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from kortspel import files
from kortspel.documents import Document, Row, as_typed, with_interval, with_settings
from kortspel.engine.game import Game, Setup, get_game
from kortspel.errors import KortspelError, real_number
from kortspel_agents.agent import AgentCore
from kortspel_agents.arena.defaults import setup_for
from kortspel_agents.arena.exploit import MAX_POSITIONS, exploitability
from kortspel_agents.arena.pairing import GamesCallback
from kortspel_agents.arena.results import versions
from kortspel_agents.arena.score.report import ScoreReport
from kortspel_agents.arena.score.seeds import Method, check_seeds
from kortspel_agents.arena.statistics import student_t95
from kortspel_agents.description import agents_of

EXPLOITABILITY = "exploitability"  # in place of a suite's name
_DRAWS = 200  # for an exploitability that is not exact, before `fraction`

Runs = Mapping[str, Sequence[AgentCore]]  # each one's snapshots, in order


@dataclass(frozen=True)
class SnapshotScore:
    steps: int  # with those of the agent that the run started from, if they are known
    score: float
    ci95: tuple[float, float]
    training: float | None
    held_out: float | None
    weights_sha256: str  # empty for a published curve, whose snapshots were not kept
    seconds: float | None = None  # of the processor, in a published curve


class MeanPoint(NamedTuple):
    steps: int
    score: float
    ci95: tuple[float, float]


@dataclass
class ScoreCurve(Document):
    KIND = "score-curve"

    game: str
    suite: str
    suite_sha256: str  # for exploitability, a hash of the rules
    fraction: float
    runs: dict[str, list[SnapshotScore]]
    met_held_out: tuple[str, ...]
    differences: tuple[str, ...]  # in which the runs are not the seeds of one method
    versions: dict[str, str]
    interrupted: bool
    seed: int | None = None  # of the deals, if the snapshots run a user's code
    match_games: int = 1
    methods: list[Method] = field(default_factory=list)  # none if all runs are of one

    def checked(self) -> Self:
        get_game(self.game)
        steps = [[point.steps for point in run] for run in self.runs.values()]
        if not (steps and all(each and each == sorted(each) for each in steps)):
            raise KortspelError("a curve needs runs whose snapshots are in order.")
        if not all(method.runs and set(method.runs) <= set(self.runs) for method in self.methods):
            raise KortspelError("its methods are not made of its runs.")
        return self

    @property
    def measure(self) -> str:
        return EXPLOITABILITY if self.suite == EXPLOITABILITY else "score"

    def each_method(self) -> list[Method]:
        return self.methods or [Method("", list(self.runs))]

    def is_baseline(self, method: Method) -> bool:
        return self.runs[method.runs[0]][0].seconds is not None

    def means(self, method: Method) -> list[MeanPoint]:
        """The mean at the first run's steps, where the other runs are interpolated.

        The interval is Student's over the runs, or that of the deals if that is wider.
        """
        runs = [self.runs[name] for name in method.runs]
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

    def _rows(self) -> Iterator[Row]:
        for method in self.each_method():
            named = {"method": method.name, **method.settings} if method.name else {}
            for mean in self.means(method):
                row: Row = {"row": "mean", "run": "", "steps": mean.steps}
                yield with_settings(row | with_interval(self.measure, mean.score, mean.ci95), named)
            for run in method.runs:
                for point in self.runs[run]:
                    row = {"row": "snapshot", "run": run, "steps": point.steps}
                    row |= with_interval(self.measure, point.score, point.ci95)
                    row |= {"seconds": point.seconds} if point.seconds else {}
                    halves = {"training": point.training, "held_out": point.held_out}
                    yield with_settings(row | (halves if self.measure == "score" else {}), named)


def side_by_side(curves: Mapping[str, ScoreCurve]) -> ScoreCurve:
    """Several curves as the methods of one. A baseline stands once, however many hold it."""
    (first, model), *_ = curves.items()
    runs: dict[str, list[SnapshotScore]] = {}
    methods: dict[tuple[str, ...], Method] = {}
    for name, curve in curves.items():
        if any(getattr(curve, k) != getattr(model, k) for k in ("suite_sha256", "match_games")):
            raise KortspelError(
                f"{first} and {name} differ in their game, suite, rules or length of match, so "
                "they cannot share a figure."
            )
        for method in curve.each_method():
            prefix = "" if method.name and curve.is_baseline(method) else f"{name}: "
            runs |= (own := {prefix + run: curve.runs[run] for run in method.runs})
            label = prefix + method.name if method.name else name
            methods[label, *own] = Method(label, list(own), method.settings)
    return replace(
        model,
        runs=runs,
        methods=list(methods.values()),
        fraction=min(curve.fraction for curve in curves.values()),
        met_held_out=tuple(sorted({n for curve in curves.values() for n in curve.met_held_out})),
        differences=tuple(sorted({n for curve in curves.values() for n in curve.differences})),
        interrupted=any(curve.interrupted for curve in curves.values()),
    )


def snapshots_in(run: str) -> list[Path]:
    """The checkpoints in a run's folder of snapshots, or in a folder of the user's own."""
    folder = files.as_path(run)
    folder = folder / "snapshots" if (folder / "snapshots").is_dir() else folder
    if not (found := sorted(folder.glob("*.safetensors"))):
        raise KortspelError(
            f"--curve needs the folder of a run, of a sweep or of saved checkpoints, and {run} "
            "holds no snapshots."
        )
    return found


def in_order(snapshots: Sequence[AgentCore]) -> list[AgentCore]:
    by_steps: dict[int, AgentCore] = {}
    for each in snapshots:
        if (first := by_steps.setdefault(_steps_of(each), each)) is not each:
            raise KortspelError(
                f"{first.name} and {each.name} have learnt from as many steps, so they are not "
                "snapshots of one run. Give each run a folder of its own."
            )
    return [by_steps[steps] for steps in sorted(by_steps)]


def _steps_of(snapshot: AgentCore) -> int:
    steps = snapshot.lineage().get("total_steps") or snapshot.provenance().get("steps")
    if not isinstance(steps, int):
        raise KortspelError(f"{snapshot.name} does not tell its steps. Save it with steps=...")
    return steps


def _point(snapshot: AgentCore, figure: float, ci95: Any, *halves: float | None) -> SnapshotScore:
    training, held_out = halves or (None, None)
    weights = str(snapshot.provenance()["weights_sha256"])
    return SnapshotScore(_steps_of(snapshot), figure, ci95, training, held_out, weights)


def _with_methods(curve: ScoreCurve, methods: Sequence[Method]) -> ScoreCurve:
    played = (
        replace(each, runs=[run for run in each.runs if run in curve.runs]) for each in methods
    )
    return replace(curve, methods=[method for method in played if method.name and method.runs])


def _check_methods(methods: Sequence[Method], runs: Runs) -> None:
    """A run's own snapshots may differ, as when it was resumed with more steps."""
    for method in methods:
        check_seeds({name: runs[name][-1] for name in method.runs})


def score_curve(
    methods: Sequence[Method], runs: Runs, score: Callable[[Mapping[str, AgentCore]], ScoreReport]
) -> ScoreCurve:
    """Scores all snapshots in one call, so that they share its workers."""
    _check_methods(methods, runs)

    def curve_of(report: ScoreReport) -> ScoreCurve:
        seeds = {seed.agent: seed for seed in report.seeds}
        points: dict[str, list[SnapshotScore]] = {}
        for name, snapshots in runs.items():
            for each in (each for each in snapshots if each.name in seeds):
                own = seeds[each.name]
                point = _point(each, own.score, own.ci95, own.training, own.held_out)
                points.setdefault(name, []).append(point)
        suite = report.game, report.suite, report.suite_sha256, report.fraction
        rest = report.versions, report.interrupted, report.seed, report.match_games
        return _with_methods(ScoreCurve(*suite, points, report.met_held_out, (), *rest), methods)

    try:
        return curve_of(score({each.name: each for run in runs.values() for each in run}))
    except BaseException as stop:
        so_far = getattr(stop, "partial_report", None)
        stop.partial_report = curve_of(so_far) if so_far and so_far.seeds else None  # type: ignore[attr-defined]
        raise


def empty_exploitability_curve(setup: Setup, fraction: float = 1) -> ScoreCurve:
    game = setup.game.name
    rules = hashlib.sha256(as_typed({"game": game, **setup.rules}).encode()).hexdigest()
    return ScoreCurve(game, EXPLOITABILITY, rules, fraction, {}, (), (), versions(), False)


def exploitability_curve(
    game: Game,
    methods: Sequence[Method],
    runs: Runs,
    fraction: float,
    progress: GamesCallback,
    **how: Any,
) -> ScoreCurve:
    """The figures are exact, unless the deck is large or only a fraction is wanted."""
    _check_methods(methods, runs)
    snapshots = [(name, each) for name, run in runs.items() for each in run]
    setup, solver = (
        setup_for(game, [each for _, each in snapshots], 2, {}),
        agents_of(game).best_response,
    )
    assert solver
    fraction = real_number("fraction", fraction, 0.001, 1)
    is_exact = fraction == 1 and solver.positions(setup) <= MAX_POSITIONS
    how |= {"samples": None if is_exact else max(math.ceil(_DRAWS * fraction), 2), **setup.rules}
    curve = empty_exploitability_curve(setup, fraction)
    try:
        for done, (name, snapshot) in enumerate(snapshots, 1):
            found = exploitability(game.name, snapshot, **how)
            curve.runs.setdefault(name, []).append(_point(snapshot, found.value, found.ci95))
            progress(done, len(snapshots))
    except BaseException as stop:
        so_far = _with_methods(replace(curve, interrupted=True), methods) if curve.runs else None
        stop.partial_report = so_far  # type: ignore[attr-defined]
        raise
    return _with_methods(curve, methods)
