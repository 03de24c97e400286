"""The agents that search: the flat Monte Carlo baseline, and a checkpoint with search."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

import numpy as np

from kortspel.engine import chance
from kortspel.engine.chance import draw
from kortspel.engine.compiling import MOVES_PER_CALL, kernel
from kortspel.engine.game import Game
from kortspel.engine.intrinsics import copy_record
from kortspel.engine.sets import ActionSet, has
from kortspel.engine.state import NOBODY, StateRecord, ViewRecord
from kortspel.engine.steps import make_move
from kortspel.engine.structs import Array
from kortspel.engine.views import ViewBatch
from kortspel.errors import KortspelError, whole_number
from kortspel_agents.agent import Actions, AgentCore, ChoiceError, Numbers, Turns
from kortspel_agents.description import FlatPlayouts, agents_of
from kortspel_agents.policies.trained import Trained

MAX_FLAT_BUDGET = 1_000_000


@cache
def _search_kernel(game: Game, playouts: FlatPlayouts) -> Callable[..., tuple[int, int]]:
    step, observe, num_actions = game.step, game.observe, game.num_actions
    determinize, policy = playouts.determinize, playouts.policy
    far_enough, value = playouts.far_enough, playouts.value

    def search(
        views: Array[ViewRecord],
        legal: Array[ActionSet],
        rng_keys: Array[int],
        budget: int,
        states: Array[StateRecord],
        totals: Array[float],
        actions: Array[int],
        done: int,
        next_trial: int,
    ) -> tuple[int, int]:
        """Returns how many views are done and the next trial, to be called again until all are."""
        dealt, state = states[0], states[1]
        moves_left = MOVES_PER_CALL
        for i in range(done, len(views)):
            view = views[i]
            # All actions meet the same deal and the same chance, so only they differ.
            for trial in range(next_trial if i == done else 0, budget * num_actions):
                if moves_left < 0:
                    return i, trial
                action = trial % num_actions
                if action == 0:
                    copy_record(dealt.seen, view)
                    dealt.seed = draw(rng_keys[i], trial // num_actions)
                    determinize(dealt)
                if has(legal[i], action):
                    copy_record(state, dealt)
                    make_move(step, state, action)
                    while state.seen.to_act != NOBODY and not far_enough(state.seen, view):
                        make_move(step, state, policy(observe(state, state.seen.to_act)))
                    totals[action] += value(state.seen, view.seat)
                    moves_left -= state.seen.moves - dealt.seen.moves

            best = policy(view)  # it wins ties
            for action in range(num_actions):
                if has(legal[i], action) and totals[action] > totals[best]:
                    best = action
            actions[i] = best
            for action in range(num_actions):
                totals[action] = 0.0
        return len(views), 0

    return kernel(search)


class FlatSearch(AgentCore):
    tables_at_once = 128

    def __init__(self, game: Game, playouts: FlatPlayouts, budget: int | None) -> None:
        super().__init__(game, "search" if budget is None else f"search:{budget}")
        self._playouts = playouts
        budget = playouts.budget if budget is None else budget
        self._budget = whole_number("The search budget", budget, 1, MAX_FLAT_BUDGET)

    def choose(self, turns: Turns) -> Actions:
        views, actions = turns.views, np.empty(len(turns.views), np.int64)
        room = np.zeros(2, self.game.state.dtype), np.zeros(self.game.num_actions)
        search = _search_kernel(self.game, self._playouts)
        arguments = views.records, views.legal, turns.rng_keys, self._budget, *room, actions
        done = trial = 0
        while done < len(views):
            done, trial = search(*arguments, done, trial)
        return actions

    def provenance(self) -> dict[str, object]:
        return {"budget": self._budget}


MAX_BUDGET = 100_000


class Searching(AgentCore):
    """A checkpoint with search. Without a target, it infers how each opponent plays."""

    tables_at_once = 256
    asked_last = hears_results = True

    def __init__(
        self, policy: AgentCore, budget: int | None, name: str, target: AgentCore | None = None
    ) -> None:
        super().__init__(policy.game, name)
        if not (kind := agents_of(self.game).search):
            raise KortspelError(f"{self.game.title} has no search over a checkpoint.")
        if not isinstance(policy, Trained) or policy.remembers:
            problem = "has a memory" if isinstance(policy, Trained) else "is not a checkpoint"
            raise KortspelError(
                f"{policy.name} {problem}. Search starts from a checkpoint without a memory."
            )
        budget = kind.usual_budget if budget is None else budget
        self.budget = whole_number("The search budget", budget, 1, MAX_BUDGET)
        self._policy = policy
        self._new_search = partial(kind, policy, target, self.budget)
        self.forget()
        self.remembers, self.is_users_code = self.search.remembers, policy.is_users_code
        self.own_rules, self.own_sizes = policy.own_rules, policy.own_sizes

    def forget(self) -> None:
        self.search = self._new_search()

    def choose(self, turns: Turns) -> Actions:
        with self._in_playouts():
            return self.search.choose(self._keyed(turns))

    def action_values(self, turns: Turns) -> tuple[Numbers, Numbers]:
        with self._in_playouts():
            values = self.search.evaluate(self._keyed(turns), turns.views.masks() == 1)
        return values.means, values.errors

    def game_over(self, last: Turns, payoffs: Numbers) -> None:
        with self._in_playouts():
            self.search.game_over(last)

    def _keyed(self, turns: Turns) -> Turns:
        if not self.deterministic:
            return turns
        return Turns(turns.views, chance.derive(0, chance.AGENT, turns.views.records["moves"]))

    @contextmanager
    def _in_playouts(self) -> Iterator[None]:
        try:
            yield
        except ChoiceError as error:  # its turn is none of the caller's
            where = f"That was in a playout of {self.name}."
            raise KortspelError(f"{str(error).rstrip('.')}. {where}") from error.__cause__

    def values(self, views: ViewBatch) -> Numbers:
        return self._policy.values(views)

    def provenance(self) -> dict[str, object]:
        own = {"deterministic": self.deterministic, "budget": self.budget}
        return self._policy.provenance() | own

    def lineage(self) -> dict[str, object]:
        return self._policy.lineage()

    def origins(self) -> dict[str, object]:
        return self._policy.origins()

    def method(self) -> dict[str, object]:
        own = {"kind": "search", "deterministic": self.deterministic, "search budget": self.budget}
        return self._policy.method() | own


def fit_for_playouts(agent: AgentCore) -> bool:
    """Whether it is quick, and can be asked about imagined games without remembering them."""
    return not (agent.remembers or agent.is_users_code or agent.asked_last)
