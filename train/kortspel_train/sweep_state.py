"""What a sweep has tried, as its folder keeps it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from kortspel import files
from kortspel.errors import KortspelError
from kortspel_agents.stored import parse_as
from kortspel_train.config.trees import Tree
from kortspel_train.history import MAX_BYTES
from kortspel_train.ranges import Point

FORMAT_VERSION = 1
SWEEP_FILE = "sweep.json"


@dataclass
class Trial:
    folder: str
    point: Point
    settings: Tree
    score: float | None = None  # its best mean win rate on the selection deals
    error: str | None = None


@dataclass
class SweepState:
    searching: bool
    config: Tree
    trials: list[Trial] = field(default_factory=list)

    @property
    def best(self) -> Trial | None:
        scored = [trial for trial in self.trials if trial.score is not None]
        return max(scored, key=lambda trial: trial.score or 0.0, default=None)

    def add(self, point: Point, settings: Tree) -> Trial:
        self.trials.append(Trial(_trial_folder(len(self.trials)), point, settings))
        return self.trials[-1]

    def save(self, folder: Path) -> None:
        files.write_json(folder / SWEEP_FILE, files.stamp("sweep", FORMAT_VERSION) | asdict(self))

    @classmethod
    def load(cls, folder: Path) -> "SweepState":
        path = folder / SWEEP_FILE
        stored = files.parse_json(files.read_text(path, MAX_BYTES), path)
        state = parse_as(cls, files.check_stamp(stored, "sweep", FORMAT_VERSION, path), path)
        if any(trial.folder != _trial_folder(i) for i, trial in enumerate(state.trials)):
            raise KortspelError(f"{path}: its trials are not in order.")
        return state


def _trial_folder(number: int) -> str:
    return f"trial_{number:03}"
