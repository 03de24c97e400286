"""What a run tells of itself while it trains."""

from collections.abc import Callable
from dataclasses import dataclass

from kortspel_agents.run_files.history import Score


@dataclass(frozen=True)
class Progress:
    """Where a run stands.

    Attributes:
        fraction: How much of `steps` or `minutes` is spent, from 0 to 1.
        steps: The learner's steps so far.
        seconds: The time trained so far, including the time before any interruption.
        scores: The results of the latest evaluation.
    """

    fraction: float
    steps: int
    seconds: float
    scores: tuple[Score, ...]


ProgressCallback = Callable[[Progress], object]
