"""Runs read back from their folders, and grouped where they differ only in their seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from kortspel import files
from kortspel.errors import KortspelError
from kortspel_agents.arena.student import student_t95
from kortspel_train.config.syntax import MAX_BYTES, read_config_file
from kortspel_train.config.trees import flattened
from kortspel_train.folder import RunFolder
from kortspel_train.history import History, Score
from kortspel_train.sweep_state import SWEEP_FILE, SweepState


@dataclass(frozen=True)
class RunGroup:
    name: str
    config: str  # of its first run
    runs: dict[str, History]

    @property
    def finished(self) -> list[History]:
        return [history for history in self.runs.values() if history.final]

    def final_scores(self) -> list[Score]:
        """One run's own, or the mean over seeds with Student's interval."""
        means = []
        for scores in zip(*(history.final for history in self.finished), strict=False):
            first, rates = scores[0], [score.win_rate for score in scores]
            mean, ci95 = fmean(rates), first.ci95
            if len(rates) > 1:
                reach = student_t95(len(rates) - 1) * stdev(rates) / len(rates) ** 0.5
                # The runs share their deals, so the deals' own luck does not average out.
                reach = max(reach, (ci95[1] - ci95[0]) / 2)
                ci95 = max(mean - reach, 0.0), min(mean + reach, 1.0)
            means.append(Score(first.opponent, first.num_players, mean, ci95))
        return means


def load_runs(paths: Sequence[Path]) -> list[RunGroup]:
    groups: dict[str, RunGroup] = {}
    for folder in (RunFolder(run) for path in paths for run in _runs_in(path)):
        settings = flattened(read_config_file(folder.config)) | {"seed": None}
        group = RunGroup(str(folder.path), files.read_text(folder.config, MAX_BYTES), {})
        group = groups.setdefault(repr(sorted(settings.items())), group)
        history = History.load(folder.history)
        if all(other.seed != history.seed for other in group.runs.values()):  # else it is a repeat
            group.runs[str(folder.path)] = history
    if not groups:
        raise KortspelError(f"{paths[0]}: no trial has finished yet.")
    return list(groups.values())


def _runs_in(path: Path) -> list[Path]:
    if (path / SWEEP_FILE).is_file():
        return [path / t.folder for t in SweepState.load(path).trials if t.score is not None]
    if not RunFolder(path).history.is_file():
        hint = " A results file is reported alone." if path.is_file() else ""
        raise KortspelError(f"{path}: not the folder of a run or a sweep.{hint}")
    return [path]
