"""One agent against one line-up: its deals, how workers play them, and their tally."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from kortspel import Record
from kortspel.engine import chance
from kortspel.engine.game import Setup
from kortspel.engine.state import NOBODY
from kortspel.engine.tables import Tables
from kortspel_agents.agent import AgentCore
from kortspel_agents.arena.workers import open_workers, single_threaded
from kortspel_agents.lineup import Lineup


@dataclass(frozen=True)
class Pairing:
    setup: Setup
    agent: AgentCore
    opponents: tuple[AgentCore, ...]  # one for each other seat, in the order of play
    seed: int
    games: int
    series: int = 0  # its number within the command, which keeps its fresh deals from any other's
    always_fresh: bool = False

    def __post_init__(self) -> None:
        for agent in self.agents:
            agent.check_setup(self.setup)

    @property
    def agents(self) -> list[AgentCore]:
        """The agent, and then each opponent once, however many seats it fills."""
        return [self.agent, *dict.fromkeys(self.opponents)]

    @property
    def fresh_deals(self) -> bool:
        """Whether every game has a deal of its own. A "deal" is then one game from each seat.

        A user's code could remember a deal, and so know the other hands when it comes again.
        """
        return self.always_fresh or any(agent.is_users_code for agent in self.agents)

    def seating(self) -> NDArray[np.int64]:
        """A row for each seat of the agent's, which gives every seat's index in `agents`."""
        agents = self.agents
        around = [0, *(agents.index(opponent, 1) for opponent in self.opponents)]
        return np.array([np.roll(around, seat) for seat in range(len(around))])

    def seeds(self, deals: range) -> NDArray[np.int64]:
        """The seed of each game, by deal and then by the agent's seat."""
        seats, numbers = self.setup.num_players, np.arange(deals.start, deals.stop)
        if not self.fresh_deals:
            return chance.derive(self.seed, chance.DEAL, numbers).repeat(seats)
        series = chance.derive(self.seed, chance.FRESH_DEALS, self.series)
        return chance.derive(
            series, chance.DEAL, np.arange(deals.start * seats, deals.stop * seats)
        )

    def batches(self) -> Iterator[range]:
        """The deals in batches, which are the same however many workers share them."""
        seats = self.setup.num_players
        deals = -(-self.games // seats)
        size = min(agent.tables_at_once for agent in self.agents) // seats
        return (range(first, min(first + size, deals)) for first in range(0, deals, size))


@dataclass(frozen=True)
class Outcomes:
    """The winners and lengths of some games, by deal and by the agent's seat."""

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
        """The same games between two players, as the opponent saw them."""
        return Outcomes(self.winners[:, ::-1], self.lengths[:, ::-1])


def play_deals(pairing: Pairing, deals: range, keep_losses: int = 0) -> Outcomes:
    seats = pairing.setup.num_players
    seeds = pairing.seeds(deals)
    tables = Tables([pairing.setup], len(deals) * seats)
    tables.seed_each(seeds)
    tables.deal(tables.all_rows)
    lineup = Lineup(tables, pairing.agents, logging=keep_losses > 0)
    lineup.seated[:, :seats] = np.tile(pairing.seating(), (len(deals), 1))
    with single_threaded():
        lineup.play(tables.all_rows)

    winners, lengths = (
        tables.public("winner").astype(np.int8),
        tables.public("moves").astype(np.int64),
    )
    outcomes = Outcomes(winners.reshape(-1, seats), lengths.reshape(-1, seats))
    if keep_losses:
        rows = np.flatnonzero(outcomes.lost)[:keep_losses]
        for row, actions in zip(rows, lineup.logged_actions(rows), strict=True):
            players = tuple(lineup.agents[agent].name for agent in lineup.seated[row, :seats])
            outcomes.lost_games.append(Record(pairing.setup, int(seeds[row]), actions, players))
    return outcomes


@dataclass(frozen=True)
class Tally:
    """A pairing's outcomes, summed so that memory does not grow with the games.

    It is never changed in place, so an interrupt cannot leave a batch half counted.
    """

    deals_by_wins: NDArray[np.int64]  # how many deals the agent won from 0, 1, 2... seats
    wins_by_seat: NDArray[np.int64]
    truncated: int
    lengths: Counter[int]

    @classmethod
    def empty(cls, seats: int) -> "Tally":
        return cls(np.zeros(seats + 1, np.int64), np.zeros(seats, np.int64), 0, Counter())

    @property
    def deals(self) -> int:
        return int(self.deals_by_wins.sum())

    def plus(self, outcomes: Outcomes) -> "Tally":
        won = outcomes.won
        return Tally(
            self.deals_by_wins + np.bincount(won.sum(axis=1), minlength=len(self.deals_by_wins)),
            self.wins_by_seat + won.sum(axis=0),
            self.truncated + int((outcomes.winners == NOBODY).sum()),
            self.lengths + Counter(outcomes.lengths.ravel().tolist()),
        )


# Called with the games played and the games in all.
GamesCallback = Callable[[int, int], None]

_BATCHES_PER_WORKER = 4


def play_pairings(
    pairings: Sequence[Pairing],
    workers: int,
    scheduler: str | None,
    progress: GamesCallback | None,
    losses_wanted: Callable[[int], int] = lambda pairing: 0,
) -> Iterator[tuple[int, range, Outcomes]]:
    """Yields each batch's pairing by its index, its deals, and how they went.

    A pairing's batches come in order, so those so far are always a shorter pairing. A slow pairing
    does not hold back another's.
    """
    to_send = (
        (index, deals) for index, pairing in enumerate(pairings) for deals in pairing.batches()
    )
    under_way: deque[tuple[int, range, Future[Outcomes]]] = deque()
    played, total = 0, sum(pairing.games for pairing in pairings)
    with open_workers(workers, scheduler) as pool:
        at_once = 1 if pool.is_here else _BATCHES_PER_WORKER * pool.count
        while True:
            for index, deals in islice(to_send, at_once - len(under_way)):
                task = partial(play_deals, pairings[index], deals, losses_wanted(index))
                under_way.append((index, deals, pool.submit(task)))
            if not under_way:
                return
            earliest = {index: future for index, _, future in reversed(under_way)}
            done = pool.wait_for_any(earliest.values())
            for index, deals, future in [batch for batch in under_way if batch[2] in done]:
                under_way.remove((index, deals, future))
                outcomes = pool.result(future)
                yield index, deals, outcomes
                played += outcomes.winners.size
                if progress:
                    progress(min(played, total), total)
