"""A user's function of observations as an agent, with or without a state that it carries along."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kortspel.engine.encoders import EncoderCore, Observations
from kortspel.engine.memory import Memories
from kortspel.engine.views import ViewBatch
from kortspel.errors import KortspelError, shown
from kortspel_agents.agent import Actions, AgentCore, Turns
from kortspel_agents.states import States
from kortspel_agents.users import checked_actions

Masks = NDArray[np.bool_]
Policy = Callable[[Observations, Masks], object]
RecurrentPolicy = Callable[[Observations, Masks, NDArray[Any]], object]


class FromPolicy(AgentCore):
    def __init__(self, policy: Callable[..., object], encoder: EncoderCore, name: str) -> None:
        super().__init__(encoder.game, name)
        self._policy = policy
        self._encoder = encoder
        self.remembers = encoder.remembers

    def choose(self, turns: Turns) -> Actions:
        return checked_actions(self.name, turns.views, partial(self._answer, turns.views))

    def _answer(self, views: ViewBatch) -> object:
        return self._policy(*self._inputs(views))

    def _inputs(self, views: ViewBatch) -> tuple[Observations, Masks]:
        return self._encoder.encode(views), views.masks().view(np.bool_)


class Recurrent(FromPolicy):
    def __init__(
        self, policy: Callable[..., object], encoder: EncoderCore, name: str, initial: ArrayLike
    ) -> None:
        super().__init__(policy, encoder, name)
        self._initial, self.remembers = _checked_initial(initial), True
        self._states: Memories[States] = Memories()

    def _answer(self, views: ViewBatch) -> object:
        assert views.origin
        states = self._states.at(views.origin, lambda: States(self._initial))
        before = states.before(views)
        answer = self._policy(*self._inputs(views), before.copy())
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise KortspelError("with an initial_state, choose must return (actions, next_state).")
        after = np.asarray(answer[1])
        if after.shape != before.shape:
            raise KortspelError(f"next_state has shape {after.shape}, not {before.shape}.")
        if not np.can_cast(after.dtype, before.dtype, "same_kind"):
            raise KortspelError(f"next_state is {after.dtype}, but initial_state {before.dtype}.")
        states.keep(views, before, after)
        return answer[0]

    def another(self) -> Self:
        return type(self)(self._policy, self._encoder, self.name, self._initial)


def _checked_initial(initial: ArrayLike) -> NDArray[np.generic]:
    problem = f"initial_state must be one array of numbers, not {shown(initial)}."
    try:
        state = np.asarray(initial).copy()
    except (ValueError, TypeError, RuntimeError) as error:
        raise KortspelError(problem) from error
    if state.dtype.kind not in "biuf":
        raise KortspelError(problem)
    return state
