"""PettingZoo's AEC interface."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from kortspel.drawing.rendering import METADATA, render
from kortspel.engine.actions import action_in_space, forfeit_or_raise, refusal
from kortspel.engine.kernels import ILLEGAL, REWARDS_DUE, kernels_for
from kortspel.engine.state import NOBODY
from kortspel.engine.tables import Tables
from kortspel.engine.view import View, seat_or_none
from kortspel.errors import KortspelError, shown, unknown
from kortspel.interfaces.settings import Settings, game_over, not_reset
from kortspel.records import Record

Observation = dict[str, NDArray[Any]]
_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)


@dataclass(frozen=True)
class Result:
    winner: int | None
    reason: str  # "won", "truncated" or "forfeit"
    payoffs: tuple[float, ...]


class CardEnv(AECEnv):  # type: ignore[misc]
    """One table. A player who is out is passed over, but stays in `agents` to the end."""

    def __init__(self, settings: Settings) -> None:
        game, encoder = settings.game, settings.encoder
        self.metadata = {"name": f"{game.name}_v{game.version}", "is_parallelizable": False}
        self.metadata |= METADATA
        self.render_mode = settings.render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(settings.setup.num_players)]
        self.agents: list[str] = []
        self.observation_layout = dict(encoder.layout)
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(encoder.space.low, encoder.space.high),
                action_mask=spaces.Box(0, 1, (game.num_actions,), np.int8),
            )
            for agent in self.possible_agents
        }
        self.action_spaces: dict[str, spaces.Discrete[np.int64]] = {
            agent: spaces.Discrete(game.num_actions) for agent in self.possible_agents
        }
        self.state_space = game.whole_state.space()
        self.result: Result | None = None

        self._settings = settings
        self._tables = Tables(settings.setups, 1)
        self._kernels = kernels_for(game, encoder._built_in)
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._num_actions = game.num_actions
        self._observation_size = encoder.space.shape[0]
        self._step_rewards = np.zeros(len(self._seats))
        self._started = self._running = self._rewarded = False
        self._position: dict[str, Any] | None = None  # None for a game made from a view
        self._actions = bytearray()
        self._slap_ms: dict[int, float] = {}

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start the game of `seed`, or the next one. `options` may set up a position."""
        self._start(self._tables.reset(seed, options))

    def _start(self, position: dict[str, Any] | None) -> None:
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[self._tables.public("to_act")[0]]
        self.result = None
        self._started = self._running = True
        self._rewarded = False
        self._position, self._actions, self._slap_ms = position, bytearray(), {}
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        seat = self._seats.get(agent)
        if seat is None or not self._started:
            self.view(agent)  # raises the right error
        observation = np.empty(self._observation_size, _FLOAT32)
        mask = np.empty(self._num_actions, _INT8)
        self._kernels.observe_one(self._tables.states, seat, observation, mask)
        if not self._settings.encoder._built_in:
            observation = self._settings.encoder(self.view(agent))
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise game_over() if self._started else not_reset()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def step(self, action: Any) -> None:
        if not self._running:
            if not self.agents:
                raise game_over() if self._started else not_reset()
            self._retire(action)
            return
        agent = self.agent_selection
        number = action
        if type(action) is not int or not 0 <= action < self._num_actions:
            number = action_in_space(action, self._num_actions)
            if number is None:
                raise KortspelError(refusal(action, self.view(agent)))
        outcome = self._tables.kernels.step_one(
            self._tables.states, number, self._settings.shaped, self._step_rewards
        )
        if outcome == ILLEGAL:
            self._forfeit(agent, number, self.view(agent))
            return

        self._actions.append(number)
        self._cumulative_rewards[agent] = 0.0
        if outcome & REWARDS_DUE:
            self._pay(self._step_rewards.tolist())
            outcome -= REWARDS_DUE
        elif self._rewarded:
            self.rewards = dict.fromkeys(self.agents, 0.0)
            self._rewarded = False
        if outcome:
            self.agent_selection = self.possible_agents[outcome - 1]
        else:
            winner = seat_or_none(self._tables.public("winner")[0])
            reason = "truncated" if winner is None else "won"
            self._finish(Result(winner, reason, self._tables.payoffs(0)))
        if self.render_mode == "human":
            self.render()

    def _retire(self, action: Any) -> None:
        """PettingZoo's `_was_dead_step`, which is simpler when all agents end together."""
        if action is not None:
            raise KortspelError(
                f"The game is over, so the only action is None, not {shown(action)}."
            )
        agent = self.agents.pop(0)
        del self.terminations[agent], self.truncations[agent]
        del self._cumulative_rewards[agent], self.infos[agent]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        if self.agents:
            self.agent_selection = self.agents[0]

    def _pay(self, rewards: list[float]) -> None:
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._accumulate_rewards()
        self._rewarded = True

    def _forfeit(self, agent: str, action: int, view: View) -> None:
        forfeit_or_raise(self._settings.on_illegal, refusal(action, view))
        payoffs = self._tables.payoffs(0, offender=view.seat)
        self._cumulative_rewards[agent] = 0.0
        self._pay((payoffs - self._tables.states["paid"][0, : len(payoffs)]).tolist())
        self._tables.public("to_act")[0] = NOBODY
        self._finish(Result(None, "forfeit", payoffs))

    def _finish(self, result: Result) -> None:
        self.result = result
        self._running = False
        self.terminations = dict.fromkeys(self.agents, result.reason != "truncated")
        self.truncations = dict.fromkeys(self.agents, result.reason == "truncated")
        self.agent_selection = self.agents[0]

    def view(self, agent: str) -> Any:
        """What that seat knows."""
        seat = self._seat(agent)
        self._need_a_game()
        return self._tables.view(0, seat)

    def state(self) -> NDArray[np.float32]:
        """The whole game, hidden cards included, for a centralised critic."""
        self._need_a_game()
        whole: NDArray[np.float32] = self._tables.whole_states()[0]
        return whole

    def record(self) -> Record:
        """The game so far, to save and replay. A forfeited game stops before the offence."""
        self._need_a_game()
        if self._position is None:
            raise KortspelError("A game made from a view has no start to be replayed from.")
        return Record(
            _setup=self._settings.setup,
            seed=int(self._tables.states["seed"][0]),
            actions=tuple(self._actions),
            players=tuple(self.possible_agents),
            position=self._position,
            slap_ms=dict(self._slap_ms),
        )

    def _step_timed(self, action: int, ms: float) -> None:
        """A legal step whose speed was measured."""
        assert self._settings.game.time_move
        self._settings.game.time_move(self._tables.states[0], ms)
        self._slap_ms[len(self._actions)] = ms
        self.step(action)

    def render(self) -> Any:
        """The table with all cards open."""
        return self._draw(self.render_mode)

    def _draw(self, mode: str | None) -> Any:
        self._need_a_game()
        return render(mode, self._tables.view(0, 0), self._tables.states[0])

    def close(self) -> None:
        """There is nothing to release."""

    def _seat(self, agent: str) -> int:
        if not isinstance(agent, str) or agent not in self._seats:
            raise unknown("agent", agent, self.possible_agents)
        return self._seats[agent]

    def _need_a_game(self) -> None:
        if not self._started:
            raise not_reset()
