"""What the searches of all games share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from kortspel.engine import chance
from kortspel.engine.tables import Rows
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns
from kortspel_agents.lookahead.imagining import Flags, Imagined, Seeds

_GAMES_AT_ONCE = 8192  # so that they stay in the processor's cache


class Planner(ABC):
    """It takes each rival for one of `models`, and plays its own later moves by `policy`.

    `log_priors` has a number for each model. It is weighed against how well that one has foreseen
    a rival's moves.
    """

    usual_budget: int  # deals for each action
    remembers = False

    def __init__(
        self, policy: AgentCore, models: Sequence[AgentCore], log_priors: Numbers, budget: int
    ) -> None:
        self.policy, self.models, self.log_priors, self.budget = policy, models, log_priors, budget
        self.agents = [*models, policy] if policy not in models else list(models)
        self.own_number = self.agents.index(policy)

    @abstractmethod
    def choose(self, turns: Turns) -> Actions: ...

    def foreseen(self, turns: Turns, doubt: float) -> Numbers:
        """By turn, model and action, its chance. No model is ruled out by a single move."""
        chances = np.stack([model.probabilities(turns) for model in self.models], axis=1)
        return (1 - doubt) * chances + doubt / chances.shape[2]


def in_parts(turns: Turns, rows: Rows, games_each: int) -> Iterator[tuple[Rows, Turns]]:
    size = max(_GAMES_AT_ONCE // games_each, 1)
    for first in range(0, len(rows), size):
        part = rows[first : first + size]
        yield part, Turns(turns.views.take(part), turns.rng_keys[part])


def each_action(deals: Imagined, tried: NDArray[np.int8] | Flags) -> tuple[Rows, Actions]:
    """The deal and the action of each game to play, given a mask of actions for each view."""
    rows, actions = np.nonzero(tried[deals.sources])
    return np.ascontiguousarray(rows), actions.astype(np.int64)


def means(games: Imagined, actions: Actions, outcomes: Numbers) -> Numbers:
    """By view and action. One that was not tried has minus infinity."""
    shape = len(games.real), games.real.game.num_actions
    cells = np.ravel_multi_index((games.sources, actions), shape)
    counts, sums = (np.bincount(cells, each, shape[0] * shape[1]) for each in (None, outcomes))
    return np.where(counts, sums / np.maximum(counts, 1), -np.inf).reshape(shape)


def drawn_by_weight(log_weights: Numbers, sources: Rows, seeds: Seeds, index: int) -> Rows:
    """For each seed, a column of its source's row of weights."""
    edges = np.exp(log_weights - log_weights.max(axis=1, keepdims=True)).cumsum(axis=1)
    edges = edges / edges[:, -1:] + np.arange(len(edges))[:, None]  # so that all are in order
    places = sources + chance.derive(seeds, chance.SEATING, index) / chance.DRAW_LIMIT
    columns = np.searchsorted(edges.ravel(), places, side="right") - sources * edges.shape[1]
    return np.minimum(columns, edges.shape[1] - 1)
