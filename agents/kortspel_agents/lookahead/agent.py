"""A checkpoint with search, as an agent: against whoever sits there, or against a known target."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Self

import numpy as np

from kortspel.engine.game import Setup
from kortspel.errors import KortspelError, whole_number
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns
from kortspel_agents.baselines.scripted import Scripted, scripted_names
from kortspel_agents.lookahead.planning import Planner
from kortspel_agents.trained import Trained

MAX_BUDGET = 5000
_PRIOR_OF_RANDOM = 0.05  # against 1 for each other model


class Searching(AgentCore):
    tables_at_once = 64

    def __init__(
        self, policy: AgentCore, budget: int | None, name: str, target: AgentCore | None = None
    ) -> None:
        """Without a target, a rival may play as `policy` does or as any scripted agent."""
        super().__init__(policy.game, name)
        module = f"{__package__}.{self.game.name}"
        if not find_spec(module):
            raise KortspelError(f"{self.game.title} has no search over a checkpoint.")
        if not isinstance(policy, Trained) or policy.remembers:
            problem = "has a memory" if isinstance(policy, Trained) else "is not a checkpoint"
            raise KortspelError(f"{policy.name} {problem}. Search needs a checkpoint without one.")
        if target and target.remembers:
            raise KortspelError(
                f"{target.name} has a memory, so it cannot be asked about imagined games. "
                "Train an exploiter against it instead."
            )
        planner: type[Planner] = import_module(module).Search
        budget = planner.usual_budget if budget is None else budget
        self._policy, self._target = policy, target
        self._budget = whole_number("The search budget", budget, 1, MAX_BUDGET)
        self._planner = planner(policy, *self._models(), self._budget)
        self.remembers = self._planner.remembers

    def _models(self) -> tuple[Sequence[AgentCore], Numbers]:
        if self._target:
            return [self._target], np.zeros(1)
        bots = [Scripted(self.game, name) for name in scripted_names(self.game)]
        priors = [_PRIOR_OF_RANDOM if bot.name == "random" else 1 for bot in bots]
        return [self._policy, *bots], np.log([1, *priors])

    def choose(self, turns: Turns) -> Actions:
        return self._planner.choose(turns)

    def meet(self, setup: Setup) -> None:
        self._policy.meet(setup)

    def provenance(self) -> dict[str, object]:
        return self._policy.provenance() | {"budget": self._budget}

    def another(self) -> Self:
        return type(self)(self._policy.another(), self._budget, self.name, self._target)
