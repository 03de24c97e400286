"""The JSON files of runs and sweeps. They are here so that they open without the trainer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Annotated, Self

from annotated_types import Ge

from kortspel.documents import Document, Row, Share, as_typed, with_interval, with_settings
from kortspel.errors import KortspelError

HISTORY_FILE = "history.json"


@dataclass(frozen=True)
class Score:
    """How an agent did against copies of one opponent.

    Attributes:
        opponent: The opponent's name.
        num_players: The size of the table.
        win_rate: The share of games won.
        ci95: The 95% interval of that share.
        exploitability: Where the opponent is a true best response, its mean payoff, which is
            `1 - 2 * win_rate`. Otherwise None.
    """

    opponent: str
    num_players: Annotated[int, Ge(2)]
    win_rate: Share
    ci95: tuple[float, float]
    exploitability: float | None = None

    @property
    def label(self) -> str:
        """The opponent and the number of players, as logs and charts name them."""
        return f"{self.opponent}, {self.num_players} players"


def headline(scores: Sequence[Score]) -> list[Score]:
    """The scores by which methods are compared. Everything beats `random`, which tells nothing."""
    worst_cases = [score for score in scores if score.exploitability is not None]
    return worst_cases or [score for score in scores if score.opponent != "random"] or list(scores)


def against_best_response(exploitability: float, ci95: tuple[float, float]) -> Score:
    """A game pays 1 or -1, so a mean payoff is a win rate on another scale."""
    high, low = ((1 - end) / 2 for end in ci95)
    return Score("best response", 2, (1 - exploitability) / 2, (low, high), exploitability)


def exploitability_ci95(score: Score) -> tuple[float, float]:
    return 1 - 2 * score.ci95[1], 1 - 2 * score.ci95[0]


@dataclass(frozen=True)
class Evaluation:
    """The policy's scores at one moment, on the deals kept for selection."""

    steps: int
    seconds: float
    scores: tuple[Score, ...]

    @property
    def merit(self) -> float:
        """The win rate against a best response, where there is one, and else the mean of all."""
        worst_cases = [score for score in self.scores if score.exploitability is not None]
        return fmean(score.win_rate for score in worst_cases or self.scores)


@dataclass
class History(Document):
    KIND = "history"

    game: str
    seed: int
    points: list[Evaluation] = field(default_factory=list)
    final: tuple[Score, ...] = ()  # the chosen agent, on deals used for nothing else

    @property
    def best(self) -> Evaluation:
        """The later of equals, and the untrained start only if there is nothing else."""
        return max(self.points[1:] or self.points, key=lambda point: (point.merit, point.steps))

    def checked(self) -> Self:
        if not self.points or not all(point.scores for point in self.points):
            raise KortspelError("this run has no evaluations.")
        return self

    def _rows(self) -> Iterator[Row]:
        stages = [("selection", point, point.scores) for point in self.points]
        for deals, point, scores in (*stages, ("final", self.best, self.final)):
            for score in scores:
                row: Row = {"seed": self.seed, "deals": deals, "opponent": score.opponent}
                row["num_players"] = score.num_players
                row |= with_interval("win_rate", score.win_rate, score.ci95)
                row |= {"steps": point.steps, "seconds": point.seconds}
                is_measured = score.exploitability is not None
                yield row | ({"exploitability": score.exploitability} if is_measured else {})


SWEEP_FILE = "sweep.json"


@dataclass
class Trial:
    folder: str
    point: dict[str, int | float]
    settings: dict[str, object]
    score: float | None = None  # its best mean win rate on the selection deals
    error: str | None = None
    final: tuple[Score, ...] = ()  # as in its history


@dataclass
class SweepState(Document):
    KIND = "sweep"

    searching: bool
    config: dict[str, object]
    trials: list[Trial] = field(default_factory=list)

    @property
    def best(self) -> Trial | None:
        """A search's best trial. Among seeds, to name one would invite picking it."""
        scored = [trial for trial in self.trials if trial.score is not None and self.searching]
        return max(scored, key=lambda trial: trial.score or 0.0, default=None)

    def varied(self, trial: Trial) -> dict[str, object]:
        """The trial's settings that are not the same in all trials, without a grid's seed."""
        return {key: trial.settings.get(key) for key in self._varied_keys}

    @cached_property
    def _varied_keys(self) -> list[str]:
        first = self.trials[0].settings
        differ = (
            key for key in first if any(t.settings.get(key) != first[key] for t in self.trials)
        )
        return [key for key in differ if key != "seed"]

    def method_of(self, trial: Trial) -> str:
        """A grid's name for the trial's combination. It is empty in a sweep of seeds alone."""
        return as_typed(self.varied(trial))

    def _rows(self) -> Iterator[Row]:
        for trial in self.trials:
            row: Row = {"run": trial.folder, "method": self.method_of(trial), **trial.settings}
            row["seed"] = trial.settings.get("seed", self.config.get("seed"))
            row |= {"selection_win_rate": trial.score, "win_rate": None, "error": trial.error}
            if final := headline(trial.final):
                row["win_rate"] = fmean(score.win_rate for score in final)
                if final[0].exploitability is not None:
                    row["exploitability"] = final[0].exploitability
            yield row

    def add(self, point: dict[str, int | float], settings: dict[str, object]) -> Trial:
        self.trials.append(Trial(_trial_folder(len(self.trials)), point, settings))
        vars(self).pop("_varied_keys", None)
        return self.trials[-1]

    def checked(self) -> Self:
        if any(trial.folder != _trial_folder(i) for i, trial in enumerate(self.trials)):
            raise KortspelError("its trials are not in order.")
        return self


def _trial_folder(number: int) -> str:
    return f"trial_{number:03}"


@dataclass(frozen=True)
class Identity:
    sha256: str  # of weights, or of code
    label: str  # what scores call it: its first name, so that a curve goes on after a move


@dataclass
class DependencyIndex(Document):
    KIND = "dependencies"

    names: dict[str, Identity]

    def checked(self) -> Self:
        for name, identity in self.names.items():
            if not re.fullmatch("[0-9a-f]{64}", identity.sha256):  # it becomes a file's name
                raise KortspelError(f"{name}.sha256 is not a hash.")
        return self

    def _rows(self) -> Iterator[Row]:
        return ({"name": name} | asdict(identity) for name, identity in self.names.items())


@dataclass(frozen=True)
class RunGroup:
    """Runs that differ only in their seed."""

    name: str
    config: str  # of its first run, or empty if that is not known
    runs: dict[str, History]
    final: tuple[Score, ...] = ()  # the mean over its finished runs
    dependencies: tuple[str, ...] = ()  # the hashes of the checkpoints and code that they name
    settings: dict[str, object] = field(default_factory=dict)  # that their sweep varies

    @property
    def game(self) -> str:
        return next(iter(self.runs.values())).game

    @property
    def finished(self) -> list[History]:
        return [history for history in self.runs.values() if history.final]


@dataclass
class RunGroups(Document):
    KIND = "runs"

    groups: list[RunGroup]
    sweep: SweepState | None = None  # if the runs are the trials of one

    def checked(self) -> Self:
        if not (self.groups or self.sweep) or not all(group.runs for group in self.groups):
            raise KortspelError("it has no runs.")
        for group in self.groups:
            for history in group.runs.values():
                history.checked()
        if self.sweep:
            self.sweep.checked()
        return self

    def _rows(self) -> Iterator[Row]:
        for trial in self.sweep.trials if self.sweep and not self.groups else ():
            yield {
                "run": trial.folder,
                "deals": "selection",
                "win_rate": trial.score,
                **trial.settings,
            }
        for group in self.groups:
            method = {"method": group.name, **group.settings} if group.settings else {}
            for name, history in group.runs.items():
                for row in history.rows():
                    del row["format_version"]
                    yield with_settings({"run": name} | row, method)
