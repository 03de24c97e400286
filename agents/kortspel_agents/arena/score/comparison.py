"""The scores of several methods side by side, with a test of each difference."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import combinations
from pathlib import Path
from statistics import variance
from typing import Any, Self

from kortspel.documents import Document, Row, with_interval
from kortspel.engine.game import get_game
from kortspel.errors import KortspelError, whole_number
from kortspel_agents.arena.results import Comparison
from kortspel_agents.arena.score.curves import ScoreCurve
from kortspel_agents.arena.score.report import ScoreReport
from kortspel_agents.arena.score.seeds import Method
from kortspel_agents.arena.statistics import (
    MANY_DEALS,
    Estimate,
    holm_adjusted,
    variance_behind,
    welch_test,
)
from kortspel_agents.description import agents_of

MAX_SCORES = 64
_SIGNIFICANT = 0.05


@dataclass(frozen=True)
class ScoreComparison(Document):
    """Scores and baselines by name. No baseline is tested against another baseline."""

    KIND = "comparison"

    scores: dict[str, ScoreReport]
    baselines: dict[str, ScoreReport]
    settings: dict[str, Row] = field(default_factory=dict)  # by name, those that a sweep varies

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
        scores, baselines = ({name: each.checked() for name, each in p.items()} for p in parts)
        return replace(self, scores=scores, baselines=baselines)

    @property
    def all(self) -> dict[str, ScoreReport]:
        return {**self.scores, **self.baselines}

    def comparisons(self) -> list[Comparison]:
        pairs = [pair for pair in combinations(self.all, 2) if pair[0] in self.scores]
        return compared({name: _estimate(each) for name, each in self.all.items()}, pairs)

    def _rows(self) -> Iterator[Row]:
        """A row for each score, each of its seeds and each difference. `row` says which it is."""
        for name, report in self.all.items():
            assert report.score is not None and report.ci95
            about = {"name": name, "baseline": name in self.baselines, "track": report.track}
            settings = self.settings.get(name, {})
            yield (
                {"row": "score", **about}
                | with_interval("score", report.score, report.ci95)
                | settings
            )
            for seed in report.seeds:
                row = {"row": "seed", **about, "agent": seed.agent}
                yield row | with_interval("score", seed.score, seed.ci95) | settings
        for pair in self.comparisons():
            row = {"row": "difference", "name": pair.first, "against": pair.second}
            row |= {"p_value": pair.p_value, "differ": pair.differ}
            yield row | with_interval("score", pair.difference, pair.ci95)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "comparisons": list(map(asdict, self.comparisons())),
            "scores": {name: each.to_dict() for name, each in self.scores.items()},
            "baselines": {name: each.to_dict() for name, each in self.baselines.items()},
        }


def score_methods(
    methods: Sequence[Method], score: Callable[[Method], ScoreReport]
) -> ScoreComparison:
    found = ScoreComparison({}, {})
    try:
        for method in methods:
            found.scores[method.name], found.settings[method.name] = score(method), method.settings
    except BaseException as stop:
        stop.partial_report = found if found.scores else None  # type: ignore[attr-defined]
        raise
    return found


def published_folder(game: str, match_games: int) -> Path:
    folder = agents_of(get_game(game)).published_scores or Path(game)
    return folder if match_games == 1 else folder / f"matches-of-{match_games}"


def published_baselines(game: str, match_games: int = 1) -> dict[str, ScoreReport]:
    """The game's published scores by name, the best first."""
    paths = sorted(published_folder(game, match_games).glob("*.json"))
    if not (found := {path.stem: ScoreReport.read(path) for path in paths}):
        raise KortspelError(f"No scores of {game} are published with match_games={match_games}.")
    return dict(sorted(found.items(), key=lambda named: -(named[1].score or 0)))


def published_curves(game: str) -> dict[str, ScoreCurve]:
    """The standard methods' exploitability by name, the best first."""
    if not agents_of(get_game(game)).best_response:
        raise KortspelError(
            f"No curves of {game} are published, only scores. For the baselines, give a file from "
            "`kortspel score` without --curve."
        )
    found = {path.stem: ScoreCurve.read(path) for path in published_folder(game, 1).glob("*.json")}
    return dict(sorted(found.items(), key=lambda named: named[1].runs["seed 0"][-1].score))


def compared(
    estimates: Mapping[str, Estimate], pairs: Sequence[tuple[str, str]]
) -> list[Comparison]:
    tests = [welch_test(estimates[first], estimates[second]) for first, second in pairs]
    p_values = holm_adjusted([test.p_value for test in tests])
    return [
        Comparison(*pair, test.difference, test.ci95, p_value, p_value < _SIGNIFICANT)
        for pair, test, p_value in zip(pairs, tests, p_values, strict=True)
    ]


def _estimate(report: ScoreReport) -> Estimate:
    """The seeds' spread lacks the luck that they all had with the deals. A file does not say how
    much of the luck that is, so all of one seed's is counted, which errs on the safe side."""
    scores = [seed.score for seed in report.seeds]
    of_seeds = [(variance(scores) / len(scores), len(scores) - 1)] if scores[1:] else []
    of_deals = max(variance_behind(seed.ci95) for seed in report.seeds), MANY_DEALS
    return Estimate(report.score or 0.0, [*of_seeds, of_deals])
