"""The JSON files of runs and sweeps. They are here so that they open without the trainer."""

import re
from dataclasses import dataclass, field
from statistics import fmean
from typing import Annotated, Self

from annotated_types import Ge

from kortspel.documents import Document, Share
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


SWEEP_FILE = "sweep.json"


@dataclass
class Trial:
    folder: str
    point: dict[str, int | float]
    settings: dict[str, object]
    score: float | None = None  # its best mean win rate on the selection deals
    error: str | None = None


@dataclass
class SweepState(Document):
    KIND = "sweep"

    searching: bool
    config: dict[str, object]
    trials: list[Trial] = field(default_factory=list)

    @property
    def best(self) -> Trial | None:
        scored = [trial for trial in self.trials if trial.score is not None]
        return max(scored, key=lambda trial: trial.score or 0.0, default=None)

    def add(self, point: dict[str, int | float], settings: dict[str, object]) -> Trial:
        self.trials.append(Trial(_trial_folder(len(self.trials)), point, settings))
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


@dataclass(frozen=True)
class RunGroup:
    """Runs that differ only in their seed."""

    name: str
    config: str  # of its first run, or empty if that is not known
    runs: dict[str, History]
    final: tuple[Score, ...] = ()  # the mean over its finished runs
    dependencies: tuple[str, ...] = ()  # the hashes of the checkpoints and code that they name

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
