"""One seat at one table, as a Gymnasium env."""

from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from numpy.typing import NDArray

from kortspel.engine.actions import action_in_space, refusal
from kortspel.engine.layout import Row
from kortspel.engine.view import View
from kortspel.errors import KortspelError, checked_seed
from kortspel.interfaces.config import fixed_option, game_over
from kortspel.interfaces.table import METADATA
from kortspel_agents.interfaces.attributes import LiveOptions
from kortspel_agents.interfaces.one_seat import OneSeat

Info = dict[str, Any]


class OneTableEnv(LiveOptions, gymnasium.Env[NDArray[Any], np.int64]):
    """One of a core's tables. A vector env has one of these for each, as its `envs`."""

    metadata = METADATA

    def __init__(self, core: OneSeat, row: int) -> None:
        super().__init__(core, np.array([row], np.intp))
        self._row = row
        self.metadata = dict(METADATA)  # vector envs write into their first env's
        self.observation_space = core.observation_space
        self.action_space = core.action_space
        self.observation_layout = dict(core.settings.encoder.layout)
        self.state_space = core.state_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, object] | None = None
    ) -> tuple[Row, Info]:
        """Start a game, and let the opponents play up to the seat's first turn.

        Args:
            seed: Decides this game and the series after it. None deals the next of the series.
            options: A position to start from, with the keys that the game's page lists.

        Returns:
            The observation, and an info with `action_mask` and `seat`.
        """
        seed = None if seed is None else checked_seed(seed)
        self._take_over_from_wrappers()
        self._core.reset_at(self._rows, [seed], [options])
        super().reset(seed=seed)
        return self._observe()

    def step(self, action: SupportsIndex) -> tuple[Row, float, bool, bool, Info]:
        """Make the seat's move, and let the opponents play up to its next turn.

        Args:
            action: The move's number. One that the mask forbids is treated as `on_illegal` says.

        Returns:
            The observation, the reward, whether the seat is out or has won, whether the game was
            truncated, and an info with `action_mask` and `seat`.
        """
        if self._core.ended[self._row]:
            raise game_over()
        number = action_in_space(action, self._core.settings.game.num_actions)
        if number is None:
            raise KortspelError(refusal(action, self.view()))
        rewards, terminated, truncated = self._core.step(self._rows, np.array([number]))
        observation, info = self._observe()
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def action_masks(self) -> NDArray[np.int8]:
        """1 for each legal action. At an episode's end it allows action 0."""
        return self._core.masks(self._row)

    def view(self) -> View:
        """What the seat knows."""
        return self._core.view(self._row)

    def state(self) -> Row:
        """The whole game, hidden cards included, for a centralised critic."""
        return np.array(self._core.state()[self._row])

    def render(self) -> Any:
        """The table as the seat sees it: text, a picture, or None, as `render_mode` says."""
        return self._core.render(self._row)

    def set_wrapper_attr(self, name: str, value: object, *, force: bool = True) -> bool:
        """Gymnasium's way to set an attribute, such as `opponents`, through wrappers.

        Args:
            name: The attribute's name.
            value: Its new value.
            force: Whether to add the attribute if the env lacks it.

        Returns:
            Whether it was set.
        """
        if name in self._core.fixed_options:  # else the wrapper would keep it for itself
            raise fixed_option(name)
        return super().set_wrapper_attr(name, value, force=force)

    def _observe(self) -> tuple[Row, Info]:
        observation = self._core.show(self._rows)[0]
        seat = int(self._core.seats[self._row])
        return observation, {"action_mask": self.action_masks(), "seat": seat}


class SeatEnv(OneTableEnv, gymnasium.Env[NDArray[Any], np.int64]):  # skrl reads the direct bases
    """What `gymnasium.make` gives: one seat, with the opponents playing inside `step`.

    Args:
        game: "stop_the_bus" or "banka_baver". The id supplies it.
        **options: Those of the game's `env`, and two more. `opponents` is an agent, or a list to
            draw each other seat from when a game starts. `seat` fixes the learner's seat, which
            is otherwise random. `num_players` may be a list, for each game to draw from.
    """

    def __init__(self, game: str, **options: object) -> None:
        super().__init__(OneSeat.of(game, 1, options), 0)
