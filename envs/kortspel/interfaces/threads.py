"""Threads that help with a batch's step.

They take their work from a queue that is written in C. An executor's Python locks can be left
held by a KeyboardInterrupt, and the next step would then wait for ever.
"""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from queue import SimpleQueue

Job = Callable[[], object]


def share(job: Job, helpers: int) -> None:
    """Have so many threads call `job`, which the caller must call too: their errors are dropped."""
    for _ in range(helpers):
        _queue(helpers, os.getpid()).put(job)


@cache
def _queue(helpers: int, process_id: int) -> "SimpleQueue[Job]":
    """Keyed by process, because a forked child has none of its parent's threads."""
    jobs: SimpleQueue[Job] = SimpleQueue()
    for _ in range(helpers):
        threading.Thread(target=_serve, args=(jobs,), name="kortspel", daemon=True).start()
    return jobs


def _serve(jobs: "SimpleQueue[Job]") -> None:
    while True:
        with suppress(Exception):
            jobs.get()()
