"""A user's object, or their function of observations, as an agent."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kortspel.engine.actions import action_in_space, actions_array, not_allowed, refusal
from kortspel.engine.encoders import Encoder
from kortspel.engine.game import Game
from kortspel.engine.layout import Observations
from kortspel.engine.memory import Copies, Memories
from kortspel.engine.sets import has
from kortspel.engine.views import ViewBatch, Views
from kortspel.errors import KortspelError, short_repr
from kortspel.user_code import describe
from kortspel_agents.agent import Actions, AgentCore, ChoiceError, Flags, Numbers, Turns, normalised
from kortspel_agents.networks.hidden_states import HiddenStates
from kortspel_agents.networks.sampling import sample_actions

_SEEDS = 2**32  # a seed for `reset` comes from the agent's own chance: the game's is the deal
_FOR_ONNX = (
    " from_policy gives masks as bool: pass on masks.astype(np.int8), or export with --masks bool."
)


_STATING, _ACTING = ("probabilities_batch", "probabilities"), ("act_batch", "act")
_HEARING = ("game_over_batch", "game_over")
NOT_AN_AGENT = "is not an agent: it has no act(view) or probabilities(view) method."


def _method_of(own: object) -> str | None:
    """The one method by which it plays, so that what is measured is what is played."""
    return next((name for name in _STATING + _ACTING if callable(getattr(own, name, None))), None)


def looks_like_an_agent(thing: object) -> bool:
    return _method_of(thing) is not None


def users_agent(game: Game, name: str, own: object, factory: Callable[[], Any] | None) -> AgentCore:
    if not (method := _method_of(own)):
        raise KortspelError(f"{name} {NOT_AN_AGENT}")
    kind = _OnBatches if method.endswith("_batch") else _OnViews
    return kind(game, name, own, method, factory)


def _numbers(answer: object, shape: tuple[int, ...]) -> Numbers:
    found = np.asarray(answer)
    if found.shape != shape or found.dtype.kind not in "biuf":
        raise KortspelError(
            f"Expected probabilities of shape {shape}, a number for each action, but got "
            f"{short_repr(answer)}."
        )
    return found.astype(np.float64)


class UsersCode(AgentCore):
    """An agent that answers either with its moves or with its probabilities."""

    is_users_code = True

    def _answers(self, turns: Turns) -> NDArray[Any]:
        """For each turn, a checked action or a row of checked probabilities."""
        raise NotImplementedError

    def choose(self, turns: Turns) -> Actions:
        if (found := self._answers(turns)).ndim == 1:
            return found
        logits = np.log(found + 1e-300).astype(np.float32)
        return sample_actions(logits, turns.views.legal, turns.rng_keys, self.deterministic)

    def probabilities(self, turns: Turns) -> Numbers:
        found: NDArray[Any] = self.choose(turns) if self.deterministic else self._answers(turns)
        return found if found.ndim == 2 else np.eye(self.game.num_actions)[found]

    def provenance(self) -> dict[str, object]:
        return {"deterministic": True} if self.deterministic else {}

    def _checked(
        self, views: ViewBatch, ask: Callable[[], Any], stating: bool | None = None
    ) -> NDArray[Any]:
        """The answer for a whole batch. Its shape tells what it is, unless `stating` does."""
        shape = len(views), self.game.num_actions
        try:
            answer = ask()
            stating = np.shape(answer) == shape if stating is None else stating
            found = _numbers(answer, shape) if stating else actions_array(answer, len(views))
        except Exception as error:
            hint = _FOR_ONNX if "tensor(bool)" in str(error) else ""
            raise ChoiceError(f"Agent {self.name} failed with {describe(error)}{hint}") from error
        if stating:
            return normalised(self.name, np.asarray(found, np.float64), views)
        for turn in not_allowed(np.asarray(found, np.int64), views.legal)[:1]:
            raise ChoiceError(f"Agent {self.name}: {refusal(found[turn], views[turn])}", turn)
        return found


class _UsersObject(UsersCode):
    def __init__(
        self, game: Game, name: str, own: Any, method: str, factory: Callable[[], Any] | None
    ) -> None:
        super().__init__(game, name)
        self._own, self._method, self._factory = own, method, factory
        self._stating = method in _STATING
        self._hears = [each for each in _HEARING if callable(getattr(own, each, None))]
        self.hears_results = bool(self._hears)
        if "game_over_batch" in self._hears and not method.endswith("_batch"):
            raise KortspelError(
                f"{name} takes one view at a time, so give it game_over(view, payoff) in place of "
                f"game_over_batch."
            )
        self.forget()

    def _players(self, turns: Turns) -> Callable[[int], Any]:
        """A function from a turn's number to the object that sits there."""
        raise NotImplementedError

    def game_over(self, last: Turns, payoffs: Numbers) -> None:
        player = self._players(last)
        for turn, payoff in enumerate(payoffs.tolist()):
            try:
                player(turn).game_over(last.views[turn], payoff)
            except Exception as error:
                raise self._raised(error, turn) from error

    def _raised(self, error: Exception, turn: int = 0) -> ChoiceError:
        return ChoiceError(f"Agent {self.name} raised {describe(error)}", turn)

    def users_objects(self) -> list[object]:
        return [self._own]

    def provenance(self) -> dict[str, object]:
        kind = type(self._own)
        return {"class": f"{kind.__module__}:{kind.__qualname__}"} | super().provenance()

    def method(self) -> dict[str, object]:
        return {"kind": type(self._own).__qualname__}


class _OnViews(_UsersObject):
    """An object that takes one view. If it has `reset`, or plays a match, each seat gets a copy."""

    tables_at_once = 128

    def forget(self) -> None:
        self._copies = Copies(self.name, self._own, self._factory)
        self.remembers = self._copies.needed

    def _players(self, turns: Turns) -> Callable[[int], Any]:
        views = turns.views
        assert views.origin
        if not (self._copies.needed or views.origin.holds_matches):
            return lambda turn: self._own
        find = self._copies.for_one_call(views.origin)
        places = views.tables, views.seats, views.games, turns.rng_keys % _SEEDS
        by_turn = np.stack(places, axis=1).tolist()
        return lambda turn: find(*by_turn[turn])

    def _answers(self, turns: Turns) -> NDArray[Any]:
        views, player, size = turns.views, self._players(turns), self.game.num_actions
        answers: list[object] = []
        for turn, legal in enumerate(views.legal.tolist()):
            view = views[turn]
            try:
                answer = getattr(player(turn), self._method)(view)
                found = (
                    _numbers(answer, (size,)) if self._stating else action_in_space(answer, size)
                )
            except Exception as error:
                raise self._raised(error, turn) from error
            if found is None or (isinstance(found, int) and not has(legal, found)):
                raise ChoiceError(f"Agent {self.name}: {refusal(answer, view)}", turn)
            answers.append(found)
        if self._stating:
            return normalised(self.name, np.array(answers), views)
        return np.array(answers, np.int64)


class _OnBatches(_UsersObject):
    """An object that takes a batch of views. It plays every seat itself, and is never copied."""

    def forget(self) -> None:
        self._seeded: Memories[bool] = Memories()

    def _players(self, turns: Turns) -> Callable[[int], Any]:
        def seed() -> bool:
            if hasattr(self._own, "reset"):
                self._own.reset(int(turns.rng_keys[0]) % _SEEDS)
            return True

        def player(turn: int) -> Any:
            assert turns.views.origin
            self._seeded.at(turns.views.origin, seed)
            return self._own

        return player

    def _answers(self, turns: Turns) -> NDArray[Any]:
        def ask() -> object:
            return getattr(self._players(turns)(0), self._method)(Views(turns.views))

        return self._checked(turns.views, ask, self._stating)

    def game_over(self, last: Turns, payoffs: Numbers) -> None:
        if "game_over_batch" not in self._hears:
            return super().game_over(last, payoffs)
        try:
            self._players(last)(0).game_over_batch(Views(last.views), payoffs)
        except Exception as error:
            raise self._raised(error) from error


Policy = Callable[[Observations, Flags], object]
RecurrentPolicy = Callable[[Observations, Flags, NDArray[Any]], object]


class FromPolicy(UsersCode):
    def __init__(self, policy: Callable[..., object], encoder: Encoder, name: str) -> None:
        super().__init__(encoder.game, name)
        self._policy = policy
        self._encoder = encoder
        self.remembers = encoder.remembers

    def _answers(self, turns: Turns) -> NDArray[Any]:
        return self._checked(turns.views, partial(self._answer, turns.views))

    def users_objects(self) -> list[object]:
        return [getattr(self._policy, "__self__", self._policy)]

    def provenance(self) -> dict[str, object]:
        return {"encoder": self._encoder.name} | super().provenance()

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
