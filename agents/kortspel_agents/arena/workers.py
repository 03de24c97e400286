"""Runs tasks here, on local processes or on a Dask cluster, behind one interface."""

import os
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, cast

import cloudpickle
from threadpoolctl import ThreadpoolController

from kortspel import __version__
from kortspel.errors import KortspelError, whole_number
from kortspel.user_code import describe

MAX_WORKERS = 1024
_CONNECT_SECONDS, _FIRST_WORKER_SECONDS = 5, 30


@cache
def _thread_pools() -> Any:
    return ThreadpoolController().select(user_api="blas")


def single_threaded() -> AbstractContextManager[Any]:
    """Our matrices are so small that BLAS threads only get in each other's way."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1)
    return limit


class Workers:
    def __init__(self, executor: Any = None, count: int = 1, name: str = "") -> None:
        self.count = count
        self.is_here = executor is None
        self._executor = executor
        self._name = name

    def submit(self, task: Callable[[], Any]) -> "Future[Any]":
        if self.is_here:
            done: Future[Any] = Future()
            done.set_result(task())
            return done
        try:
            packed = cloudpickle.dumps(task)
        except Exception as error:
            raise KortspelError(
                f"An agent cannot be sent to a worker: {describe(error)}"
            ) from error
        with self._explaining():
            return cast("Future[Any]", self._executor.submit(_unpack_and_run, packed, __version__))

    def result(self, future: "Future[Any]") -> Any:
        with self._explaining():
            return future.result()

    def in_order(self, tasks: Iterable[Callable[[], Any]]) -> Iterator[Any]:
        """The tasks' results. Only a few are under way at once, however many there are."""
        ahead = 0 if self.is_here else 4 * self.count
        under_way: deque[Future[Any]] = deque()
        for task in tasks:
            under_way.append(self.submit(task))
            if len(under_way) > ahead:
                yield self.result(under_way.popleft())
        while under_way:
            yield self.result(under_way.popleft())

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except KortspelError:
            raise
        except (Exception, CancelledError) as error:
            raise KortspelError(f"{self._name} failed with {describe(error)}") from error


def _unpack_and_run(packed: bytes, version: str) -> Any:
    """`packed` comes from our own `submit`, never from a file."""
    if version != __version__:
        raise KortspelError(f"A worker has Kortspel {__version__}, but this machine has {version}.")
    try:
        task = pickle.loads(packed)
    except ImportError as error:
        raise KortspelError(
            f"A worker lacks your agent's code: {error}. Install it there."
        ) from error
    return task()


@contextmanager
def open_workers(workers: int = 1, scheduler: str | None = None) -> Iterator[Workers]:
    """`workers` local processes (0 for one per core), or those of a Dask scheduler."""
    workers = whole_number("workers", workers, 0, MAX_WORKERS)
    if scheduler is not None:
        if workers != 1:
            raise KortspelError("Give workers or a scheduler, not both.")
        with _connect(scheduler) as client:
            count = sum(client.nthreads().values())
            yield Workers(client.get_executor(pure=False), count, f"The cluster at {scheduler}")
    elif workers == 1:
        yield Workers()
    else:
        import loky  # unlike multiprocessing, it needs no `if __name__ == "__main__"`

        count = workers or loky.cpu_count()
        executor = loky.ProcessPoolExecutor(count, initializer=_follow, initargs=(os.getpid(),))
        try:
            yield Workers(executor, count, "A worker process")
        finally:
            executor.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    import signal
    import threading
    import time

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _connect(scheduler: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise KortspelError('A scheduler needs Dask: install the "cluster" extra.') from None
    if not isinstance(scheduler, str) or ":" not in scheduler:
        raise KortspelError(f"The scheduler {scheduler!r} is not an address like tcp://HOST:8786.")
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        raise KortspelError(f"Cannot reach the scheduler at {scheduler}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise KortspelError(f"The scheduler at {scheduler} has no workers.") from None
        yield client
