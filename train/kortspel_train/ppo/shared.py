"""One run on several processes. Each plays its share of the tables, and all take the same steps.

They average the gradients of every minibatch, so their networks and optimisers stay alike. The
first is the caller's own process, which alone evaluates and saves.
"""

import os
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from unittest.mock import patch

import torch
import torch.distributed as dist
from stable_baselines3.common.logger import Logger
from torch import Tensor, nn

from kortspel.errors import KortspelError
from kortspel_agents.arena.workers import local_processes
from kortspel_agents.stored.checkpoint import Checkpoint
from kortspel_train.config.resolving import ResolvedConfig
from kortspel_train.ppo.generators import Generators
from kortspel_train.ppo.league import PastSelf
from kortspel_train.ppo.learner import Learner
from kortspel_train.ppo.loss import Alone
from kortspel_train.ppo.state import LearnerState

_LONGEST_WAIT = timedelta(days=7)  # the others wait through the first one's evaluations


class _LostWorkerError(KortspelError):
    pass


class _Team(Alone):
    def __init__(self, size: int) -> None:
        self.size = size

    def total(self, numbers: Tensor) -> Tensor:
        try:
            dist.all_reduce(numbers)
        except RuntimeError as error:
            raise _LostWorkerError("A worker process has ended.") from error
        return numbers

    def average_gradients(self, parameters: list[nn.Parameter]) -> None:
        """In one message. A user's parameter may have a gradient in only some of the processes."""
        own = [torch.zeros_like(each) if each.grad is None else each.grad for each in parameters]
        have = torch.tensor([each.grad is not None for each in parameters], dtype=own[0].dtype)
        mean = self.total(torch.cat([*(each.reshape(-1) for each in own), have])) / self.size
        *gradients, have = mean.split([*(each.numel() for each in own), len(own)])
        for parameter, gradient, any_has in zip(parameters, gradients, have.tolist(), strict=True):
            parameter.grad = gradient.view_as(parameter) if any_has else None


def _one_share(resolved: ResolvedConfig) -> ResolvedConfig:
    """Each takes whole minibatches. Smaller ones would spend most of their time on overhead."""
    config = resolved.config
    share = config.model_copy(update={"num_envs": config.num_envs // config.workers})
    return replace(resolved, config=share)


@contextmanager
def _polite_threads() -> Iterator[None]:
    """Threads that start meanwhile never push ours off its core. Gloo's would, and then spin."""
    if sys.platform != "linux" or os.sched_getscheduler(0) != os.SCHED_OTHER:
        yield
        return
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    try:
        yield
    finally:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


@contextmanager
def _connected(meeting: Path, rank: int, size: int) -> Iterator[None]:
    """They meet through a file, and talk on the loopback interface alone."""
    names = [name for _, name in socket.if_nameindex() if name in ("lo", "lo0")]
    if not names or dist.is_initialized():
        raise KortspelError(
            "workers needs Linux or macOS, and a process that does not use torch.distributed "
            "already. Set workers = 1."
        )
    with patch.dict(os.environ, GLOO_SOCKET_IFNAME=names[0]), _polite_threads():
        dist.init_process_group("gloo", (meeting / "store").as_uri(), _LONGEST_WAIT, size, rank)
    try:
        yield
    finally:
        dist.destroy_process_group()


def _work(resolved: ResolvedConfig, state: LearnerState, rank: int, meeting: Path) -> None:
    size = resolved.config.workers
    with Generators(torch.device("cpu"), resolved.config.threads):
        learner = Learner(resolved, Logger(None, []), state, rank)
        team = learner.model.team = _Team(size)
        (meeting / f"ready-{rank}").touch()
        with _connected(meeting, rank, size):
            while True:
                progress, admits = team.total(torch.zeros(2, dtype=torch.float64)).tolist()
                if admits:
                    learner.admit(learner.checkpoint(), PastSelf(learner.steps))
                learner.update(progress)


class SharedLearner(Learner):
    def __init__(
        self, resolved: ResolvedConfig, logger: Logger, saved: LearnerState | None
    ) -> None:
        self._has_admitted = False
        super().__init__(_one_share(resolved), logger, saved)
        self.model.team = _Team(resolved.config.workers)

    @contextmanager
    def running(self) -> Iterator[None]:
        """The workers start now, and are waited for at the first update."""
        others, state = range(1, self.model.team.size), self.state()
        self._has_admitted = self._is_connected = False
        with ExitStack() as self._stack:
            self._meeting = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
            self._pool = self._stack.enter_context(local_processes(len(others)))
            tasks = (partial(_work, self._resolved, state, rank, self._meeting) for rank in others)
            self._workers: list[Future[None]] = list(map(self._pool.submit, tasks))
            yield

    def update(self, progress: float) -> None:
        try:
            if not self._is_connected:
                self._connect()
            self.model.team.total(torch.tensor([progress, self._has_admitted], dtype=torch.float64))
            self._has_admitted = False
            super().update(progress)
        except _LostWorkerError as lost:
            raise self._why() from lost

    def admit(self, snapshot: Checkpoint, record: PastSelf) -> None:
        self._has_admitted = True
        super().admit(snapshot, record)

    def _connect(self) -> None:
        while len(list(self._meeting.glob("ready-*"))) < len(self._workers):
            if any(worker.done() for worker in self._workers):
                raise _LostWorkerError
            time.sleep(0.02)
        self._stack.enter_context(_connected(self._meeting, 0, self.model.team.size))
        self._is_connected = True

    def _why(self) -> Exception:
        """A worker's own error says more than its silence."""
        errors = [worker.exception() for worker in wait(self._workers, timeout=5).done]
        own = (e for e in errors if isinstance(e, KortspelError | ArithmeticError))
        return next(
            (error for error in own if not isinstance(error, _LostWorkerError)), None
        ) or KortspelError(
            "A worker process ended in mid-run: it was killed, or ran out of memory. To carry on "
            "from the last save, resume the run."
        )
