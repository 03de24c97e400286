"""One seat at each of many tables, as a Stable-Baselines3 VecEnv."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from kortspel.engine.actions import actions_array
from kortspel.engine.layout import Observations
from kortspel.engine.tables import Rows
from kortspel.errors import checked_seed, listed
from kortspel.interfaces.table import METADATA
from kortspel_agents.interfaces.attributes import LIVE_OPTIONS
from kortspel_agents.interfaces.one_seat import OneSeat
from kortspel_agents.interfaces.single import Info
from kortspel_agents.interfaces.vector import BATCHED_METHODS, ManyTables


class SeatVecEnv(ManyTables, VecEnv):
    """What `make_vec_env` gives. It behaves as a `DummyVecEnv` of one-seat envs in a `Monitor`.

    A finished table is dealt again in the same step, and no array is ever reused.
    """

    def __init__(self, core: OneSeat) -> None:
        ManyTables.__init__(self, core)
        VecEnv.__init__(self, len(core.tables), core.observation_space, core.action_space)
        self.metadata = dict(METADATA)
        self._made_at = time.monotonic()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next reset, and so every game after it.

        Args:
            seed: Every table gets a series of its own from this one seed. None takes a fresh one.

        Returns:
            Each table's seed, with which a one-seat env deals the same games.
        """
        self._seeds = self._core.table_seeds(checked_seed(seed))
        return list(self._seeds)

    def reset(self) -> Observations:
        """Start a game at every table, with the seeds and options that were last set."""
        self._take_over_from_wrappers()
        listed("options", self._options, self.num_envs)
        self._core.reset_at(self._rows, self._seeds, [each or None for each in self._options])
        self._reset_seeds()
        self._reset_options()
        observations = self._core.show(self._rows)
        self.reset_infos = [
            {"action_mask": mask, "seat": seat}
            for mask, seat in zip(self.action_masks(), self._core.seats.tolist(), strict=True)
        ]
        return observations

    def step_async(self, actions: ArrayLike) -> None:
        """Hold the moves for `step_wait`.

        Args:
            actions: One for each table.
        """
        self._actions = actions_array(actions, self.num_envs)

    def step_wait(self) -> VecEnvStepReturn:
        """Make the moves. An info's `action_mask` always goes with the observation returned."""
        self._take_over_from_wrappers()
        core = self._core
        rewards, terminated, truncated = core.step(self._rows, self._actions)
        ended, seats = np.flatnonzero(core.ended), core.seats.tolist()
        last_observations = core.show(ended)
        returns, lengths = core.episode_returns[ended].round(6), core.episode_lengths[ended]
        core.deal(ended)
        observations = core.show(self._rows)

        masks = self.action_masks()
        infos: list[Info] = [
            {"action_mask": mask, "seat": seat, "TimeLimit.truncated": False}
            for mask, seat in zip(masks, seats, strict=True)
        ]
        seconds, new_seats = round(time.monotonic() - self._made_at, 6), core.seats.tolist()
        for row, last, earned, length in zip(
            ended.tolist(), last_observations, returns.tolist(), lengths.tolist(), strict=True
        ):
            info = infos[row]
            info["TimeLimit.truncated"] = bool(truncated[row])
            info["terminal_observation"] = last
            info["episode"] = {"r": earned, "l": length, "t": seconds}
            self.reset_infos[row] = {"action_mask": info["action_mask"], "seat": new_seats[row]}
        return observations, rewards.astype(np.float32), terminated | truncated, infos

    def env_method(
        self, method_name: str, *args: object, indices: VecEnvIndices = None, **kwargs: object
    ) -> Any:
        """Call a method of each table's one-seat env.

        Args:
            method_name: Such as "action_masks" or "view".
            *args: The method's arguments.
            indices: A table or a list of them, by default all.
            **kwargs: The method's keyword arguments.

        Returns:
            One answer for each table: an array for "action_masks" and "state", else a list.
        """
        rows = self._rows_at(indices)
        if method_name in BATCHED_METHODS:
            answers = getattr(self, method_name)(*args, **kwargs)
            return answers if indices is None else answers[rows]
        return [getattr(self.envs[row], method_name)(*args, **kwargs) for row in rows]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Read an attribute of each table's one-seat env, or else of this VecEnv.

        Args:
            attr_name: The attribute's name.
            indices: A table or a list of them, by default all.

        Returns:
            Its value at each table.
        """
        rows = self._rows_at(indices)
        if attr_name == "render_mode":  # every wrapper asks, and it needs no env for each table
            return list(self._core.render_modes[rows])
        envs = (self.envs[row] for row in rows)
        return [getattr(env if hasattr(env, attr_name) else self, attr_name) for env in envs]

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        """Set an attribute of each table's one-seat env.

        Args:
            attr_name: Such as "opponents", which takes effect from each table's next game.
            value: The value, which all of those tables get.
            indices: A table or a list of them, by default all.
        """
        rows = self._rows_at(indices)
        self._set_at_tables(attr_name, rows, [value] * len(rows))
        if indices is None and attr_name not in LIVE_OPTIONS:
            setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """True for `Monitor`, whose `episode` infos the tables give.

        So `evaluate_policy` reports the game's own returns, whatever wrappers do to the rewards.

        Args:
            wrapper_class: A Gymnasium wrapper.
            indices: A table or a list of them, by default all.

        Returns:
            The answer for each table.
        """
        return [issubclass(Monitor, wrapper_class)] * len(self._rows_at(indices))

    def get_images(self) -> Sequence[Any]:
        """Each table as its seat sees it."""
        return [self._core.render(row) for row in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        """All tables tiled as one picture, or the first as text.

        Args:
            mode: "human" shows the picture in a window, if OpenCV is installed.
        """
        return super().render(mode) if self.render_mode == "rgb_array" else self._core.render(0)

    def close(self) -> None:
        """There is nothing to release."""

    def _rows_at(self, indices: VecEnvIndices) -> Rows:
        return self._rows if indices is None else self._rows[list(self._get_indices(indices))]
