"""Plays matches on workers."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from kortspel_agents.arena.match import Match, Outcomes, play_deals
from kortspel_agents.arena.workers import open_workers

# Called with the games played and the games in all.
Progress = Callable[[int, int], None]


def play_matches(
    matches: Sequence[Match],
    workers: int,
    scheduler: str | None,
    progress: Progress | None,
    losses_wanted: Callable[[int], int] = lambda match: 0,
) -> Iterator[tuple[int, range, Outcomes]]:
    """For each batch in turn: its match's index, its deals, and how they went."""
    sent: deque[tuple[int, range]] = deque()

    def tasks() -> Iterator[Callable[[], Any]]:
        for index, match in enumerate(matches):
            for deals in match.parts():
                sent.append((index, deals))
                yield partial(play_deals, match, deals, losses_wanted(index))

    played, total = 0, sum(match.games for match in matches)
    with open_workers(workers, scheduler) as pool:
        for outcomes in pool.in_order(tasks()):
            yield *sent.popleft(), outcomes
            played += outcomes.winners.size
            if progress:
                progress(min(played, total), total)
