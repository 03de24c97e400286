"""Runs tasks here, on local processes or on a Dask cluster, behind one interface."""

import asyncio
import multiprocessing
import os
import pickle
import signal
import threading
import time
import warnings
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager
from functools import cache
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import cloudpickle
from threadpoolctl import ThreadpoolController

from kortspel import __version__
from kortspel.errors import KortspelError, quoted, whole_number
from kortspel.user_code import describe

MAX_WORKERS = 1024
_CONNECT_SECONDS, _FIRST_WORKER_SECONDS, _CHECK_SECONDS = 5, 30, 1

Answer = TypeVar("Answer")


@cache
def _blas_libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded() -> Iterator[None]:
    """Our matrices are so small that BLAS threads only get in each other's way."""
    with _blas_libraries().limit(limits=1):
        yield


class Workers:
    """Runs tasks. Without `send`, a task runs in this process as soon as it is submitted."""

    def __init__(
        self,
        send: Callable[..., Future[Any]] | None = None,
        count: int = 1,
        name: str = "",
        any_left: Callable[[], bool] = lambda: True,
    ) -> None:
        self.count = count
        self.is_here = send is None
        self._send = send
        self._name = name
        self._any_left = any_left

    def submit(self, task: Callable[[], Answer]) -> Future[Answer]:
        if self._send is None:
            done: Future[Answer] = Future()
            done.set_result(task())
            return done
        try:
            packed = cloudpickle.dumps(task)
        except Exception as error:
            raise KortspelError(
                f"An agent cannot be sent to a worker: {describe(error)}"
            ) from error
        with self._explaining():
            return self._send(_unpack_and_run, packed, __version__)

    def wait_for_any(self, futures: Collection[Future[Answer]]) -> set[Future[Answer]]:
        """Waits for a future, and gives all that are done. Warns if a cluster loses its workers."""
        had_workers = True
        while not (done := wait(futures, _CHECK_SECONDS, FIRST_COMPLETED).done):
            with self._explaining():
                has_workers = self._any_left()
            if had_workers and not has_workers:
                # With the time in it, Python does not take a second warning for a repeat.
                warnings.warn(
                    f"{self._name} has had no workers since {time.strftime('%X')}. The work "
                    "carries on when one joins. Ctrl-C stops it and keeps what is finished.",
                    stacklevel=2,
                )
            had_workers = has_workers
        return done

    def result(self, future: Future[Answer]) -> Answer:
        with self._explaining():
            return future.result()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except KortspelError:
            raise
        except (CancelledError, asyncio.CancelledError) as error:
            raise KortspelError(f"{self._name} has shut down, or cancelled the work.") from error
        except Exception as error:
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


def useful_workers(agents: object, tasks: int) -> int:
    """How many cores the tasks would keep busy, or 1 if the agents cannot be sent."""
    import loky

    try:
        cloudpickle.dumps(agents)
    except Exception:  # a user's object can raise anything
        return 1
    return max(min(tasks, int(loky.cpu_count())), 1)


@contextmanager
def open_workers(workers: int = 1, scheduler: str | None = None) -> Iterator[Workers]:
    """`workers` local processes (0 for one per core), or those of a Dask scheduler."""
    workers = whole_number("workers", workers, 0, MAX_WORKERS)
    if scheduler is not None and workers != 1:
        raise KortspelError("Give workers or a scheduler, not both.")
    if scheduler is None and workers == 1:
        yield Workers()
    else:
        with local_processes(workers) if scheduler is None else _cluster(scheduler) as pool:
            yield pool


@contextmanager
def local_processes(workers: int) -> Iterator[Workers]:
    import loky  # unlike multiprocessing, it needs no `if __name__ == "__main__"`

    count = workers or loky.cpu_count()
    workers_end, our_end = multiprocessing.Pipe(duplex=False)
    with workers_end, our_end:
        executor = loky.ProcessPoolExecutor(count, initializer=_follow, initargs=(workers_end,))
        try:
            yield Workers(executor.submit, count, "A worker process")
        finally:
            executor.shutdown(kill_workers=True)


def _follow(parent: Connection) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it has ended already."""

    def watch() -> None:
        try:
            parent.recv_bytes()  # nothing is ever sent: this waits for the pipe to close
        except (EOFError, OSError):
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(scheduler: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError:
        raise KortspelError('A scheduler needs Dask: install the "cluster" extra.') from None
    if not isinstance(scheduler, str) or ":" not in scheduler:
        raise KortspelError(f"The scheduler {scheduler!r} is not an address like tcp://HOST:8786.")
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        raise KortspelError(
            f"Cannot reach the scheduler at {scheduler}: {quoted(error)}"
        ) from error

    # Dask's own executor fails a task whose worker leaves just as its result arrives.
    def send(*call: Any) -> Future[Any]:
        remote = client.submit(*call, pure=False)

        async def result() -> Any:
            return await remote

        loop = client.loop.asyncio_loop  # type: ignore[union-attr]
        return asyncio.run_coroutine_threadsafe(result(), loop)

    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise KortspelError(f"The scheduler at {scheduler} has no workers.") from None
        yield Workers(
            send,
            max(1, sum(client.nthreads().values())),
            f"The cluster at {scheduler}",
            any_left=lambda: bool(client.nthreads()),
        )
