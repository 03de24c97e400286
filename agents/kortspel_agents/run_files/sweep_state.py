"""What a sweep has tried, as its folder keeps it."""

from dataclasses import dataclass, field
from typing import Self

from kortspel.documents import Document
from kortspel.errors import KortspelError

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
