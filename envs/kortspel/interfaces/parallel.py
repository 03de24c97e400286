"""PettingZoo's Parallel interface, for a game whose players choose at the same time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from kortspel.engine.actions import action_in_space, refusal
from kortspel.engine.views import Views
from kortspel.errors import KortspelError, shown
from kortspel.interfaces.aec import CardEnv, Observation, Result
from kortspel.interfaces.settings import Settings, game_over
from kortspel.records import Record


class ParallelCardEnv(ParallelEnv):  # type: ignore[misc]
    """One step is one window. A seat that is not asked may only wait, and is ignored."""

    def __init__(self, settings: Settings) -> None:
        self._env = env = CardEnv(settings)
        env.render_mode = None  # it would draw every seat's choice
        self.render_mode = settings.render_mode
        self.metadata = env.metadata | {"is_parallelizable": True}
        self.possible_agents = env.possible_agents
        self.agents: list[str] = []
        self.observation_layout = env.observation_layout
        self.observation_spaces = env.observation_spaces
        self.action_spaces = env.action_spaces
        self.state_space = env.state_space

    @property
    def result(self) -> Result | None:
        return self._env.result

    def observation_space(self, agent: str) -> Any:
        return self._env.observation_space(agent)

    def action_space(self, agent: str) -> Any:
        return self._env.action_space(agent)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], dict[str, dict[str, Any]]]:
        self._env.reset(seed, options)
        self.agents = self.possible_agents.copy()
        return self._show(), {agent: {} for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        env = self._env
        choices, views = self._checked(actions), self._views()
        rewards = dict.fromkeys(self.agents, 0.0)
        offences = [(seat, a) for seat, a in choices.items() if not views.legal[seat] >> a & 1]
        if offences:
            seat, action = offences[0]
            env._forfeit(self.possible_agents[seat], action, views[seat])
            rewards = dict(env.rewards)
        else:
            for action in choices.values():
                env.step(action)
                rewards = {agent: reward + env.rewards[agent] for agent, reward in rewards.items()}
        infos: dict[str, Any] = {agent: {} for agent in self.agents}
        if env.result:
            self.agents = []
        return self._show(), rewards, dict(env.terminations), dict(env.truncations), infos

    def _checked(self, actions: Mapping[str, Any]) -> dict[int, int]:
        """The action of each seat that is asked, in the order of asking."""
        self._env._need_a_game()
        if self.result:
            raise game_over()
        if not isinstance(actions, Mapping):
            raise KortspelError(f"Expected a dict of actions by agent, not {shown(actions)}.")
        for agent in actions:
            self._env._seat(agent)
        choices = {}
        for seat in self._asked():
            action = actions.get(self.possible_agents[seat])
            number = action_in_space(action, self._env._num_actions)
            if number is None:
                raise KortspelError(refusal(action, self._views()[seat]))
            choices[seat] = number
        return choices

    def _asked(self) -> list[int]:
        tables = self._env._tables
        assert tables.game.choosing
        return [] if self.result else tables.game.choosing(tables.states[0]["seen"])

    def _views(self) -> Views:
        """Each seat's view, as if it were the first to be asked."""
        seats = np.arange(len(self.possible_agents))
        views = self._env._tables.look(np.zeros_like(seats), seats)
        asked = self._asked()
        views.records["to_act"][asked] = asked
        views.legal[asked] = views.legal.max()
        return views

    def _show(self) -> dict[str, Observation]:
        if self.render_mode == "human":
            self.render()
        views = self._views()
        observations, masks = self._env._settings.encoder._encode(views), views.masks()
        masks[:, 0] = 1
        return {
            agent: {"observation": observations[seat], "action_mask": masks[seat]}
            for seat, agent in enumerate(self.possible_agents)
        }

    def view(self, agent: str) -> Any:
        """What that seat knows. Every seat that is asked sees itself as `to_act`."""
        self._env._need_a_game()
        return self._views()[self._env._seat(agent)]

    def state(self) -> NDArray[np.float32]:
        return self._env.state()

    def record(self) -> Record:
        return self._env.record()

    def render(self) -> Any:
        return self._env._draw(self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""
