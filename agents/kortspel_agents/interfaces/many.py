"""What the Gymnasium vector env and the Stable-Baselines3 VecEnv share."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.tables import Rows
from kortspel_agents.interfaces.attributes import LiveOptions
from kortspel_agents.interfaces.one_seat import OneSeat, by_value
from kortspel_agents.interfaces.opponents import Pool
from kortspel_agents.interfaces.single import TableEnv

# Trainers ask for these at every step, so they are answered for all tables in one call.
BATCHED_METHODS = ("action_masks", "state")


class ManyTables(LiveOptions):
    def __init__(self, core: OneSeat) -> None:
        super().__init__(core, core.tables.all_rows)
        self.observation_layout = dict(core.settings.encoder.layout)

    @cached_property
    def envs(self) -> list[TableEnv]:
        """Each table as a one-seat env. They are the tables themselves, not copies."""
        return [TableEnv(self._core, row) for row in range(len(self._rows))]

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
