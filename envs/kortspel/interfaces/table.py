"""One game in progress: the core of the AEC and Parallel envs, and of a replay."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.actions import refusal
from kortspel.engine.events import Event, read_events
from kortspel.engine.kernels import ILLEGAL, REWARDS_DUE
from kortspel.engine.state import NOBODY, StateRecord
from kortspel.engine.tables import Position, Tables
from kortspel.engine.view import View, seat_or_none
from kortspel.errors import KortspelError, unknown
from kortspel.interfaces.config import EnvConfig, not_reset
from kortspel.interfaces.rendering import Rendered, render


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
        """In a race, it takes this measured time in place of a drawn one."""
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
