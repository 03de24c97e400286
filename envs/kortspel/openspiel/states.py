"""OpenSpiel's states, each of which holds one table of the engine."""

import hashlib
from collections.abc import Callable
from functools import cache
from itertools import combinations, count
from typing import Any

import numpy as np
import pyspiel
from numpy.typing import NDArray

from kortspel.cards import names_in
from kortspel.engine.actions import refusal
from kortspel.engine.chance import DRAW_LIMIT
from kortspel.engine.game import Setup
from kortspel.engine.kernels import ILLEGAL, kernels_for
from kortspel.engine.layout import Row
from kortspel.engine.sets import members_of, set_of
from kortspel.engine.state import NOBODY
from kortspel.engine.steps import payoff
from kortspel.engine.tables import Tables
from kortspel.engine.view import View, ViewCore, facts
from kortspel.errors import KortspelError
from kortspel.stop_the_bus.ranking import strength
from kortspel.stop_the_bus.state import HAND_SIZE

CHANCE, TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
SEED_DIGITS, SEED_BASE = 6, 256
_ONLY_ROW = np.zeros(1, np.intp)


@cache
def _even_chances(outcomes: int) -> tuple[tuple[int, float], ...]:
    return tuple((outcome, 1 / outcomes) for outcome in range(outcomes))


@cache
def _ways_to_deal(cards: int) -> tuple[tuple[int, ...], ...]:
    return tuple(combinations(range(cards), HAND_SIZE))


class State(pyspiel.State):  # type: ignore[misc]
    """Chance first draws a seed, digit by digit, and all of the game's chance follows from that.

    OpenSpiel copies a state by its attributes, so they are few and plain: no tuples or arrays.
    """

    def __init__(self, game: Any, record: bytes = b"") -> None:
        super().__init__(game)
        self._digits = b""
        self._start = f"{hashlib.sha256(record).hexdigest()[:16]} " if record else ""
        self._hold(np.frombuffer(record, game.setup.game.state.dtype) if record else None)

    def _hold(self, states: NDArray[np.void] | None) -> None:
        self._record = b"" if states is None else states.tobytes()
        to_act = NOBODY if states is None else int(states["seen"]["to_act"][0])
        self._player = (
            CHANCE if states is None else TERMINAL if to_act == NOBODY else self._player_in(to_act)
        )

    @property
    def _setup(self) -> Setup:
        setup: Setup = self.get_game().setup
        return setup

    def _states(self) -> NDArray[np.void]:
        return np.frombuffer(bytearray(self._record), self._setup.game.state.dtype)

    def _player_in(self, seat: int) -> int:
        """OpenSpiel's player in a seat. It is its own inverse, and so gives a player's seat too."""
        return seat

    def current_player(self) -> int:
        return self._player

    def is_terminal(self) -> bool:
        return self._player == TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(_even_chances(self._num_outcomes()))

    def _num_outcomes(self) -> int:
        return SEED_BASE

    def _legal_actions(self, player: int) -> list[int]:
        return list(members_of(self._seen_by(player).legal))

    def _apply_action(self, action: int) -> None:
        if self._player == CHANCE:
            if not 0 <= action < self._num_outcomes():
                raise KortspelError(f"{action} is not an outcome of this chance node.")
            self._after_chance(action)
            return
        if self.is_terminal():
            raise KortspelError("The game is over.")
        self._hold(self._after(self._states(), action))

    def _after(self, states: NDArray[np.void], action: int) -> NDArray[np.void]:
        game = self._setup.game
        step_one, rewards = kernels_for(game, None).step_one, np.empty(self._setup.num_players)
        if (
            not 0 <= action < game.num_actions
            or step_one(states, action, False, rewards) == ILLEGAL
        ):
            raise KortspelError(refusal(action, self.view(self._player)))
        return states

    def _after_chance(self, outcome: int) -> None:
        self._digits += bytes([outcome])
        if len(self._digits) == SEED_DIGITS:
            tables = Tables([self._setup], 1)
            tables.reset(int.from_bytes(self._digits), None)
            self._hold(tables.states)

    def _action_to_string(self, player: int, action: int) -> str:
        return f"outcome {action}" if player == CHANCE else self._setup.game.actions[action]

    def returns(self) -> list[float]:
        players = self._setup.num_players
        if not self.is_terminal():
            return [0.0] * players
        seen = self._states()["seen"]
        winner, playing = seen["winner"].item(), seen["playing"].item()
        return [payoff(self._player_in(each), winner, playing, players) for each in range(players)]

    def __str__(self) -> str:
        """Some of OpenSpiel's algorithms tell states apart by this."""
        return f"{self._start}after {self.history_str()}"

    def resample_from_infostate(self, player_id: int, sampler: Callable[[], float]) -> "State":
        """A state that looks the same to that player, with the hidden cards dealt anew.

        Its history is empty.
        """
        seen = np.frombuffer(self._seen_by(player_id).record, self._setup.game.view_dtype)
        tables = Tables([self._setup], 1, view=seen)
        tables.resample(int(sampler() * DRAW_LIMIT))
        return type(self)(self.get_game(), tables.states.tobytes())

    def view(self, player: int) -> View:
        """What that player knows, as our agents take it."""
        view: View = self._setup.game.view(self._seen_by(player))
        return view

    def _seen_by(self, player: int) -> ViewCore:
        if not self._record:
            raise KortspelError("The cards have not been dealt yet.")
        game, legal = self._setup.game, np.empty(1, np.int64)
        record, seat = np.empty(1, game.view_dtype), _ONLY_ROW + self._player_in(player)
        kernels_for(game, None).copy_views(self._states(), _ONLY_ROW, seat, record, legal)
        return ViewCore(record.tobytes(), int(legal[0]), self._setup.rules)

    def write_observation(self, player: int, row: Row) -> None:
        row[:] = 0
        if self._record:
            game = self._setup.game
            mask = np.empty(game.num_actions, np.int8)
            observe = kernels_for(game, self.get_game().encoder).observe_one
            observe(self._states(), self._player_in(player), row, mask)

    def observation_text(self, player: int) -> str:
        return (
            str(facts(self.view(player))) if self._record else f"player {player}, before the deal"
        )


class MinibusState(State):
    """Chance deals the table, the first player's hand and the second's, and settles a tie.

    Player 0 moves first, whichever seat it has in the engine.
    """

    def __init__(self, game: Any, record: bytes = b"") -> None:
        self._dealt: bytes = game.first_cards
        self._before_move = b""  # the record before the latest move
        super().__init__(game, record)

    def _player_in(self, seat: int) -> int:
        return seat ^ self._first_seat

    def _hold(self, states: NDArray[np.void] | None) -> None:
        self._first_seat = 0 if states is None else 1 - int(states["seen"]["dealer"][0])
        super()._hold(states)
        if self._player == TERMINAL and states is not None:
            first, second = states["hands"][0, :2].tolist()
            self._player = CHANCE if strength(*first) == strength(*second) else TERMINAL

    def _undealt(self) -> bytes:
        deck: bytes = self.get_game().deck
        return deck.translate(None, delete=self._dealt)

    def _num_outcomes(self) -> int:
        return 2 if self._record else len(_ways_to_deal(len(self._undealt())))

    def _cards(self, outcome: int) -> bytes:
        undealt = self._undealt()
        return bytes(undealt[place] for place in _ways_to_deal(len(undealt))[outcome])

    def _after_chance(self, outcome: int) -> None:
        if self._record:
            self._settle_tie(outcome)
            return
        self._dealt += self._cards(outcome)
        if len(self._dealt) == 3 * HAND_SIZE:
            self._record = self.get_game().before_deal
            states, dealt = self._states(), np.frombuffer(self._dealt, np.int8).reshape(3, -1)
            states["seen"]["table"], states["hands"][0, :2] = dealt[0], dealt[1:]
            kernels_for(self._setup.game, None).start(states, _ONLY_ROW, False, True)
            self._hold(states)

    def _settle_tie(self, winner: int) -> None:
        """The engine draws its lot from its seed, so the stop is made again until the two agree."""
        self._record, self._player, stop = self._before_move, TERMINAL, self.history()[-1]
        states = self._states()
        for seed in count():
            states["seed"] = seed
            after = self._after(states.copy(), stop)
            if after["seen"]["winner"][0] == self._player_in(winner):
                self._record = after.tobytes()
                return

    def _apply_action(self, action: int) -> None:
        if self._player != CHANCE:
            self._before_move = self._record
        super()._apply_action(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != CHANCE:
            return super()._action_to_string(player, action)
        if self._record or action >= self._num_outcomes():
            return f"player {action} wins the lot"
        return f"deal {' '.join(names_in(set_of(*self._cards(action))))}"

    def write_observation(self, player: int, row: Row) -> None:
        super().write_observation(player, row)
        if self._record:
            row[self.get_game().seat_column] = player

    def observation_text(self, player: int) -> str:
        """With perfect recall: the player's cards, and every move with the cards that it showed."""
        if not self._record:
            return super().observation_text(player)
        view: Any = self.view(player)
        events = [each for each in view.history if each.kind not in ("deal", "lose_token", "out")]
        told = (f"{each.kind} {' '.join(each.cards)}".strip() for each in events)
        held = f" holds {' '.join(view.hand)}" if view.to_act is not None else ""
        return f"player {player}{held}: {', '.join(told)}"
