"""What the searches of all games share: models of the rivals, and a race between the actions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from kortspel.engine import chance
from kortspel.engine.tables import Rows
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns
from kortspel_agents.lookahead.imagining import Flags, Imagined, Seating, Seeds

# Games and who sits at them, given each one's view, its number among that view's, and its seed.
Dealer = Callable[[Rows, Rows, Seeds], tuple[Imagined, Seating]]

GAMES_AT_ONCE = 4096
_MOST_DEALS_IN_A_HEAT = 512
_LEAST_CHANCE = 1e-5
_PRIOR_OF_RANDOM = 0.05  # against 1 for each other model
_DOUBT_OF_A_MODEL, _DOUBT_OF_A_TARGET = 0.01, 1e-4  # the chance that it plays just anything


class Planner(ABC):
    """It takes each rival for one of `models`, and plays its own later moves by `policy`.

    The only model is the target, if that is known. Otherwise they are the policy and some others,
    weighed by how well each has foreseen that rival's moves.
    """

    usual_budget: ClassVar[int]  # the most deals on which an action is played out
    first_heat: ClassVar[int]  # the deals that every action gets
    growth: ClassVar[int]  # of the number of deals, from heat to heat
    spread: ClassVar[float]  # between two actions' outcomes on one deal, as is usual
    margin: ClassVar[float]  # the standard errors by which an action may trail, and stay in
    trust: ClassVar[float]  # what the logarithm of the policy's chance is worth after one deal
    remembers = False

    def __init__(self, policy: AgentCore, target: AgentCore | None, budget: int) -> None:
        self.policy, self.budget = policy, budget
        self.models = [target] if target else [policy, *self.other_models()]
        priors = [_PRIOR_OF_RANDOM if each.name == "random" else 1 for each in self.models[1:]]
        self.log_priors = np.log([1, *priors])
        self._doubt = _DOUBT_OF_A_TARGET if target and not target.remembers else _DOUBT_OF_A_MODEL

    @abstractmethod
    def other_models(self) -> list[AgentCore]:
        """Never an opponent that a suite holds out."""

    @abstractmethod
    def choose(self, turns: Turns) -> Actions: ...

    @abstractmethod
    def outcomes(self, games: Imagined, first_moves: Actions, seated: Seating) -> Numbers:
        """Plays the games on, and tells what each is then worth to its viewer."""

    def foreseen(self, turns: Turns) -> Numbers:
        """By turn, model and action, its chance. No model is ruled out by a single move."""
        chances = np.stack([model.probabilities(turns) for model in self.models], axis=1)
        return np.asarray((1 - self._doubt) * chances + self._doubt / chances.shape[2])

    def race(self, turns: Turns, deal: Dealer, caution: Numbers | float = 1.0) -> Actions:
        """The best of each view's actions. Much is found among those that the policy never plays.

        All meet the same deals and the same chance. After each heat, those that clearly trail the
        leader drop out, so that the deals go to the choices that are close. `caution`, for each
        view, multiplies the trust in the policy.
        """
        log_chances = np.log(np.maximum(self.policy.probabilities(turns), _LEAST_CHANCE))
        preferences = self.trust * np.reshape(caution, (-1, 1)) * log_chances
        running = turns.views.masks() == 1
        leaders = running.argmax(axis=1)
        sums, products = np.zeros(running.shape), np.zeros((*running.shape, running.shape[1]))
        for heat in self._heats():
            if not len(rows := np.flatnonzero(running.sum(axis=1) > 1)):
                break
            for part in in_parts(rows, len(heat) * running[rows].sum(axis=1), GAMES_AT_ONCE):
                found = self._play_heat(turns.rng_keys, part, running[part], heat, deal)
                sums[part] += found.sum(axis=1)
                products[part] += found.swapaxes(1, 2) @ found

            deals, each = heat.stop, np.arange(len(rows))
            means = sums[rows] / deals
            scores = means + preferences[rows] / np.sqrt(deals)
            scores[~running[rows]] = -np.inf
            leaders[rows] = best = scores.argmax(axis=1)
            # Of each action's outcomes less the leader's
            squares = products[rows].diagonal(axis1=1, axis2=2)
            squares = squares + squares[each, best, None] - 2 * products[rows, best]
            squares -= deals * (means - means[each, best, None]) ** 2
            # One more deal of the usual spread keeps a few alike from claiming certainty.
            errors = np.sqrt(np.maximum(squares, 0) + self.spread**2) / deals
            running[rows] = scores[each, best, None] - scores <= self.margin * errors
        return np.asarray(leaders)

    def _heats(self) -> Iterator[range]:
        done, wanted = 0, self.first_heat
        while done < self.budget:
            yield (heat := range(done, min(wanted, done + _MOST_DEALS_IN_A_HEAT, self.budget)))
            done, wanted = heat.stop, self.growth * heat.stop

    def _play_heat(
        self, rng_keys: Seeds, rows: Rows, running: Flags, heat: range, deal: Dealer
    ) -> Numbers:
        """Outcomes by view, deal and action. They are 0 for one that is out of the race."""
        sources, numbers = rows.repeat(len(heat)), np.tile(heat, len(rows))
        seeds = chance.derive(rng_keys[sources], chance.DEAL, numbers)
        deals, seated = deal(sources, numbers, seeds)
        dealt, actions = map(np.ascontiguousarray, running.repeat(len(heat), axis=0).nonzero())
        found = np.zeros((len(deals), running.shape[1]))
        found[dealt, actions] = self.outcomes(deals.take(dealt), actions, seated[dealt])
        return found.reshape(len(rows), len(heat), -1)


def in_parts(rows: Rows, sizes: Rows, limit: int) -> list[Rows]:
    """So that the sizes of each part add up to about the limit."""
    parts = (sizes.cumsum() - sizes) // limit
    return np.split(rows, np.flatnonzero(np.diff(parts)) + 1) if len(rows) else []


def some_turns(turns: Turns, rows: Rows) -> Turns:
    return Turns(turns.views.take(rows), turns.rng_keys[rows])


def members(sets: NDArray[np.integer], size: int) -> Flags:
    """By set, and by seat or card."""
    return np.asarray(sets[:, None] >> np.arange(size) & 1 == 1)
