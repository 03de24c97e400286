"""What passes between a run and its caller while it trains: its progress, and Ctrl-C."""

import _thread
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from kortspel_agents.stored.runs import Score


@dataclass(frozen=True)
class Progress:
    """Where a run stands.

    Attributes:
        fraction: How much of `steps` or `minutes` is spent, from 0 to 1.
        steps: The learner's steps so far.
        seconds: The time trained so far, including the time before any interruption.
        scores: The results of the latest evaluation.
        metrics: The latest logged numbers, by TensorBoard's names, such as "train/loss".
    """

    fraction: float
    steps: int
    seconds: float
    scores: tuple[Score, ...]
    metrics: dict[str, float]


ProgressCallback = Callable[[Progress], object]


GRACE_SECONDS = 0.5

Outcome = TypeVar("Outcome")


class Interrupts:
    """The first signal is only noted, so that a short piece of work can end.

    A second signal gives that work up. We send it ourselves when the grace is over.
    """

    def __init__(self) -> None:
        self.asked = False
        self._may_raise = False
        self._over = threading.Event()
        self._reminder = threading.Thread(target=self._remind, daemon=True)

    def attempt(self, work: Callable[[], Outcome]) -> Outcome:
        """Do work that can be given up at any point, by a KeyboardInterrupt."""
        with self._raising(True):
            return work()

    def shielded(self, work: Callable[[], Outcome]) -> Outcome:
        """Inside an attempt, do work that must not be given up."""
        with self._raising(False):
            return work()

    @contextmanager
    def _raising(self, allowed: bool) -> Iterator[None]:
        before = self._may_raise
        try:
            self._may_raise = allowed
            yield
        finally:
            self._may_raise = before

    def raise_if_asked(self) -> None:
        if self.asked:
            raise KeyboardInterrupt

    @contextmanager
    def listening(self) -> Iterator[None]:
        in_main_thread = threading.current_thread() is threading.main_thread()
        signals = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
        before = {number: signal.signal(number, self._handle) for number in signals}
        try:
            yield
        finally:
            self._over.set()
            if self._reminder.is_alive():
                self._reminder.join()
            for number, handler in before.items():
                signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def _handle(self, *_: object) -> None:
        if not self.asked:
            self.asked = True
            self._reminder.start()
        elif self._may_raise:
            raise KeyboardInterrupt

    def _remind(self) -> None:
        # Again and again, since a finaliser or a compiler's callback swallows what is raised in it.
        while not self._over.wait(GRACE_SECONDS):
            _thread.interrupt_main()
