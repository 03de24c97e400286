"""A checkpoint with search, as an agent: against whoever sits there, or against a known target."""

from importlib import import_module
from importlib.util import find_spec
from typing import Self

from kortspel.engine import chance
from kortspel.engine.game import Game, Setup
from kortspel.engine.views import ViewBatch
from kortspel.errors import KortspelError, whole_number
from kortspel_agents.agent import Actions, AgentCore, ChoiceError, Numbers, Turns
from kortspel_agents.lookahead.planning import Planner
from kortspel_agents.trained import Trained

MAX_BUDGET = 100_000


def _planner_of(game: Game) -> type[Planner]:
    module = f"{__package__}.{game.name}"
    if not find_spec(module):
        raise KortspelError(f"{game.title} has no search over a checkpoint.")
    planner: type[Planner] = import_module(module).Search
    return planner


class Searching(AgentCore):
    """Without a target, it infers how each rival plays."""

    tables_at_once = 256
    asked_last = True

    def __init__(
        self, policy: AgentCore, budget: int | None, name: str, target: AgentCore | None = None
    ) -> None:
        super().__init__(policy.game, name)
        planner = _planner_of(self.game)
        if not isinstance(policy, Trained) or policy.remembers:
            problem = "has a memory" if isinstance(policy, Trained) else "is not a checkpoint"
            raise KortspelError(
                f"{policy.name} {problem}. Search starts from a checkpoint without a memory."
            )
        budget = planner.usual_budget if budget is None else budget
        self.budget = whole_number("The search budget", budget, 1, MAX_BUDGET)
        self.deterministic = False
        self._policy, self._target = policy, target
        self._planner = planner(policy, target, self.budget)
        self.remembers = self._planner.remembers

    def choose(self, turns: Turns) -> Actions:
        if self.deterministic:
            turns = Turns(turns.views, chance.derive(0, chance.AGENT, turns.views.records["moves"]))
        try:
            return self._planner.choose(turns)
        except ChoiceError as error:  # its turn is none of the caller's
            where = f"That was in a game that {self.name} imagined."
            raise KortspelError(f"{str(error).rstrip('.')}. {where}") from error.__cause__

    def values(self, views: ViewBatch) -> Numbers:
        return self._policy.values(views)

    def meet(self, setup: Setup) -> None:
        self._policy.meet(setup)

    def provenance(self) -> dict[str, object]:
        own = {"deterministic": self.deterministic, "budget": self.budget}
        return self._policy.provenance() | own

    def another(self) -> Self:
        twin = super().another()
        vars(twin)["_planner"] = type(self._planner)(self._policy, self._target, self.budget)
        return twin
