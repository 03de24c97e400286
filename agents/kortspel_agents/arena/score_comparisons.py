"""Scores side by side, with a test of each difference."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import combinations
from statistics import variance
from typing import Any, Self

from kortspel.documents import Document
from kortspel.engine.game import get_game
from kortspel.errors import KortspelError, whole_number
from kortspel_agents.arena.results import Comparison
from kortspel_agents.arena.score_results import ScoreReport
from kortspel_agents.arena.statistics import holm_adjusted
from kortspel_agents.arena.student import student_p_value, student_t95
from kortspel_agents.description import agents_of

MAX_SCORES = 64
_SIGNIFICANT, _MANY_DEALS = 0.05, 10_000


@dataclass(frozen=True)
class ScoreComparison(Document):
    """Both are by name. A baseline is tested against each score, but against no other baseline."""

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


def published_baselines(game: str) -> dict[str, ScoreReport]:
    """By name, the best first."""
    folder = agents_of(get_game(game)).published_scores
    found = {
        path.stem: ScoreReport.read(path)
        for path in sorted(folder.glob("*.json") if folder else [])
    }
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
