"""The pool that a learner trains against: itself, its past selves, and fixed agents."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from kortspel.engine import chance
from kortspel_agents.agent import AgentCore, Flags
from kortspel_agents.interfaces.opponents import Pool
from kortspel_agents.networks.layers import Weights
from kortspel_agents.policies.trained import Trained
from kortspel_agents.stored.checkpoint import Checkpoint
from kortspel_train.config.schema import Opponents

CURRENT = 0
_REMEMBERED_GAMES = 2000


@dataclass
class PastSelf:
    """How a snapshot has done lately. It starts as if it had split two games."""

    steps: int
    games: float = 2.0
    wins: float = 1.0

    @property
    def win_rate(self) -> float:
        return self.wins / self.games


class League(Pool):
    """A seat keeps its opponent for the whole game. Only the current policy changes under it."""

    def __init__(self, config: Opponents, fixed: list[AgentCore], current: Checkpoint) -> None:
        self.current = Trained(current, "the current policy")
        super().__init__([self.current, *fixed])
        self._config = config
        self._fixed = range(1, len(self.agents))
        self.past: dict[int, PastSelf] = {}  # by place in `agents`
        self._weights: dict[int, Weights] = {}  # likewise

    def admit(self, snapshot: Checkpoint, record: PastSelf, seated: NDArray[np.int64]) -> None:
        """Add a past self. One that has to leave still finishes the games that it is in."""
        if not self._config.past_share:
            return
        if len(self.past) == self._config.past_selves:
            by_wins = self._config.prioritised
            del self.past[
                min(
                    self.past,
                    key=lambda i: self.past[i].win_rate if by_wins else self.past[i].steps,
                )
            ]
        taken = {CURRENT, *self._fixed, *self.past, *np.unique(seated).tolist()}
        place = min(set(range(len(self.agents) + 1)) - taken)
        self.agents[place : place + 1] = [Trained(snapshot, f"the policy of step {snapshot.steps}")]
        self.past[place], self._weights[place] = record, snapshot.weights

    def past_selves(self) -> list[tuple[PastSelf, Weights]]:
        """As they stand now: later games do not change these records."""
        return [(replace(record), self._weights[place]) for place, record in self.past.items()]

    def shares(self) -> list[float]:
        config, shares = self._config, [0.0] * len(self.agents)
        shares[CURRENT] = config.current_share + (0 if self.past else config.past_share)
        for place in self._fixed:
            shares[place] = config.fixed_share / len(self._fixed)
        weights = {
            i: past.win_rate**2 + 1e-6 if config.prioritised else 1 for i, past in self.past.items()
        }
        for place, weight in weights.items():
            shares[place] = config.past_share * weight / sum(weights.values())
        return shares

    def pick(self, draws: NDArray[np.int64]) -> NDArray[np.intp]:
        drawn, share = super().pick(draws), self._config.alike_share
        alike = chance.derive(draws[:, :1], chance.SEATING, 0) < share * chance.DRAW_LIMIT
        return np.where(alike, drawn[:, :1], drawn)

    def report(self, opponents: NDArray[np.int64], outlasted: Flags) -> None:
        for place, past in self.past.items():
            results = outlasted[opponents == place]
            fade = (1 - 1 / _REMEMBERED_GAMES) ** len(results)
            past.games = past.games * fade + len(results)
            past.wins = past.wins * fade + int(results.sum())
