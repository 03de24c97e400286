"""What a run has measured of itself."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean

from kortspel import files
from kortspel.errors import KortspelError
from kortspel_agents.stored import parse_as

FORMAT_VERSION = 1
MAX_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Score:
    """How an agent did against copies of one opponent.

    Attributes:
        opponent: The opponent's name.
        num_players: The size of the table.
        win_rate: The share of games won.
        ci95: The 95% interval of that share.
    """

    opponent: str
    num_players: int
    win_rate: float
    ci95: tuple[float, float]

    @property
    def label(self) -> str:
        """The opponent and the number of players, as logs and charts name them."""
        return f"{self.opponent}, {self.num_players} players"


@dataclass(frozen=True)
class Evaluation:
    """The policy's scores at one moment, on the deals kept for selection."""

    steps: int
    seconds: float
    scores: tuple[Score, ...]

    @property
    def mean(self) -> float:
        return fmean(score.win_rate for score in self.scores)


@dataclass
class History:
    game: str
    seed: int
    points: list[Evaluation] = field(default_factory=list)
    final: tuple[Score, ...] = ()  # the chosen agent, on deals used for nothing else

    @property
    def best(self) -> Evaluation:
        """The later of equals, and the untrained start only if there is nothing else."""
        return max(self.points[1:] or self.points, key=lambda point: (point.mean, point.steps))

    def save(self, path: Path) -> None:
        files.write_json(path, files.stamp("history", FORMAT_VERSION) | asdict(self))

    @classmethod
    def load(cls, path: Path) -> "History":
        stored = files.parse_json(files.read_text(path, MAX_BYTES), path)
        history = parse_as(cls, files.check_stamp(stored, "history", FORMAT_VERSION, path), path)
        if not history.points or not all(point.scores for point in history.points):
            raise KortspelError(f"{path}: this run has no evaluations.")
        return history
