"""One agent against copies of another, with every deal played from every seat."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from kortspel.engine import chance
from kortspel.engine.game import Setup
from kortspel.engine.state import NOBODY
from kortspel.engine.tables import Tables
from kortspel.records import Record
from kortspel_agents.agent import Agent
from kortspel_agents.arena.workers import single_threaded
from kortspel_agents.lineup import Lineup

_AGENT, _OPPONENT = range(2)


@dataclass(frozen=True)
class Match:
    setup: Setup
    agent: Agent
    opponent: Agent
    seed: int
    games: int

    def __post_init__(self) -> None:
        self.agent._meet(self.setup)
        self.opponent._meet(self.setup)

    def parts(self) -> Iterator[range]:
        """Its deals in batches. They are the same however many workers share them."""
        seats = self.setup.num_players
        deals = -(-self.games // seats)
        size = min(self.agent._tables_at_once, self.opponent._tables_at_once) // seats
        return (range(first, min(first + size, deals)) for first in range(0, deals, size))


@dataclass(frozen=True)
class Outcomes:
    """By deal and by the agent's seat."""

    winners: NDArray[np.int8]
    lengths: NDArray[np.int64]
    lost_games: list[Record] = field(default_factory=list)

    @property
    def won(self) -> NDArray[np.bool_]:
        return np.asarray(self.winners == np.arange(self.winners.shape[1]))

    @property
    def lost(self) -> NDArray[np.bool_]:
        return np.asarray((self.winners != NOBODY) & ~self.won)

    def from_the_other_side(self) -> "Outcomes":
        """Of a match between two players."""
        return Outcomes(self.winners[:, ::-1], self.lengths[:, ::-1])


def play_deals(match: Match, deals: range, keep_losses: int = 0) -> Outcomes:
    seats = match.setup.num_players
    seeds = chance.derive(match.seed, chance.DEAL, np.arange(deals.start, deals.stop))
    tables = Tables([match.setup], len(deals) * seats)
    tables.seed_each(seeds.repeat(seats))
    tables.deal(tables.all_rows)
    lineup = Lineup(tables, [match.agent, match.opponent], logging=keep_losses > 0)
    lineup.seated[:] = _OPPONENT
    lineup.seated[tables.all_rows, tables.all_rows % seats] = _AGENT
    with single_threaded():
        lineup.play(tables.all_rows)

    winners, lengths = tables.public("winner").copy(), tables.states["moves"].copy()
    outcomes = Outcomes(winners.reshape(-1, seats), lengths.reshape(-1, seats))
    if keep_losses:
        rows = np.flatnonzero(outcomes.lost)[:keep_losses]
        for row, actions in zip(rows, lineup.logged_actions(rows), strict=True):
            players = tuple(lineup.agents[agent].name for agent in lineup.seated[row, :seats])
            outcomes.lost_games.append(
                Record(match.setup, int(seeds[row // seats]), actions, players)
            )
    return outcomes


class Tally:
    """A match's outcomes, summed so that memory does not grow with the games."""

    def __init__(self, seats: int) -> None:
        self.deals_by_wins = np.zeros(seats + 1, np.int64)
        self.wins_by_seat = np.zeros(seats, np.int64)
        self.truncated = 0
        self.lengths: Counter[int] = Counter()

    def add(self, outcomes: Outcomes) -> None:
        won = outcomes.won
        self.deals_by_wins += np.bincount(won.sum(axis=1), minlength=len(self.deals_by_wins))
        self.wins_by_seat += won.sum(axis=0)
        self.truncated += int((outcomes.winners == NOBODY).sum())
        self.lengths.update(outcomes.lengths.ravel().tolist())
