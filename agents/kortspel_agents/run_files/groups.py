"""Several runs in one file, as `kortspel report --json` writes them."""

from dataclasses import dataclass
from typing import Self

from kortspel.documents import Document
from kortspel.errors import KortspelError
from kortspel_agents.run_files.history import History, Score
from kortspel_agents.run_files.sweep_state import SweepState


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
