"""What the AEC and Parallel envs have in common."""

from collections.abc import Mapping
from typing import Generic, TypedDict

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from kortspel.engine.layout import Observations
from kortspel.engine.views import ViewBatch, ViewType
from kortspel.facade import Facade
from kortspel.interfaces.config import fix_options
from kortspel.interfaces.rendering import METADATA, Rendered
from kortspel.interfaces.table import Result, Table


class Observation(TypedDict):
    observation: Observations
    action_mask: NDArray[np.int8]


class TableEnv(Facade[Table], Generic[ViewType]):
    def __init__(self, table: Table, parallel: bool) -> None:
        super().__init__(table)
        game, encoder = table.config.game, table.config.encoder
        fix_options(TableEnv, game)
        name = f"{game.name}_v{game.version}"
        self.metadata = {"name": name, "is_parallelizable": parallel, **METADATA}
        self.render_mode = table.config.render_mode
        self.possible_agents = list(table.seats)
        self.agents: list[str] = []
        self.observation_layout = dict(encoder.layout)
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(encoder.space.low, encoder.space.high),
                action_mask=spaces.Box(0, 1, (game.num_actions,), np.int8),
            )
            for agent in self.possible_agents
        }
        self.action_spaces: Mapping[str, spaces.Discrete[np.int64]] = {
            agent: spaces.Discrete(game.num_actions) for agent in self.possible_agents
        }
        self.state_space = game.whole_state.space()

    def observation_space(self, agent: str) -> spaces.Dict:
        """A dict of `observation` and `action_mask`."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        """The same for every agent."""
        return self.action_spaces[agent]

    @property
    def result(self) -> Result | None:
        """How the game ended, or None while it goes on."""
        return self._core.result

    def view(self, agent: str) -> ViewType:
        """What that seat knows."""
        seat = self._core.seat_of(agent)
        self._core.need_a_game()
        view: ViewType = self._view_of(seat)[0]
        return view

    def _view_of(self, seat: int) -> ViewBatch:
        return self._core.tables.observe(self._core.tables.all_rows, [seat])

    def state(self) -> NDArray[np.float32]:
        """The whole game, hidden cards included, for a centralised critic."""
        return self._core.whole_state()

    def render(self) -> Rendered:
        """The table with all cards open, as `render_mode` says."""
        return self._core.render(self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""
