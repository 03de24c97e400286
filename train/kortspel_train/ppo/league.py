"""The tables of a run: the opponents that are drawn for them, and the seats that learn."""

from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kortspel.engine import chance
from kortspel.engine.state import NOBODY
from kortspel.engine.tables import Rows, Tables
from kortspel_agents.agent import Actions, AgentCore, Flags, Numbers
from kortspel_agents.interfaces.one_seat import Pool
from kortspel_agents.lineup import CALLER, Lineup
from kortspel_agents.networks.layers import Weights
from kortspel_agents.policies.trained import Trained
from kortspel_agents.stored.checkpoint import Checkpoint
from kortspel_train.config.resolving import ResolvedConfig
from kortspel_train.config.schema import OpponentsConfig

CURRENT = 0
_REMEMBERED_GAMES = 2000


@dataclass
class PastSelf:
    """How a snapshot has done lately. It starts as if it had split two games."""

    steps: int
    games: float = 2.0
    wins: float = 1.0

    @property
    def win_rate(self) -> float:
        return self.wins / self.games


class League(Pool):
    """A seat keeps its opponent for the whole game. Only the current policy changes under it."""

    wants_results = True

    def __init__(
        self, config: OpponentsConfig, fixed: list[AgentCore], current: Checkpoint
    ) -> None:
        self.current = Trained(current, "the current policy")
        super().__init__([self.current, *fixed])
        self._config = config
        self._fixed, self._num_fixed = range(1, len(self.agents)), len(fixed)
        self.past: dict[int, PastSelf] = {}  # by place in `agents`
        self._weights: dict[int, Weights] = {}  # likewise

    def admit(self, snapshot: Checkpoint, record: PastSelf, seated: NDArray[np.int64]) -> None:
        """Add a past self. One that has to leave still finishes the games that it is in."""
        if not self._config.past_share:
            return
        if len(self.past) == self._config.past_selves:
            by_wins = self._config.prioritised
            del self.past[
                min(
                    self.past,
                    key=lambda i: self.past[i].win_rate if by_wins else self.past[i].steps,
                )
            ]
        taken = {CURRENT, *self._fixed, *self.past, *np.unique(seated).tolist()}
        place = min(set(range(len(self.agents) + 1)) - taken)
        self.agents[place : place + 1] = [Trained(snapshot, f"the policy of step {snapshot.steps}")]
        self.past[place], self._weights[place] = record, snapshot.weights

    def past_selves(self) -> list[tuple[PastSelf, Weights]]:
        """Copies of the snapshots' records, which later games do not change, with their weights."""
        return [(replace(record), self._weights[place]) for place, record in self.past.items()]

    def shares(self) -> list[float]:
        config, shares = self._config, [0.0] * len(self.agents)
        shares[CURRENT] = config.current_share + (0 if self.past else config.past_share)
        for place in self._fixed:
            shares[place] = config.fixed_share * self._chances[place] / self._num_fixed
        weights = {
            i: past.win_rate**2 + 1e-6 if config.prioritised else 1 for i, past in self.past.items()
        }
        for place, weight in weights.items():
            shares[place] = config.past_share * weight / sum(weights.values())
        return shares

    def pick(self, draws: NDArray[np.int64]) -> NDArray[np.intp]:
        drawn, share = super().pick(draws), self._config.alike_share
        alike = chance.derive(draws[:, :1], chance.SEATING, 0) < share * chance.DRAW_LIMIT
        return np.where(alike, drawn[:, :1], drawn)

    def report(self, opponents: NDArray[np.int64], outlasted: Flags) -> None:
        for place, past in self.past.items():
            results = outlasted[opponents == place]
            fade = (1 - 1 / _REMEMBERED_GAMES) ** len(results)
            past.games = past.games * fade + len(results)
            past.wins = past.wins * fade + int(results.sum())


_EPISODES_KEPT = 1000


class Outcome(NamedTuple):
    """What a step brought each seat that was learning."""

    rows: Rows
    seats: Rows
    rewards: Numbers
    over: Flags  # it is out, or its game has ended
    truncated: Flags  # by a limit on the game's length


class LearningSeats:
    """The seats that learn. One is to act at every table, which is dealt again once all are out.

    One seat, drawn for each game, always learns. With `all_seats`, so does every other one for
    which the league draws the policy in training.
    """

    def __init__(self, resolved: ResolvedConfig, league: League, seed: int) -> None:
        settings, size = resolved.settings, resolved.config.num_envs
        self.tables = Tables(settings.setups, size, resolved.setup_shares)
        self.lineup = Lineup(self.tables, league.agents)
        self.most_players = max(setup.num_players for setup in settings.setups)
        self.returns: deque[float] = deque(maxlen=_EPISODES_KEPT)
        self.lengths: deque[int] = deque(maxlen=_EPISODES_KEPT)
        self._league, self._shaped = league, settings.shaped
        self._all_seats = resolved.config.all_seats
        self._learning = np.zeros((size, self.most_players), np.bool_)
        self._decisions = np.zeros((size, self.most_players), np.int64)
        self._to_act, self._winner = self.tables.public("to_act"), self.tables.public("winner")
        self._playing = self.tables.public("playing")
        for agent in league.agents:
            agent.warn_of_other_rules(settings.setups[0])
        self.tables.seed(seed)
        self._deal(self.tables.all_rows)

    def to_act(self) -> Rows:
        return self._to_act.astype(np.intp)

    def step(self, actions: Actions) -> Outcome:
        """The tables that it finishes stay as they are until `deal_finished`."""
        tables = self.tables
        self._decisions[tables.all_rows, self._to_act] += 1
        self.lineup.play(tables.all_rows, actions)
        rows, seats = np.divmod(np.flatnonzero(self._learning), self.most_players)
        rewards = np.empty(len(rows))
        tables.kernels.collect(tables.states, rows, seats, self._shaped, rewards)

        goes_on = (self._playing[rows] >> seats & 1 == 1) & (self._winner[rows] == NOBODY)
        truncated = goes_on & (self._to_act[rows] == NOBODY)
        return Outcome(rows, seats, rewards, ~goes_on | truncated, truncated)

    def deal_finished(self, outcome: Outcome) -> None:
        rows, seats, _, over, truncated = outcome
        if not over.any():
            return
        finished = rows[over], seats[over]
        self._learning[finished] = False
        self.returns.extend(self.tables.states["paid"][finished].tolist())
        self.lengths.extend(self._decisions[finished].tolist())
        ended = np.flatnonzero(np.bincount(rows[~over], minlength=len(self.tables)) == 0)
        if self._league.past:
            self._report(np.setdiff1d(ended, rows[truncated]))
        if len(ended):
            self._deal(ended)

    def _report(self, rows: Rows) -> None:
        """Tell the league which opponents outlasted the learning seats at these tables."""
        seated = self.lineup.seated[rows, : self.most_players]
        still_in = self._playing[rows, None] >> np.arange(self.most_players) & 1 == 1
        self._league.report(seated[seated != CALLER], still_in[seated != CALLER])

    def _deal(self, rows: Rows) -> None:
        self.tables.deal(rows)
        seats, sizes = np.arange(self.most_players), self.tables.public("num_players")[rows, None]
        seeds = self.tables.states["seed"][rows, None]
        draws = chance.derive(seeds, chance.SEATING, np.arange(self.most_players + 1))
        drawn = self._league.pick(draws[:, :-1])
        learning = seats == draws[:, -1:] % sizes
        if self._all_seats:
            learning |= (drawn == CURRENT) & (seats < sizes)
        self._learning[rows], self._decisions[rows] = learning, 0
        self.lineup.seated[rows, : len(seats)] = np.where(
            learning | (seats >= sizes), CALLER, drawn
        )
        self.lineup.watched[rows] = learning @ (1 << seats)
        self.tables.states["always_asked"][rows] = self.lineup.watched[rows] * ~learning.all(axis=1)
        self.lineup.play(rows)
