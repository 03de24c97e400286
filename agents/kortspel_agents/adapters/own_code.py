"""A user's object with `act` or `act_batch`, or their function of observations, as an agent."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, SupportsIndex, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kortspel.engine.actions import action_in_space, actions_array, not_allowed, refusal
from kortspel.engine.encoders import Encoder
from kortspel.engine.game import Game
from kortspel.engine.layout import Observations
from kortspel.engine.memory import Copies, Memories
from kortspel.engine.sets import has
from kortspel.engine.view import View
from kortspel.engine.views import ViewBatch, Views
from kortspel.errors import KortspelError, short_repr
from kortspel.user_code import describe
from kortspel_agents.agent import Actions, AgentCore, ChoiceError, Flags, Turns
from kortspel_agents.networks.hidden_states import HiddenStates

_SEEDS = 2**32  # a seed for `reset` comes from the agent's own chance: the game's is the deal
_FOR_ONNX = (
    " from_policy gives masks as bool: pass on masks.astype(np.int8), or export with --masks bool."
)


@runtime_checkable
class Acting(Protocol):
    def act(self, view: View, /) -> SupportsIndex: ...


@runtime_checkable
class ActingOnBatches(Protocol):
    def act_batch(self, views: Views[View], /) -> object: ...


def looks_like_an_agent(thing: object) -> bool:
    return hasattr(thing, "act") or hasattr(thing, "act_batch")


def users_agent(
    game: Game, name: str, own: object, factory: Callable[[], Acting] | None
) -> AgentCore:
    if isinstance(own, ActingOnBatches) and callable(own.act_batch):
        return _OnBatches(game, name, own)
    if isinstance(own, Acting) and callable(own.act):
        return _OnViews(game, name, own, factory)
    raise KortspelError(f"{name} is not an agent: it has no act(view) method.")


def checked_actions(name: str, views: ViewBatch, answer: Callable[[], object]) -> Actions:
    """What a user's code answers for a whole batch."""
    try:
        actions = actions_array(answer(), len(views))
    except Exception as error:
        hint = _FOR_ONNX if "tensor(bool)" in str(error) else ""
        raise ChoiceError(f"Agent {name} failed with {describe(error)}{hint}") from error
    for turn in not_allowed(actions, views.legal)[:1]:
        raise ChoiceError(f"Agent {name}: {refusal(actions[turn], views[turn])}", turn)
    return actions


class _UsersObject(AgentCore):
    is_users_code = True
    _own: Any

    def users_objects(self) -> list[object]:
        return [self._own]

    def provenance(self) -> dict[str, object]:
        return {"class": f"{type(self._own).__module__}:{type(self._own).__qualname__}"}

    def method(self) -> dict[str, object]:
        return {"kind": type(self._own).__qualname__}


class _OnViews(_UsersObject):
    """An object with `act(view)`. One with `reset(seed)` has a memory: each seat gets its own."""

    tables_at_once = 128

    def __init__(
        self, game: Game, name: str, own: Acting, factory: Callable[[], Acting] | None
    ) -> None:
        super().__init__(game, name)
        self._own, self._factory = own, factory
        self.forget()
        self.remembers = self._copies.needed

    def choose(self, turns: Turns) -> Actions:
        views = turns.views
        assert views.origin
        find = self._copies.for_one_call(views.origin) if self._copies.needed else None
        places = np.stack([views.tables, views.seats, views.games, turns.rng_keys % _SEEDS], axis=1)
        actions = np.empty(len(views), np.int64)
        for turn, (place, legal) in enumerate(
            zip(places.tolist(), views.legal.tolist(), strict=True)
        ):
            view = views[turn]
            try:
                answer = (find(*place) if find else self._own).act(view)
            except Exception as error:
                raise ChoiceError(f"Agent {self.name} raised {describe(error)}", turn) from error
            action = action_in_space(answer, self.game.num_actions)
            if action is None or not has(legal, action):
                raise ChoiceError(f"Agent {self.name}: {refusal(answer, view)}", turn)
            actions[turn] = action
        return actions

    def forget(self) -> None:
        self._copies = Copies(self.name, self._own, self._factory)


class _OnBatches(_UsersObject):
    """An object with `act_batch(views)`. It plays every seat itself, and is never copied."""

    def __init__(self, game: Game, name: str, own: ActingOnBatches) -> None:
        super().__init__(game, name)
        self._own = own
        self._seeded: Memories[bool] = Memories()

    def choose(self, turns: Turns) -> Actions:
        views = turns.views

        def seed() -> bool:
            if hasattr(self._own, "reset"):
                self._own.reset(int(turns.rng_keys[0]) % _SEEDS)
            return True

        def answer() -> object:
            assert views.origin
            self._seeded.at(views.origin, seed)
            return self._own.act_batch(Views(views))

        return checked_actions(self.name, views, answer)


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


class FromPolicyWithState(FromPolicy):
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
    problem = f"initial_state must be one array of numbers, not {short_repr(initial)}."
    try:
        state = np.asarray(initial).copy()
    except (ValueError, TypeError, RuntimeError) as error:
        raise KortspelError(problem) from error
    if state.dtype.kind not in "biuf":
        raise KortspelError(problem)
    return state
