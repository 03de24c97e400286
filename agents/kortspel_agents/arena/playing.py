"""Plays matches on workers, and keeps what was finished if they are cut short."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice

from kortspel_agents.arena.match import Match, Outcomes, play_deals
from kortspel_agents.arena.results import Report
from kortspel_agents.arena.workers import open_workers

# Called with the games played and the games in all.
Progress = Callable[[int, int], None]

_BATCHES_PER_WORKER = 4


def play_matches(
    matches: Sequence[Match],
    workers: int,
    scheduler: str | None,
    progress: Progress | None,
    losses_wanted: Callable[[int], int] = lambda match: 0,
) -> Iterator[tuple[int, range, Outcomes]]:
    """For each batch: its match's index, its deals, and how they went.

    A match's batches come in order, so those so far are always a shorter match. A slow match
    does not hold back another's.
    """
    to_send = ((index, deals) for index, match in enumerate(matches) for deals in match.batches())
    under_way: deque[tuple[int, range, Future[Outcomes]]] = deque()
    played, total = 0, sum(match.games for match in matches)
    with open_workers(workers, scheduler) as pool:
        at_once = 1 if pool.is_here else _BATCHES_PER_WORKER * pool.count
        while True:
            for index, deals in islice(to_send, at_once - len(under_way)):
                task = partial(play_deals, matches[index], deals, losses_wanted(index))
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


@contextmanager
def keeping_results(report_so_far: Callable[[], Report]) -> Iterator[None]:
    """Whatever stops the play carries the results so far, or None, as its `partial_report`."""
    try:
        yield
    except BaseException as stop:
        report = replace(report_so_far(), interrupted=True)
        stop.partial_report = report if report.results else None  # type: ignore[attr-defined]
        raise
