"""The search that all games share: opponent models, playouts, and a race between actions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kortspel.engine import chance
from kortspel.engine.memory import Memories
from kortspel.engine.state import MAX_PLAYERS
from kortspel.engine.tables import Rows
from kortspel.engine.views import ViewBatch
from kortspel_agents.agent import Actions, AgentCore, Flags, Numbers, Turns
from kortspel_agents.search.determinizations import Determinizations, Seating, Seeds


class ActionValues:
    """Outcomes by view and action. A view's actions meet the same deals, until they drop out."""

    def __init__(self, shape: tuple[int, ...], spread: float) -> None:
        """`spread` is how far apart two actions' outcomes on one deal usually are."""
        self._spread = spread
        self._deals, self._sums = np.zeros(shape), np.zeros(shape)
        self._products = np.zeros((*shape, shape[1]))

    def add(self, rows: Rows, played: Flags, outcomes: Numbers) -> None:
        """`outcomes` is by view, deal and action, and is 0 for an action that was not played."""
        self._deals[rows] += played * outcomes.shape[1]
        self._sums[rows] += outcomes.sum(axis=1)
        self._products[rows] += outcomes.swapaxes(1, 2) @ outcomes

    @property
    def deals(self) -> Numbers:
        """NaN for an action that was never played, and so is all that follows from it."""
        return np.where(self._deals, self._deals, np.nan)

    @property
    def means(self) -> Numbers:
        return self._sums / self.deals

    @property
    def errors(self) -> Numbers:
        """The standard errors of the means. One deal shows no spread, so it gets the usual."""
        squares = self._products.diagonal(axis1=1, axis2=2) - self._sums * self.means
        variances = np.maximum(squares, 0) / np.maximum(self.deals - 1, 1)
        return np.asarray(
            np.sqrt(np.where(self.deals == 1, self._spread**2, variances) / self.deals)
        )

    def errors_against(self, others: Actions) -> Numbers:
        """The standard error of each mean's lead over one other action, paired by deal."""
        each, means = np.arange(len(others)), self.means
        squares = self._products.diagonal(axis1=1, axis2=2)
        squares = squares + squares[each, others, None] - 2 * self._products[each, others]
        squares -= self.deals * (means - means[each, others, None]) ** 2
        # One more deal of the usual spread keeps a few alike from claiming certainty.
        return np.asarray(np.sqrt(np.maximum(squares, 0) + self._spread**2) / self.deals)


_BITS = 32
# No two of them ever fall into step, so the seats' draws are as if independent.
_STRIDES = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53])
assert len(_STRIDES) == MAX_PLAYERS


def random_places(rng_keys: Seeds, index: ArrayLike) -> Numbers:
    """Independent draws from 0 up to 1."""
    return chance.derive(rng_keys, chance.SEATING, index) / chance.DRAW_LIMIT


def even_places(rng_keys: Seeds, seat: ArrayLike, numbers: Rows) -> Numbers:
    """Uniform draws from 0 up to 1. The draws of one key and seat leave no large gap."""
    return np.asarray((random_places(rng_keys, seat) + numbers * _STRIDES.take(np.array(seat))) % 1)


class Sampler:
    """Draws one index for each view and seat, along the last axis of the weights."""

    def __init__(self, log_weights: Numbers) -> None:
        _, self._seats, self._size = log_weights.shape
        edges = np.exp(log_weights - log_weights.max(axis=2, keepdims=True)).cumsum(axis=2)
        edges = (edges / edges[..., -1:] * 2**_BITS).astype(np.int64).reshape(-1, self._size)
        # End to end, so that one search serves all. Whole numbers keep each as it would be alone.
        self._edges = (edges + (np.arange(len(edges))[:, None] << _BITS)).ravel()

    def draw(self, views: Rows, seats: Rows | int, places: Numbers) -> Rows:
        which = views * self._seats + seats
        tickets = (which << _BITS) + (places * 2**_BITS).astype(np.int64)
        return np.asarray(np.searchsorted(self._edges, tickets, "right") - which * self._size)


GAMES_AT_ONCE = 4096
_MOST_DEALS_IN_A_STAGE = 512
_LEAST_PROBABILITY = 1e-5
_FADING = 0.9  # of earlier games' evidence after each game, since an opponent may adapt too
_PRIOR_OF_RANDOM = 0.05  # against 1 for each other model
_DOUBT_OF_A_MODEL, _DOUBT_OF_A_TARGET = 0.01, 1e-4  # the chance that it plays just anything


class Beliefs(ABC):
    """What the hidden cards of some views may be, and which model each opponent may be."""

    caution: Numbers | float = 1.0  # for each view, it multiplies the trust in the policy

    @abstractmethod
    def deal(self, sources: Rows, numbers: Rows, seeds: Seeds) -> tuple[Determinizations, Seating]:
        """Games and who sits at them, given each one's view, number among that view's, and seed."""


class Search(ABC):
    """A search that takes each opponent for one of `models`, and plays on by `policy`.

    The models are the target or its members, if that is known, and otherwise the policy and some
    others. They are weighed by how well each has foreseen that opponent's moves in the match.
    """

    usual_budget: ClassVar[int]  # the most deals on which an action is played out
    first_stage: ClassVar[int]  # the deals that every action gets
    growth: ClassVar[int]  # of the number of deals, from stage to stage
    spread: ClassVar[float]  # between two actions' outcomes on one deal, as is usual
    margin: ClassVar[float]  # the standard errors by which an action may trail, and stay in
    trust: ClassVar[float]  # what the policy's log-probability is worth after one deal
    closes_with_critic: ClassVar[bool] = False  # which must then expect the shaped reward
    remembers = False

    def __init__(self, policy: AgentCore, target: AgentCore | None, budget: int) -> None:
        self.policy, self.budget = policy, budget
        priors = target.members() if target else {policy: 1.0}
        for each in () if target else self.other_models():
            priors[each] = _PRIOR_OF_RANDOM if each.name == "random" else 1.0
        self.models, self._log_priors = list(priors), np.log(list(priors.values()))
        self.knows_target = target is not None
        is_sure = target and not any(model.remembers for model in self.models)
        self._doubt = _DOUBT_OF_A_TARGET if is_sure else _DOUBT_OF_A_MODEL
        self._earlier_games: Memories[dict[tuple[int, int], Numbers]] = Memories()

    def log_priors(self, views: ViewBatch, seats: int) -> Numbers:
        """By view, seat and model: the log weights at the start of this game."""
        weights = np.tile(self._log_priors, (len(views), seats, 1))
        if views.origin and views.origin.holds_matches:
            earlier = self._earlier_games.at(views.origin, dict)
            for row, place in enumerate(_places(views)):
                weights[row] += earlier.get(place, 0)
        return weights

    def game_over(self, last: Turns) -> None:
        """Keep what a game of a match has shown of the opponents."""
        if last.views.origin and last.views.origin.holds_matches:
            earlier = self._earlier_games.at(last.views.origin, dict)
            for place, evidence in zip(_places(last.views), self.evidence(last), strict=True):
                earlier[place] = _FADING * earlier.get(place, 0) + evidence

    @abstractmethod
    def evidence(self, last: Turns) -> Numbers:
        """By view, seat and model: the log probability of the moves seen in a finished game."""

    @abstractmethod
    def other_models(self) -> list[AgentCore]:
        """Never an opponent that a suite holds out."""

    @abstractmethod
    def beliefs(self, turns: Turns) -> Iterator[tuple[Rows, Beliefs]]:
        """Yields the beliefs for as many of the turns at a time as memory allows."""

    @abstractmethod
    def play_out(self, games: Determinizations, first_moves: Actions, seated: Seating) -> None: ...

    @abstractmethod
    def play_true_deal(
        self,
        games: Determinizations,
        first_moves: Actions,
        agents: Sequence[AgentCore],
        seated: Seating,
    ) -> int:
        """Plays out for the teacher, which knows who sits where. Returns the viewers' moves."""

    @abstractmethod
    def outcomes(self, games: Determinizations) -> Numbers:
        """What each game is worth to its viewer, once it has been played out."""

    def foreseen(self, turns: Turns) -> Numbers:
        """The probabilities by turn, model and action. No single move rules a model out."""
        found = np.stack([model.probabilities(turns) for model in self.models], axis=1)
        return np.asarray((1 - self._doubt) * found + self._doubt / found.shape[2])

    def evaluate(self, turns: Turns, actions: Flags) -> ActionValues:
        """Play each of these actions out on the whole budget of deals."""
        values = ActionValues(actions.shape, self.spread)
        for rows, beliefs in self.beliefs(turns):
            for deals in self._stages():
                for part, outcomes in self._play(turns.take(rows), beliefs, actions[rows], deals):
                    values.add(rows[part], actions[rows[part]], outcomes)
        return values

    def choose(self, turns: Turns) -> Actions:
        return np.concatenate(
            [self._race(turns.take(rows), its) for rows, its in self.beliefs(turns)]
        )

    def _race(self, turns: Turns, beliefs: Beliefs) -> Actions:
        """The best of each view's actions. Much is found among those that the policy never plays.

        After each stage, those that clearly trail the leader drop out, so that the deals go to the
        choices that are close.
        """
        log_probs = np.log(np.maximum(self.policy.probabilities(turns), _LEAST_PROBABILITY))
        preferences = self.trust * np.reshape(beliefs.caution, (-1, 1)) * log_probs
        running = turns.views.masks() == 1
        values, leaders = ActionValues(running.shape, self.spread), running.argmax(axis=1)
        for deals in self._stages():
            running &= running.sum(axis=1, keepdims=True) > 1
            if not running.any():
                break
            for part, outcomes in self._play(turns, beliefs, running, deals):
                values.add(part, running[part], outcomes)
            scores = np.where(running, values.means + preferences / np.sqrt(deals.stop), -np.inf)
            leaders = np.where(running.any(axis=1), scores.argmax(axis=1), leaders)
            least = scores.max(axis=1, keepdims=True) - self.margin * values.errors_against(leaders)
            running &= scores >= least
        return np.asarray(leaders)

    def _stages(self) -> Iterator[range]:
        done, wanted = 0, self.first_stage
        while done < self.budget:
            yield (deals := range(done, min(wanted, done + _MOST_DEALS_IN_A_STAGE, self.budget)))
            done, wanted = deals.stop, self.growth * deals.stop

    def _play(
        self, turns: Turns, beliefs: Beliefs, actions: Flags, deals: range
    ) -> Iterator[tuple[Rows, Numbers]]:
        """Yields some views at a time, with their outcomes by deal and action."""
        wanted = np.flatnonzero(actions.any(axis=1))
        for rows in in_parts(wanted, len(deals) * actions[wanted].sum(axis=1), GAMES_AT_ONCE):
            copies, games, first_moves = self._games(turns, beliefs, actions, rows, deals)
            outcomes = np.zeros((len(rows) * len(deals), actions.shape[1]))
            outcomes[copies, first_moves] = self.outcomes(games)
            yield rows, outcomes.reshape(len(rows), len(deals), -1)

    def _games(
        self, turns: Turns, beliefs: Beliefs, actions: Flags, rows: Rows, deals: range
    ) -> tuple[Rows, Determinizations, Actions]:
        """Plays out a copy of each deal for each action. The first result is each copy's deal."""
        sources, numbers = rows.repeat(len(deals)), np.tile(deals, len(rows))
        seeds = chance.derive(turns.rng_keys[sources], chance.DEAL, numbers)
        dealt, seated = beliefs.deal(sources, numbers, seeds)
        copies, first_moves = map(np.ascontiguousarray, actions[sources].nonzero())
        games = dealt.take(copies)
        self.play_out(games, first_moves, seated[copies])
        return copies, games, first_moves


def _places(views: ViewBatch) -> Iterator[tuple[int, int]]:
    return zip(views.tables.tolist(), views.seats.tolist(), strict=True)


def in_parts(rows: Rows, sizes: Rows, limit: int) -> list[Rows]:
    """Splits the rows so that the sizes in each part add up to about the limit."""
    parts = (sizes.cumsum() - sizes) // limit
    return np.split(rows, np.flatnonzero(np.diff(parts)) + 1) if len(rows) else []


def members(sets: NDArray[np.integer], size: int) -> Flags:
    """Whether each seat or card is in each set."""
    return np.asarray(sets[:, None] >> np.arange(size) & 1 == 1)
