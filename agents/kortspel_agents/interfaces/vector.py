"""One seat at each of many tables, as a native Gymnasium vector env."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from kortspel.drawing.rendering import METADATA
from kortspel.engine.actions import actions_array
from kortspel.errors import KortspelError, checked_seed, listed, shown
from kortspel_agents.interfaces.one_seat import OneSeat

_MODES = {"nextstep": AutoresetMode.NEXT_STEP, "samestep": AutoresetMode.SAME_STEP}


class SeatVectorEnv(VectorEnv[Any, Any, Any]):
    """Takes the options of the one-seat env, and `autoreset_mode`."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, game: str, num_envs: int = 1, autoreset_mode: Any = "next_step", **options: Any
    ) -> None:
        typed = str(getattr(autoreset_mode, "value", autoreset_mode))
        mode = _MODES.get(typed.lower().replace("_", "").replace("-", ""))
        if mode is None:
            raise KortspelError(
                f'autoreset_mode must be "next_step" or "same_step", not {shown(autoreset_mode)}.'
            )
        self._core = core = OneSeat.of(game, num_envs, options)
        self._same_step = mode is AutoresetMode.SAME_STEP
        self.metadata = METADATA | {"autoreset_mode": mode}
        self.num_envs = len(core.tables)
        self.single_observation_space = core.observation_space
        self.single_action_space = core.action_space
        self.observation_space = batch_space(core.observation_space, self.num_envs)
        self.action_space = batch_space(core.action_space, self.num_envs)
        self.observation_layout = dict(core.settings.encoder.layout)
        self.render_mode = core.settings.render_mode

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """`seed` is one for all tables, or a list with one each."""
        if isinstance(options, dict) and "reset_mask" in options:
            return self._reset_some(seed, options)
        if isinstance(seed, list | tuple | np.ndarray):
            seeds = [checked_seed(each) for each in listed("seed", seed, self.num_envs)]
            self._core.tables.seed_each(np.array(seeds))
            seed = None
        self._core.reset(seed, options)
        super().reset(seed=None if seed is None else checked_seed(seed))
        return self._observe(), self._info()

    def _reset_some(self, seed: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        chosen = np.asarray(options["reset_mask"])
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise KortspelError(f"reset_mask must be {self.num_envs} booleans.")
        if seed is not None or len(options) > 1:
            raise KortspelError("reset_mask cannot be combined with a seed or a position.")
        self._core.need_a_game()
        self._core.deal(np.flatnonzero(chosen))
        return self._observe(), self._info()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        core, size = self._core, self.num_envs
        waiting, rows = np.flatnonzero(core.ended), np.flatnonzero(~core.ended)
        rewards, terminated, truncated = np.zeros(size), np.zeros(size, bool), np.zeros(size, bool)
        chosen = actions_array(actions, size)[rows]
        rewards[rows], terminated[rows], truncated[rows] = core.step(rows, chosen)

        final: dict[str, Any] = {}
        if self._same_step and core.ended.any():
            waiting, ended = np.flatnonzero(core.ended), core.ended.copy()
            last_observations = np.full(size, None, object)
            for row, observation in zip(waiting, core.observe(waiting), strict=True):
                last_observations[row] = observation
            final = _flagged(
                {"final_obs": last_observations, "final_info": self._info(ended)}, ended
            )
        core.deal(waiting)
        return self._observe(), rewards, terminated, truncated, self._info() | final

    def action_masks(self) -> NDArray[np.int8]:
        return self._core.masks()

    def state(self) -> NDArray[np.float32]:
        """Each table's whole game, hidden cards included, for a centralised critic."""
        return self._core.state()

    def render(self) -> Any:
        return tuple(self._core.render(row) for row in range(self.num_envs))

    def _observe(self) -> NDArray[np.float32]:
        if self.render_mode == "human":
            self.render()
        return self._core.observe(self._core.tables.all_rows)

    def _info(self, where: Any = None) -> dict[str, Any]:
        info = {"action_mask": self.action_masks(), "seat": self._core.seats.copy()}
        return _flagged(info, np.ones(self.num_envs, bool) if where is None else where)


def _flagged(info: dict[str, Any], where: NDArray[np.bool_]) -> dict[str, Any]:
    """Gymnasium wants `_key` beside each key, to say which envs have it."""
    return info | {f"_{key}": where.copy() for key in info}
