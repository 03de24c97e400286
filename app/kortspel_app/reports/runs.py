"""Runs, grouped where they differ only in their seed."""

import math
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev

from kortspel.errors import KortspelError
from kortspel_agents.arena.results import unused_name
from kortspel_agents.arena.student import student_t95
from kortspel_agents.run_files.groups import RunGroup
from kortspel_agents.run_files.history import History, Score


@dataclass(frozen=True)
class StoredRun:
    name: str
    config: str  # empty if it is not known
    history: History
    dependencies: tuple[str, ...] = ()  # the hashes of the checkpoints and code that it names


def grouped(runs: Iterable[StoredRun]) -> list[RunGroup]:
    """A seed that a group already has starts another. A run that is named twice counts once."""
    groups: list[tuple[object, RunGroup]] = []
    taken: dict[str, History] = {}
    for run in runs:
        if run.history in taken.values():  # even to the seconds that each evaluation took
            continue
        settings = settings_in(run.config, run.name) | {"seed": None} if run.config else run.history
        name, method = unused_name(run.name, taken), (settings, run.dependencies)
        alike = (group for known, group in groups if known == method)
        seed = run.history.seed
        group = next((g for g in alike if all(h.seed != seed for h in g.runs.values())), None)
        if group is None:
            group = RunGroup(name, run.config, {}, dependencies=run.dependencies)
            groups.append((method, group))
        group.runs[name] = taken[name] = run.history
    return [replace(group, final=_final_scores(group.finished)) for _, group in groups]


def settings_in(config: str, run: str) -> dict[str, object]:
    try:
        return tomllib.loads(config)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise KortspelError(f"{run}: its config is not valid TOML: {error}.") from None


def reach_over_seeds(rates: Sequence[float]) -> float:
    """Of Student's 95% interval for their mean, or 0 for a single seed."""
    seeds = len(rates)
    return student_t95(seeds - 1) * stdev(rates) / math.sqrt(seeds) if seeds > 1 else 0.0


def _final_scores(runs: Sequence[History]) -> tuple[Score, ...]:
    """One run's own, or the mean over seeds with Student's interval."""
    means = []
    for scores in zip(*(history.final for history in runs), strict=False):
        first, rates = scores[0], [score.win_rate for score in scores]
        mean, ci95 = fmean(rates), first.ci95
        if len(rates) > 1:
            # The runs share their deals, so the deals' own luck does not average out.
            reach = max(reach_over_seeds(rates), (ci95[1] - ci95[0]) / 2)
            ci95 = max(mean - reach, 0.0), min(mean + reach, 1.0)
        exploitability = None if first.exploitability is None else 1 - 2 * mean
        means.append(Score(first.opponent, first.num_players, mean, ci95, exploitability))
    return tuple(means)
