"""Plays a position's moves out on the same guesses at the hidden cards, and keeps every game."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.state import NOBODY
from kortspel_agents.agent import AgentCore, Flags, Numbers
from kortspel_agents.search.determinizations import Determinizations

_STANDARD_ERRORS = 2.5  # a smaller lead than this may be chance
_NO_ACTION = -1


class Line(NamedTuple):
    """One game, from a guess at the hidden cards."""

    start: NDArray[np.void]  # one state
    actions: list[int]


@dataclass(frozen=True, eq=False)
class Tried:
    """One move, with an entry for each guess. All moves of a position have the same guesses."""

    action: int
    standings: Numbers  # what the coach measures; higher is better
    starts: NDArray[np.void]
    actions: NDArray[np.int64]  # every seat's, padded

    @property
    def mean(self) -> float:
        return float(self.standings.mean())

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.asarray((self.actions != _NO_ACTION).sum(axis=1))

    def clearly_beats(self, other: "Tried", least: float) -> bool:
        leads = self.standings - other.standings
        error = leads.std(ddof=1) / len(leads) ** 0.5
        return bool(leads.mean() > max(least, _STANDARD_ERRORS * error))

    def line(self, guess: int) -> Line:
        return Line(
            self.starts[guess : guess + 1], self.actions[guess, : self.lengths[guess]].tolist()
        )


def play_out(
    guesses: Determinizations,
    moves: Sequence[int],
    agents: tuple[AgentCore, AgentCore],
    goes_on: Callable[[Determinizations], Flags],
    standing: Callable[[Determinizations], Numbers],
) -> list[Tried]:
    """The first agent makes the viewer's later moves, and the second all other seats' moves."""
    games = guesses.take(np.tile(np.arange(len(guesses)), len(moves)))
    first_moves, log = np.repeat(moves, len(guesses)), []
    while len(rows := np.flatnonzero((games.public("to_act") != NOBODY) & goes_on(games))):
        is_own = games.public("to_act")[rows] == games.viewers[rows]
        actions = np.full(len(games), _NO_ACTION)
        actions[rows[is_own]], first_moves[rows[is_own]] = first_moves[rows[is_own]], _NO_ACTION
        for agent, asked in zip(agents, (is_own, ~is_own), strict=True):
            if len(waiting := rows[asked & (actions[rows] == _NO_ACTION)]):
                actions[waiting] = agent.choose(games.turns(waiting))
        games.move(rows, actions[rows])
        log.append(actions)
    parts = (np.split(each, len(moves)) for each in (standing(games), np.stack(log, axis=1)))
    return [
        Tried(move, own, guesses.states, made)
        for move, own, made in zip(moves, *parts, strict=True)
    ]


def typical_guess(better: Tried, other: Tried, differ: bool) -> int:
    """A guess with the commonest pair of endings: of those that favour `better`, if they differ."""
    leads = better.standings - other.standings
    wanted = np.flatnonzero(leads > 0 if differ else abs(leads) == abs(leads).min())
    columns = better.standings, other.standings, better.lengths, other.lengths
    endings = [tuple(row) for row in np.column_stack(columns)[wanted].tolist()]
    return int(wanted[endings.index(Counter(endings).most_common(1)[0][0])])
