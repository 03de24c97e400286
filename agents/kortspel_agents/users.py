"""Users' own agents and policies. Whatever they answer is checked."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from kortspel.engine.actions import action_in_space, actions_array, not_allowed, refusal
from kortspel.engine.encoders import Encoder
from kortspel.engine.game import Game
from kortspel.errors import KortspelError
from kortspel.user_code import describe
from kortspel_agents.agent import Actions, Agent, ChoiceError, Turns

Policy = Callable[[Any, Any], Any]


class FromPolicy(Agent):
    def __init__(self, policy: Policy, encoder: Encoder, name: str) -> None:
        super().__init__(encoder._game, name)
        self._policy = policy
        self._encoder = encoder

    def _choose(self, turns: Turns) -> Actions:
        views = turns.views
        try:
            answer = self._policy(self._encoder._encode(views), views.masks().view(np.bool_))
            actions = actions_array(answer, len(views))
        except Exception as error:
            raise ChoiceError(f"Agent {self.name} failed with {describe(error)}") from error
        for turn in not_allowed(actions, views.legal)[:1]:
            raise ChoiceError(f"Agent {self.name}: {refusal(actions[turn], views[turn])}", turn)
        return actions


class UsersAgent(Agent):
    """An object with `act(view)`. One with `reset(seed)` has a memory: each seat gets its own."""

    _tables_at_once = 128

    def __init__(self, game: Game, name: str, own: Any, factory: Callable[[], Any] | None) -> None:
        super().__init__(game, name)
        if not callable(getattr(own, "act", None)):
            raise KortspelError(f"{name} is not an agent: it has no act(view) method.")
        self._own = own
        self._factory = factory

    def _choose(self, turns: Turns) -> Actions:
        actions = np.empty(len(turns.views), np.int64)
        for turn in range(len(actions)):
            view = turns.views[turn]
            try:
                answer = self._seated(turns, turn, view.seat).act(view)
            except Exception as error:
                raise ChoiceError(f"Agent {self.name} raised {describe(error)}", turn) from error
            action = action_in_space(answer, self._game.num_actions)
            if action is None or not turns.views.legal[turn] >> action & 1:
                raise ChoiceError(f"Agent {self.name}: {refusal(answer, view)}", turn)
            actions[turn] = action
        return actions

    def _seated(self, turns: Turns, turn: int, seat: int) -> Any:
        if not hasattr(self._own, "reset"):
            return self._own
        place = int(turns.tables[turn]), seat
        instance, game = turns.memory.get(place, (None, None))
        if instance is None:
            instance = self._factory() if self._factory else copy.deepcopy(self._own)
        if game != turns.games[turn]:
            instance.reset(int(turns.luck[turn]) % 2**32)  # not the game's seed: that is the deal
            turns.memory[place] = instance, turns.games[turn]
        return instance
