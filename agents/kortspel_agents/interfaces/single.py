"""One seat at one table, as a Gymnasium env."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from kortspel.drawing.rendering import METADATA
from kortspel.engine.actions import action_in_space, refusal
from kortspel.errors import KortspelError, checked_seed
from kortspel.interfaces.settings import game_over
from kortspel_agents.interfaces.one_seat import OneSeat

Observation = NDArray[np.float32]


class SeatEnv(gymnasium.Env[Any, Any]):
    """Takes the options of the AEC env, and `opponents` and `seat`."""

    metadata = METADATA

    def __init__(self, game: str, **options: Any) -> None:
        self._core = core = OneSeat.of(game, 1, options)
        self.metadata = dict(METADATA)  # vector envs write into their first env's
        self.observation_space = core.observation_space
        self.action_space = core.action_space
        self.observation_layout = dict(core.settings.encoder.layout)
        self.state_space = core.settings.game.whole_state.space()
        self.render_mode = core.settings.render_mode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        self._core.reset(seed, options)
        super().reset(seed=None if seed is None else checked_seed(seed))
        return self._observe(), self._info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        core = self._core
        if core.ended[0]:
            raise game_over()
        number = action_in_space(action, core.settings.game.num_actions)
        if number is None:
            raise KortspelError(refusal(action, self.view()))
        rewards, terminated, truncated = core.step(core.tables.all_rows, np.array([number]))
        observation = self._observe()
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), self._info()

    def action_masks(self) -> NDArray[np.int8]:
        mask: NDArray[np.int8] = self._core.masks()[0]
        return mask

    def view(self) -> Any:
        """What the seat knows."""
        return self._core.view(0)

    def state(self) -> Observation:
        """The whole game, hidden cards included, for a centralised critic."""
        whole: Observation = self._core.state()[0]
        return whole

    def render(self) -> Any:
        """The table as the seat sees it."""
        return self._core.render(0)

    def _observe(self) -> Observation:
        if self.render_mode == "human":
            self.render()
        observation: Observation = self._core.observe(self._core.tables.all_rows)[0]
        return observation

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.action_masks(), "seat": int(self._core.seats[0])}
