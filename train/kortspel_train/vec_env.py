"""One seat at each of many tables, as a Stable-Baselines3 VecEnv."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from kortspel.drawing.rendering import METADATA
from kortspel.engine.actions import actions_array
from kortspel.errors import KortspelError, checked_seed
from kortspel_agents.interfaces.one_seat import OneSeat


class SeatVecEnv(VecEnv):
    """A finished table is dealt again in the same step, and no array is ever reused."""

    def __init__(self, core: OneSeat) -> None:
        self._core = core
        self._seed: int | None = None
        self._returns = np.zeros(len(core.tables))
        self._lengths = np.zeros(len(core.tables), np.int64)
        self.render_mode = core.settings.render_mode
        self.observation_layout = dict(core.settings.encoder.layout)
        super().__init__(len(core.tables), core.observation_space, core.action_space)
        self.metadata = dict(METADATA)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Takes effect at the next reset. The tables' streams all come from this one seed."""
        self._seed = checked_seed(seed)
        return [self._seed] * self.num_envs

    def reset(self) -> NDArray[np.float32]:
        if any(options != self._options[0] for options in self._options):
            raise KortspelError("All tables take the same reset options.")
        self._core.reset(self._seed, self._options[0])
        self._seed = None
        self._reset_options()
        self._returns[:], self._lengths[:] = 0, 0
        observations = self._core.observe(self._core.tables.all_rows)
        self.reset_infos = [{"action_mask": mask} for mask in self.action_masks()]
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions_array(actions, self.num_envs)

    def step_wait(self) -> VecEnvStepReturn:
        core = self._core
        rewards, terminated, truncated = core.step(core.tables.all_rows, self._actions)
        self._returns += rewards
        self._lengths += 1
        ended = np.flatnonzero(core.ended)
        last_observations = core.observe(ended)
        core.deal(ended)
        observations = core.observe(core.tables.all_rows)

        infos: list[dict[str, Any]] = [{"action_mask": mask} for mask in self.action_masks()]
        for row, last in zip(ended.tolist(), last_observations, strict=True):
            infos[row] |= {
                "terminal_observation": last,
                "TimeLimit.truncated": bool(truncated[row]),
                "episode": {"r": float(self._returns[row]), "l": int(self._lengths[row])},
            }
        self._returns[ended], self._lengths[ended] = 0, 0
        return observations, rewards.astype(np.float32), terminated | truncated, infos

    def action_masks(self) -> NDArray[np.int8]:
        return self._core.masks()

    def state(self) -> NDArray[np.float32]:
        """Each table's whole game, hidden cards included, for a centralised critic."""
        return self._core.state()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        if method_name not in ("action_masks", "state"):
            raise AttributeError(f"The tables have no method {method_name!r}.")
        by_table = getattr(self, method_name)()
        return by_table if indices is None else by_table[list(self._get_indices(indices))]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Any]:
        return [self._core.render(row) for row in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        """All tables tiled as one picture, or the first as text."""
        return super().render(mode) if self.render_mode == "rgb_array" else self._core.render(0)

    def close(self) -> None:
        """There is nothing to release."""
