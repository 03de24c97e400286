"""A user's function of observations as an agent, with or without a state that it carries along."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kortspel.engine.encoders import Encoder
from kortspel.engine.layout import Observations
from kortspel.engine.memory import Memories
from kortspel.engine.views import ViewBatch
from kortspel.errors import KortspelError, shown
from kortspel_agents.adapters.objects import checked_actions
from kortspel_agents.agent import Actions, AgentCore, Flags, Turns
from kortspel_agents.networks.hidden_states import HiddenStates

Policy = Callable[[Observations, Flags], object]
RecurrentPolicy = Callable[[Observations, Flags, NDArray[Any]], object]


class FromPolicy(AgentCore):
    is_users_code = True

    def __init__(self, policy: Callable[..., object], encoder: Encoder, name: str) -> None:
        super().__init__(encoder.game, name)
        self._policy = policy
        self._encoder = encoder
        self.remembers = encoder.remembers

    def choose(self, turns: Turns) -> Actions:
        return checked_actions(self.name, turns.views, partial(self._answer, turns.views))

    def users_objects(self) -> list[object]:
        return [getattr(self._policy, "__self__", self._policy)]

    def provenance(self) -> dict[str, object]:
        return {"encoder": self._encoder.name}

    def method(self) -> dict[str, object]:
        return {"kind": "policy", **self.provenance()}

    def _answer(self, views: ViewBatch) -> object:
        return self._policy(*self._inputs(views))

    def _inputs(self, views: ViewBatch) -> tuple[Observations, Flags]:
        return self._encoder.encode(views), views.masks().view(np.bool_)


class Recurrent(FromPolicy):
    def __init__(
        self, policy: Callable[..., object], encoder: Encoder, name: str, initial: ArrayLike
    ) -> None:
        super().__init__(policy, encoder, name)
        self._initial, self.remembers = _checked_initial(initial), True
        self.forget()

    def _answer(self, views: ViewBatch) -> object:
        assert views.origin
        states = self._states.at(views.origin, lambda: HiddenStates(self._initial))
        before = states.before(views)
        answer = self._policy(*self._inputs(views), before.copy())
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise KortspelError("with an initial_state, choose must return (actions, next_state).")
        after = np.asarray(answer[1])
        if after.shape != before.shape:
            raise KortspelError(f"next_state has shape {after.shape}, not {before.shape}.")
        if not np.can_cast(after.dtype, before.dtype, "same_kind"):
            raise KortspelError(f"next_state is {after.dtype}, but initial_state {before.dtype}.")
        if len(bad := np.argwhere(np.isnan(after) & ~np.isnan(self._initial).any())):
            raise KortspelError(f"next_state holds NaN, for {views[bad[0, 0]]!r}.")
        states.keep(views, before, after)
        return answer[0]

    def forget(self) -> None:
        self._states: Memories[HiddenStates] = Memories()


def _checked_initial(initial: ArrayLike) -> NDArray[np.generic]:
    problem = f"initial_state must be one array of numbers, not {shown(initial)}."
    try:
        state = np.asarray(initial).copy()
    except (ValueError, TypeError, RuntimeError) as error:
        raise KortspelError(problem) from error
    if state.dtype.kind not in "biuf":
        raise KortspelError(problem)
    return state
