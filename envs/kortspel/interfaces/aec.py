"""PettingZoo's AEC interface. An env gives a record and a record gives an env, so both are here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, SupportsIndex

import numpy as np
from pettingzoo import AECEnv

from kortspel.engine.actions import action_in_space, forfeit_or_raise, refusal
from kortspel.engine.kernels import ILLEGAL, REWARDS_DUE, kernels_for
from kortspel.engine.views import ViewType
from kortspel.errors import KortspelError, short_repr
from kortspel.interfaces.config import game_over, not_reset
from kortspel.interfaces.recording import Recording, moves_at, recorded, table_for
from kortspel.interfaces.table import Observation, Result, Table, TableEnv

_INT8 = np.dtype(np.int8)


class CardEnv(TableEnv[ViewType], AECEnv):  # type: ignore[misc]
    """A PettingZoo AEC env. A player who is out is passed over, but stays in `agents` to the end.

    Attributes:
        observation_layout: The slice of each named part of an observation.
        state_space: The box in which `state()` lies.
    """

    def __init__(self, table: Table) -> None:
        super().__init__(table, parallel=False)
        encoder = table.config.encoder
        self._kernels = kernels_for(table.config.game, encoder.built_in)
        self._own_encoder = None if encoder.built_in else encoder
        self._num_actions = table.config.game.num_actions
        self._observation_size = encoder.space.shape[0]
        self._observation_type = encoder.space.dtype
        self._running = self._rewarded = False
        if table.tables.seeded:
            self._start()

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> None:
        """Start a game.

        Args:
            seed: Gives the deal and all other chance. Without one, the next game follows.
            options: A position to start from. A misspelt key is refused, and others are ignored.
        """
        self._core.reset(seed, options)
        self._start()

    def _start(self) -> None:
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, object]] = {agent: {} for agent in self.agents}
        self.agent_selection: str = self.agents[self._core.tables.public("to_act")[0]]
        self._running, self._rewarded = True, False
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        """Any seat's observation at any time. The mask is all zeros unless that seat is to act."""
        table = self._core
        tables, seat = table.tables, table.seats.get(agent)
        if seat is None or not tables.seeded:
            table.seat_of(agent)  # an unknown name is the first thing to tell
            raise not_reset()
        observation = np.empty(self._observation_size, self._observation_type)
        mask = np.empty(self._num_actions, _INT8)
        self._kernels.observe_one(tables.states, seat, observation, mask)
        if self._own_encoder:
            observation = self._own_encoder.encode(self._view_of(seat))[0]
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, object]]:
        """The observation, reward, termination, truncation and info of the agent to act."""
        if not self.agents:
            self._core.need_a_game()
            raise game_over()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def step(self, action: SupportsIndex | None) -> None:
        """Play for `agent_selection`. Once the game is over, each agent steps with None."""
        if not self._running:
            self._retire(action)
            return
        agent, table = self.agent_selection, self._core
        if type(action) is not int or not 0 <= action < self._num_actions:
            if (number := action_in_space(action, self._num_actions)) is None:
                raise KortspelError(refusal(action, self.view(agent)))
            action = number
        outcome = table.step(action)
        if outcome == ILLEGAL:
            forfeit_or_raise(table.config.on_illegal, refusal(action, self.view(agent)))
            table.forfeit(table.seats[agent])
            outcome = REWARDS_DUE

        self._cumulative_rewards[agent] = 0.0
        if outcome & REWARDS_DUE:
            self.rewards = dict(zip(self.agents, table.rewards.tolist(), strict=True))
            self._accumulate_rewards()
            self._rewarded = True
            outcome -= REWARDS_DUE
        elif self._rewarded:
            self.rewards = dict.fromkeys(self.agents, 0.0)
            self._rewarded = False
        if table.result:
            self._finish(table.result)
        else:
            self.agent_selection = self.possible_agents[outcome - 1]
        if self.render_mode == "human":
            self.render()

    def _finish(self, result: Result) -> None:
        self._running = False
        self.terminations = dict.fromkeys(self.agents, result.reason != "truncated")
        self.truncations = dict.fromkeys(self.agents, result.reason == "truncated")
        self.agent_selection = self.agents[0]

    def _retire(self, action: object) -> None:
        """PettingZoo's `_was_dead_step`, which is simpler when all agents end together."""
        if not self.agents:
            self._core.need_a_game()
            raise game_over()
        if action is not None:
            raise KortspelError(
                f"The game is over, so the only action is None, not {short_repr(action)}."
            )
        agent = self.agents.pop(0)
        del self.terminations[agent], self.truncations[agent]
        del self._cumulative_rewards[agent], self.infos[agent]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        if self.agents:
            self.agent_selection = self.agents[0]

    def record(self) -> "Record":
        """The game so far, to save and replay. A forfeited game stops before the offence."""
        return recorded(Record, self._core)


@dataclass(frozen=True)
class Record(Recording):
    """A game as its seed and its actions. Get one from `env.record()` or `Record.load`.

    Attributes:
        seed: The game's seed.
        actions: The actions, in the order played.
        players: A name for each seat.
        position: The position that it started from, if any.
        slap_ms: The times that were measured and not drawn, by step.
    """

    def replay(self, **options: object) -> Iterator[CardEnv[Any]]:
        """Yield one AEC env after its reset and after each action.

        Args:
            **options: The options of `env`, except the rule options and the number of players.
        """
        env: CardEnv[Any] = CardEnv(table := table_for(self, options))
        env.reset(self.seed, self.position)
        yield env
        for action in moves_at(self, table):
            env.step(action)
            yield env
