"""One agent against one line-up: its deals, how workers play them, and their tally."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from kortspel import Record
from kortspel.engine import chance
from kortspel.engine.game import Setup
from kortspel.engine.state import NOBODY
from kortspel.engine.tables import Tables
from kortspel.errors import whole_number
from kortspel_agents.agent import AgentCore, members_of_all
from kortspel_agents.arena.workers import open_workers, single_threaded
from kortspel_agents.lineup import Lineup

MAX_MATCH_GAMES = 1000


def checked_match_games(match_games: object) -> int:
    return whole_number("match_games", match_games, 1, MAX_MATCH_GAMES)


@dataclass(frozen=True)
class Pairing:
    """It is played in "deals". One of those is a game, or a whole match, from each seat."""

    setup: Setup
    agent: AgentCore
    opponents: tuple[AgentCore, ...]  # one for each other seat, in the order of play
    seed: int
    games: int
    series: int = 0  # its number within the command, which keeps its fresh deals from any other's
    always_fresh: bool = False
    match_games: int = 1
    number: int = field(default_factory=count().__next__)  # which no other pairing has

    def __post_init__(self) -> None:
        for agent in self.agents:
            agent.check_setup(self.setup)

    @property
    def agents(self) -> list[AgentCore]:
        """The agent, and then each opponent once, however many seats it fills."""
        return [self.agent, *dict.fromkeys(self.opponents)]

    @property
    def fresh_deals(self) -> bool:
        """Whether every game has cards of its own.

        A user's code could remember a deal, and so know the other hands when it comes again.
        """
        has_users_code = any(agent.is_users_code for agent in self.agents)
        return self.always_fresh or self.match_games > 1 or has_users_code

    def seating(self, deals: range) -> NDArray[np.int64]:
        """For each table, every seat's index among the members of `agents`."""
        agents, seats = self.agents, self.setup.num_players
        firsts = np.cumsum([0, *(len(agent.members()) for agent in agents)])
        places = [0, *(agents.index(opponent, 1) for opponent in self.opponents)]
        around = np.tile(firsts[places], (len(deals) * seats, 1))
        for place, agent in enumerate((self.agent, *self.opponents)):
            if len(chances := list(agent.members().values())) > 1:
                draws = chance.derive(self.seeds(deals)[0], chance.SEATING, place)
                around[:, place] += chance.pick(chances, draws)
        tables = np.arange(len(around))[:, None]
        return np.asarray(around[tables, (np.arange(seats) - tables) % seats])

    def seeds(self, deals: range) -> NDArray[np.int64]:
        """The seeds by game of the match, and by table: by deal and then by the agent's seat."""
        seats, length = self.setup.num_players, self.match_games
        if not self.fresh_deals:
            return chance.derive(self.seed, chance.DEAL, np.array([deals])).repeat(seats, axis=1)
        series = chance.derive(self.seed, chance.FRESH_DEALS, self.series)
        numbers = np.arange(deals.start * seats * length, deals.stop * seats * length)
        return chance.derive(series, chance.DEAL, numbers).reshape(-1, length).T

    def batches(self) -> Iterator[range]:
        """The deals in batches, which are the same however many workers share them."""
        seats = self.setup.num_players
        deals = -(-self.games // (seats * self.match_games))
        size = min(agent.tables_at_once for agent in self.agents) // seats
        return (range(first, min(first + size, deals)) for first in range(0, deals, size))


@dataclass(frozen=True)
class Outcomes:
    """The winners and lengths of some games, by deal, game of the match, and the agent's seat."""

    winners: NDArray[np.int8]
    lengths: NDArray[np.int64]
    lost_games: list[Record] = field(default_factory=list)

    @property
    def won(self) -> NDArray[np.bool_]:
        return np.asarray(self.winners == np.arange(self.winners.shape[2]))

    @property
    def lost(self) -> NDArray[np.bool_]:
        return np.asarray((self.winners != NOBODY) & ~self.won)

    def from_the_other_side(self) -> "Outcomes":
        """The same games between two players, as the opponent saw them."""
        return Outcomes(self.winners[..., ::-1], self.lengths[..., ::-1])


def play_deals(pairing: Pairing, deals: range, keep_losses: int = 0) -> Outcomes:
    """Each table plays one match."""
    seats, agents = pairing.setup.num_players, members_of_all(pairing.agents)[0]
    tables, seating = Tables([pairing.setup], len(deals) * seats), pairing.seating(deals)
    tables.origin.holds_matches = pairing.match_games > 1
    tables.origin.first_match = (pairing.number << 32) + deals.start * seats
    shape = len(deals), pairing.match_games, seats
    outcomes = Outcomes(np.empty(shape, np.int8), np.empty(shape, np.int64))
    for game, seeds in enumerate(pairing.seeds(deals)):
        tables.seed_each(seeds)
        tables.deal(tables.all_rows)
        wanted = keep_losses - len(outcomes.lost_games)
        lineup = Lineup(tables, agents, logging=wanted > 0)
        lineup.seated[:, :seats] = seating
        with single_threaded():
            lineup.play(tables.all_rows)
        outcomes.winners[:, game] = tables.public("winner").reshape(-1, seats)
        outcomes.lengths[:, game] = tables.public("moves").reshape(-1, seats)
        if wanted:
            rows = np.flatnonzero(outcomes.lost[:, game])[:wanted]
            for row, actions in zip(rows, lineup.logged_actions(rows), strict=True):
                players = tuple(agents[agent].name for agent in seating[row])
                outcomes.lost_games.append(Record(pairing.setup, int(seeds[row]), actions, players))
    return outcomes


@dataclass(frozen=True)
class Tally:
    """A pairing's outcomes, summed so that memory does not grow with the games.

    It is never changed in place, so an interrupt cannot leave a batch half counted.
    """

    deals_by_wins: NDArray[np.int64]  # in how many deals the agent won 0, 1, 2... games
    wins: NDArray[np.int64]  # by the game of the match, and the agent's seat
    wins_around: NDArray[np.int64]  # of each seat, in the order of play from the agent's
    lengths: Counter[int]

    @classmethod
    def empty(cls, seats: int, match_games: int = 1) -> "Tally":
        shapes = seats * match_games + 1, (match_games, seats), seats
        by_wins, wins, around = (np.zeros(shape, np.int64) for shape in shapes)
        return cls(by_wins, wins, around, Counter())

    @property
    def deals(self) -> int:
        return int(self.deals_by_wins.sum())

    def plus(self, outcomes: Outcomes) -> "Tally":
        won, winners, seats = outcomes.won, outcomes.winners, len(self.wins_around)
        by_wins = np.bincount(won.sum(axis=(1, 2)), minlength=len(self.deals_by_wins))
        places = (winners - np.arange(seats))[winners != NOBODY] % seats
        return Tally(
            self.deals_by_wins + by_wins,
            self.wins + won.sum(axis=0),
            self.wins_around + np.bincount(places, minlength=seats),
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
