"""Who plays the other seats at each table, now and from its next game."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kortspel.engine import chance
from kortspel.engine.state import MAX_PLAYERS
from kortspel.engine.tables import Rows, Tables
from kortspel.errors import is_list
from kortspel.interfaces.config import EnvConfig
from kortspel_agents.agent import Actions, AgentCore, Flags
from kortspel_agents.lineup import CALLER, Lineup
from kortspel_agents.loading import resolve_all
from kortspel_agents.policies.population import held_out_behind, warn_of_held_out
from kortspel_agents.policies.scripted import Scripted, scripted_names
from kortspel_agents.stored.checkpoint import OwnCode


class Pool:
    """The opponents from which each other seat is drawn when a game starts."""

    def __init__(self, agents: list[AgentCore], as_given: object = None) -> None:
        self.agents = agents
        self.as_given = as_given  # what an env's `opponents` attribute shows

    @classmethod
    def of(cls, wanted: object, settings: EnvConfig) -> "Pool":
        """From a user's agent or list of them. None is the game's strongest scripted agent."""
        if wanted is None:
            best = scripted_names(settings.game)[-1]
            return cls([Scripted(settings.game, best)], best)
        # A tuple, since appending to a list that was read back would change nothing.
        wanted = tuple(wanted) if is_list(wanted) else wanted
        agents = resolve_all(wanted, settings.game, OwnCode(settings.encoder))
        warn_of_held_out(held_out_behind(agents), stacklevel=2)
        return cls(agents, wanted)

    def shares(self) -> Sequence[float]:
        return [1.0] * len(self.agents)

    def pick(self, draws: NDArray[np.int64]) -> NDArray[np.intp]:
        """From a draw for each table and seat, an index into `agents`."""
        return chance.pick(self.shares(), draws)

    def report(self, opponents: NDArray[np.int64], outlasted: Flags) -> None:
        """Learn, for seats in games just ended, whether they outlasted the learner."""


class Group(NamedTuple):
    pool: Pool
    lineup: Lineup


class Opponents:
    """Each table's pool. A game is finished by the opponents that began it.

    Every pool has a lineup of its own, so it plays just as it would in an env made with it, and
    is let go of once no table needs it.
    """

    def __init__(self, tables: Tables, pool: Pool) -> None:
        self._tables = tables
        self._groups: dict[int, Group] = {}
        self._group_now = np.zeros(len(tables), np.intp)
        self._group_next = np.zeros(len(tables), np.intp)
        self.change(tables.all_rows, pool)

    def next_at(self, row: int) -> Group:
        return self._groups[self._group_next[row]]

    def change(self, rows: Rows, pool: Pool) -> None:
        """From the next game of each of these tables."""
        for agent in pool.agents:
            agent.meet(self._tables.setups[0])
        number = next(number for number in count() if number not in self._groups)
        self._groups[number] = Group(pool, Lineup(self._tables, pool.agents))
        self._group_next[rows] = number
        self._drop_unused()

    def sit_down(self, rows: Rows, seats: NDArray[np.int64], draws: NDArray[np.int64]) -> None:
        """Fill the seats around the learner's, with one of `draws` for each."""
        if len(self._groups) > 1 and (self._group_now[rows] != self._group_next[rows]).any():
            self._group_now[rows] = self._group_next[rows]
            self._drop_unused()
        exists = np.arange(MAX_PLAYERS) < self._tables.public("num_players")[rows, None]
        for (pool, lineup), own in self._by_group(rows):
            drawn = pool.pick(draws[own])
            lineup.seated[rows[own]] = np.where(exists[own], drawn, CALLER)
            lineup.seated[rows[own], seats[own]] = CALLER
            lineup.watched[rows[own]] = 1 << seats[own]

    def play(self, rows: Rows, actions: Actions | None) -> None:
        """Make the learner's moves, if any, and the opponents' until it is the learner's turn."""
        for (_, lineup), own in self._by_group(rows):
            lineup.play(rows[own], None if actions is None else actions[own])

    def report(self, rows: Rows, still_in: Flags) -> None:
        """Tell the pools which seats outlasted the learner at these tables."""
        for (pool, lineup), own in self._by_group(rows):
            seated = lineup.seated[rows[own]]
            pool.report(seated[seated != CALLER], still_in[own][seated != CALLER])

    def _by_group(self, rows: Rows) -> Iterator[tuple[Group, slice | Flags]]:
        """Each group that is playing at some of `rows`, and which of them those are."""
        if len(self._groups) == 1:
            yield next(iter(self._groups.values())), slice(None)
            return
        numbers = self._group_now[rows]
        for number in np.unique(numbers).tolist():
            yield self._groups[number], numbers == number

    def _drop_unused(self) -> None:
        in_use = np.union1d(self._group_now, self._group_next).tolist()
        self._groups = {number: self._groups[number] for number in in_use}
