"""What a run has measured of itself."""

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
