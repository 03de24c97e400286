"""The tables of a run, and the seats at them that learn."""

from collections import deque
from typing import NamedTuple

import numpy as np

from kortspel.engine import chance
from kortspel.engine.state import NOBODY
from kortspel.engine.tables import Rows, Tables
from kortspel_agents.agent import Actions, Flags, Numbers
from kortspel_agents.lineup import CALLER, Lineup
from kortspel_train.config.resolving import ResolvedConfig
from kortspel_train.league import CURRENT, League

_EPISODES_KEPT = 1000


class Outcome(NamedTuple):
    """What a step brought each seat that was learning."""

    rows: Rows
    seats: Rows
    rewards: Numbers
    over: Flags  # it is out, or its game has ended
    truncated: Flags  # by a limit on the game's length


class LearningSeats:
    """At every table, one of them is to act. A table is dealt again once they are all out.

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
            agent.meet(settings.setups[0])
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
