"""A checkpoint with search, as an agent: against whoever sits there, or against a known target."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from kortspel.engine import chance
from kortspel.engine.views import ViewBatch
from kortspel.errors import KortspelError, whole_number
from kortspel_agents.agent import Actions, AgentCore, ChoiceError, Numbers, Turns
from kortspel_agents.description import agents_of
from kortspel_agents.policies.trained import Trained

MAX_BUDGET = 100_000


class Searching(AgentCore):
    """Without a target, it infers how each opponent plays."""

    tables_at_once = 256
    asked_last = True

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
        self.deterministic = False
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
