"""One seat at each of many tables: what vector envs share, and Gymnasium's vector env."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from kortspel.engine.actions import actions_array
from kortspel.engine.layout import Observations
from kortspel.engine.tables import Rows
from kortspel.errors import KortspelError, is_list, short_repr
from kortspel.interfaces.table import METADATA
from kortspel_agents.agent import Flags
from kortspel_agents.interfaces.attributes import LiveOptions
from kortspel_agents.interfaces.one_seat import OneSeat, Pool, by_value
from kortspel_agents.interfaces.single import Info, OneTableEnv

# Trainers ask for these at every step, so they are answered for all tables in one call.
BATCHED_METHODS = ("action_masks", "state")


class ManyTables(LiveOptions):
    def __init__(self, core: OneSeat) -> None:
        super().__init__(core, core.tables.all_rows)
        self.observation_layout = dict(core.settings.encoder.layout)

    @cached_property
    def envs(self) -> list[OneTableEnv]:
        """Each table as a one-seat env. They are the tables themselves, not copies."""
        return [OneTableEnv(self._core, row) for row in range(len(self._rows))]

    def action_masks(self) -> NDArray[np.int8]:
        """A row for each table, with 1 for each legal action."""
        return self._core.masks()

    def state(self) -> NDArray[np.float32]:
        """Each table's whole game, hidden cards included, for a centralised critic."""
        return self._core.state()

    def _set_at_tables(self, name: str, rows: Rows, values: Sequence[object]) -> None:
        if name != "opponents":
            for row, value in zip(rows, values, strict=True):
                setattr(self.envs[row], name, value)
            return
        # Tables that are given the same opponents share them, so that they play as one batch.
        core = self._core
        pools = [(Pool.of(value, core.settings), where) for value, where in by_value(rows, values)]
        for pool, where in pools:
            core.opponents.change(where, pool)


_MODES = {mode.value.lower(): mode for mode in AutoresetMode}


class SeatVectorEnv(ManyTables, VectorEnv[Observations, ArrayLike, NDArray[Any]]):
    """What `gymnasium.make_vec` gives: one seat at each of many tables, without subprocesses.

    Args:
        game: "stop_the_bus" or "banka_baver". The id supplies it.
        num_envs: The number of tables.
        autoreset_mode: When a finished table is dealt again: "next_step", "same_step",
            "disabled", or Gymnasium's `AutoresetMode`.
        **options: Those of the one-seat env.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        autoreset_mode: str | AutoresetMode = "next_step",
        **options: object,
    ) -> None:
        core = OneSeat.of(game, num_envs, options)
        super().__init__(core)
        self.autoreset_mode = _mode_named(autoreset_mode)
        self.num_envs = len(core.tables)
        self.single_observation_space = core.observation_space
        self.single_action_space = core.action_space
        self.observation_space = batch_space(core.observation_space, self.num_envs)
        self.action_space = batch_space(core.action_space, self.num_envs)

    @property
    def autoreset_mode(self) -> AutoresetMode:
        """When a finished table is dealt again."""
        return self._autoreset_mode

    @autoreset_mode.setter
    def autoreset_mode(self, mode: AutoresetMode) -> None:
        self._autoreset_mode = _mode_named(mode)
        self.metadata = self.metadata | {"autoreset_mode": self._autoreset_mode}

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, object] | None = None,
    ) -> tuple[Observations, Info]:
        """Start a game at every table, or at those in `options["reset_mask"]`.

        Args:
            seed: One seed, from which every table gets a series of its own, or a list with one
                for each table. A table with None deals the next game of its series.
            options: A position to start from, and `reset_mask`, a boolean for each table.

        Returns:
            The observations, and an info with `action_mask` and `seat`.
        """
        self._take_over_from_wrappers()
        seeds, chosen = self._core.table_seeds(seed), np.ones(self.num_envs, np.bool_)
        if isinstance(options, Mapping) and "reset_mask" in options:
            chosen = np.asarray(options["reset_mask"])
            if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
                raise KortspelError(f"reset_mask must be {self.num_envs} booleans.")
            self._core.need_a_game()
            options = {key: value for key, value in options.items() if key != "reset_mask"}
        if len(rows := np.flatnonzero(chosen)):
            self._core.reset_at(rows, [seeds[row] for row in rows], [options] * len(rows))
        super().reset(seed=None if is_list(seed) else seeds[0])
        return self._core.show(self._rows), self._info(chosen)

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observations, NDArray[np.float64], Flags, Flags, Info]:
        """Make each seat's move, and let the opponents play up to its next turn.

        Args:
            actions: One for each table. That of a table which is dealt again is ignored.

        Returns:
            The observations, rewards, terminations, truncations and infos, as from Gymnasium's
            `SyncVectorEnv`.
        """
        self._take_over_from_wrappers()
        core, size = self._core, self.num_envs
        waiting, rows = np.flatnonzero(core.ended), np.flatnonzero(~core.ended)
        if len(waiting) and self._autoreset_mode is AutoresetMode.DISABLED:
            raise KortspelError(
                f"The game at table {waiting[0]} is over, and autoreset is disabled. "
                'Call reset(options={"reset_mask": ...}) first.'
            )
        rewards, terminated, truncated = np.zeros(size), np.zeros(size, bool), np.zeros(size, bool)
        chosen = actions_array(actions, size)[rows]
        rewards[rows], terminated[rows], truncated[rows] = core.step(rows, chosen)

        final: Info = {}
        if self._autoreset_mode is AutoresetMode.SAME_STEP and core.ended.any():
            waiting, ended = np.flatnonzero(core.ended), core.ended.copy()
            last_observations = np.full(size, None, object)
            for row, observation in zip(waiting, core.show(waiting), strict=True):
                last_observations[row] = observation
            final = _flagged(
                {"final_obs": last_observations, "final_info": self._info(ended)}, ended
            )
        core.deal(waiting)
        observations, info = core.show(self._rows), self._info(np.ones(size, np.bool_))
        return observations, rewards, terminated, truncated, info | final

    def render(self) -> tuple[Any, ...]:
        """Each table as its seat sees it."""
        return tuple(self._core.render(row) for row in range(self.num_envs))

    def call(self, name: str, *args: object, **kwargs: object) -> tuple[Any, ...]:
        """Call a method of each table's one-seat env, or read an attribute that is not one.

        Args:
            name: Such as "action_masks", "view" or "opponents".
            *args: The method's arguments.
            **kwargs: Its keyword arguments.

        Returns:
            One answer for each table.
        """
        if name in BATCHED_METHODS:
            return tuple(getattr(self, name)(*args, **kwargs))
        found = (getattr(env, name) for env in self.envs)
        if name == "opponents":  # an agent may be a class, which is not to be called
            return tuple(found)
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """The same as `call` without arguments, as in Gymnasium.

        Args:
            name: The attribute's name.

        Returns:
            Its value at each table.
        """
        return self.call(name)

    def set_attr(self, name: str, values: object) -> None:
        """Set an attribute of each table's one-seat env.

        Args:
            name: Such as "opponents", which takes effect from each table's next game.
            values: One value for all tables, or a list or tuple with one for each.
        """
        if not is_list(values) or isinstance(values, np.ndarray):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise KortspelError(
                f"set_attr takes a list as one value for each of the {self.num_envs} tables, but "
                f"this one has {len(values)}. To give all the same list, pass [it] * num_envs."
            )
        self._set_at_tables(name, self._rows, list(values))

    def _info(self, where: Flags) -> Info:
        return _flagged(
            {"action_mask": self.action_masks(), "seat": self._core.seats.copy()}, where
        )


def _mode_named(mode: str | AutoresetMode) -> AutoresetMode:
    typed = str(getattr(mode, "value", mode)).lower().replace("_", "").replace("-", "")
    if typed not in _MODES:
        raise KortspelError(
            f'autoreset_mode must be "next_step", "same_step" or "disabled", '
            f"not {short_repr(mode)}."
        )
    return _MODES[typed]


def _flagged(info: Info, where: Flags) -> Info:
    """Gymnasium wants `_key` beside each key, to say which envs have it."""
    return info | {f"_{key}": where.copy() for key in info}
