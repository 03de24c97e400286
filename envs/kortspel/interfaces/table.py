"""One game in progress, how it is rendered, and the base of the AEC and Parallel envs."""

import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypedDict, get_args

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from kortspel.drawing.text import as_text, printable
from kortspel.engine.actions import refusal
from kortspel.engine.events import Event, read_events
from kortspel.engine.game import Game
from kortspel.engine.kernels import ILLEGAL, REWARDS_DUE
from kortspel.engine.layout import Observations
from kortspel.engine.state import NOBODY, StateRecord
from kortspel.engine.tables import Position, Tables
from kortspel.engine.view import View, seat_or_none
from kortspel.engine.views import ViewBatch, ViewType
from kortspel.errors import KortspelError, unknown
from kortspel.facade import Facade
from kortspel.interfaces.config import EnvConfig, RenderMode, fix_options, not_reset

Rendered = str | NDArray[np.uint8] | None
METADATA: dict[str, Any] = {"render_modes": list(get_args(RenderMode)), "render_fps": 2}


def render(mode: str | None, game: Game, view: View, state: StateRecord | None) -> Rendered:
    """Draw what the view shows, or all cards if the state is given."""
    if mode is None:
        warnings.warn("render() does nothing without a render_mode.", stacklevel=4)
        return None
    if game.scene is None:
        raise KortspelError(f"{game.title} cannot be drawn.")
    scene = game.scene(view, state)
    names = [f"player_{seat}" for seat in range(view.num_players)]
    if mode == "rgb_array":
        from kortspel.drawing.picture import as_picture

        return np.array(as_picture(scene, names, nearest=view.seat))
    if mode == "ansi":
        return as_text(scene, names, colour=False)
    text = as_text(scene, names, colour=sys.stdout.isatty())
    print(printable(text, sys.stdout.encoding), end="\n\n")
    return None


@dataclass(frozen=True)
class Result:
    """How a game ended.

    Attributes:
        winner: The winner's seat, or None.
        reason: "won", "truncated" or "forfeit".
        payoffs: Each seat's payoff.
    """

    winner: int | None
    reason: str
    payoffs: tuple[float, ...]


class Table:
    def __init__(self, config: EnvConfig, in_mid_game: Tables | None = None) -> None:
        self.config = config
        self.tables = in_mid_game or Tables(config.setups, 1)
        self.seats = {f"player_{seat}": seat for seat in range(config.setup.num_players)}
        self.rewards = np.zeros(len(self.seats))  # of the last step that said REWARDS_DUE
        self.result: Result | None = None
        self.position: Position | None = None  # None for a game that was joined in its middle
        self.actions = bytearray()
        self.slap_ms: dict[int, float] = {}

    def reset(self, seed: int | None, options: Mapping[str, object] | None) -> None:
        self.position = self.tables.reset(seed, options)
        self.result, self.actions, self.slap_ms = None, bytearray(), {}

    def step(self, action: int) -> int:
        """Play an action that is in the action space. Returns what `step_one` does."""
        tables = self.tables
        outcome = tables.kernels.step_one(tables.states, action, self.config.shaped, self.rewards)
        if outcome != ILLEGAL:
            self.actions.append(action)
            if outcome % REWARDS_DUE == 0:
                winner = seat_or_none(self.state.seen.winner)
                reason = "truncated" if winner is None else "won"
                self.result = Result(winner, reason, tables.payoffs(0))
        return outcome

    def time_next_move(self, ms: float) -> None:
        """Gives the next move this measured time in a race, in place of a drawn one."""
        assert self.config.game.time_move
        self.config.game.time_move(self.state, ms)
        self.slap_ms[len(self.actions)] = ms

    def forfeit(self, offender: int) -> None:
        """End the game. `rewards` brings each seat to its payoff."""
        payoffs = self.tables.payoffs(0, offender)
        self.rewards[:] = payoffs - self.tables.states["paid"][0, : len(payoffs)]
        self.state.seen.to_act = NOBODY
        self.result = Result(None, "forfeit", payoffs)

    def check_legal(self, action: object) -> None:
        if self.result:
            raise KortspelError("the game is already over.")
        view = self.view(self.state.seen.to_act)
        if type(action) is not int or action not in view.legal_actions:
            raise KortspelError(refusal(action, view))

    @property
    def state(self) -> StateRecord:
        self.need_a_game()
        return self.tables.state(0)

    def view(self, seat: int) -> View:
        self.need_a_game()
        return self.tables.view(0, seat)

    def last_events(self) -> tuple[Event, ...]:
        """What the last move set off, or else the start of the game."""
        state = self.state
        return read_events(state.seen, state.move_start, self.config.game.event_kinds)

    def whole_state(self) -> NDArray[np.float32]:
        self.need_a_game()
        return self.tables.whole_states().reshape(-1)

    def render(self, mode: str | None) -> Rendered:
        return render(mode, self.config.game, self.view(0), self.state)

    def seat_of(self, agent: object) -> int:
        if not isinstance(agent, str) or agent not in self.seats:
            raise unknown("agent", agent, self.seats)
        return self.seats[agent]

    def need_a_game(self) -> None:
        if not self.tables.seeded:
            raise not_reset()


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
