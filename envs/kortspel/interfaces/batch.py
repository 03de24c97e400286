"""Many tables in one compiled call, on any number of threads.

The threads take their work from a queue that is written in C. An executor's Python locks can be
left held by a KeyboardInterrupt, and the next step would then wait for ever.
"""

import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from queue import SimpleQueue
from typing import Generic

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, DTypeLike, NDArray

from kortspel.engine.actions import actions_array, refusal
from kortspel.engine.kernels import accept_kernel, kernels_for
from kortspel.engine.layout import Observations, check_observation_memory
from kortspel.engine.state import NOBODY
from kortspel.engine.tables import MAX_TABLES, Rows, Tables
from kortspel.engine.views import ViewBatch, Views, ViewType
from kortspel.errors import KortspelError, whole_number
from kortspel.interfaces.config import EnvConfig, fix_options, not_reset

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


MAX_THREADS = 256
_NAP_SECONDS = 1e-4
_VIEWS_AT_ONCE = 256  # a copy of every table's view would be a third of the peak memory


@dataclass(frozen=True)
class Step:
    """A row per table. No array is ever reused.

    A finished table is dealt again at once: the first three fields are of its new game, and the
    rest of the one that ended.

    Attributes:
        observation: The observation of the seat to act.
        action_mask: The action mask of the seat to act.
        seat: The seat to act.
        rewards: What the step paid, with a column for each seat.
        out: Who is out of the game, with a column for each seat.
        terminated: Whether this step ended the game with a winner.
        truncated: Whether it ended the game without one.
        winner: The winner's seat, or -1.
        final_observation: Each seat's last observation if the game was truncated, and else zeros.
    """

    observation: Observations
    action_mask: NDArray[np.int8]
    seat: NDArray[np.int64]
    rewards: NDArray[np.float32]
    out: NDArray[np.bool_]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    winner: NDArray[np.int64]
    final_observation: Observations


def checked_size(config: EnvConfig, num_tables: object) -> int:
    size = whole_number("num_tables", num_tables, 1, MAX_TABLES)
    check_observation_memory("num_tables", size, config.encoder.space)
    return size


class Batch(Generic[ViewType]):
    """Many tables. Table 0 plays the same games as the AEC env does from the same seed.

    Attributes:
        observation_space: The observation space of one table.
        action_space: The action space of one table.
        observation_layout: The slice of each named part of an observation.
    """

    def __init__(self, config: EnvConfig, tables: Tables, num_threads: object) -> None:
        if config.render_mode:
            raise KortspelError("A batch is not rendered: leave render_mode out.")
        game, encoder = config.game, config.encoder
        fix_options(Batch, game, "threads")
        self._config, self._tables = config, tables
        self.observation_space = encoder.space
        self.action_space: spaces.Discrete[np.int64] = spaces.Discrete(game.num_actions)
        self.observation_layout = dict(encoder.layout)

        self._helpers = whole_number("threads", num_threads, 1, MAX_THREADS) - 1
        self._legal = np.zeros(len(tables), np.int64)
        self._actions = np.zeros(len(tables), np.int64)
        # A step that an interrupt may have left to the other threads, and where it writes.
        self._under_way: tuple[Callable[[], bool], Step] | None = None
        self._compiled = False
        if tables.seeded:  # all go on from one view
            self._legal[:] = self._to_act(tables.all_rows[:1]).legal

    @property
    def num_tables(self) -> int:
        """The length of every array."""
        return len(self._actions)

    @property
    def num_players(self) -> int:
        """The number of players at each table."""
        return self._config.setups[0].num_players

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> Step:
        """Deal every table.

        Args:
            seed: Gives every table its games. Without one, each goes on to its next.
            options: One position for all of them to start from.
        """
        self._finish_step()
        self._tables.reset(seed, options)
        step = self._blank_step()
        step.terminated[:] = step.truncated[:] = False
        step.winner[:] = NOBODY
        self._observe(self._tables.all_rows, step)
        return step

    def step(self, actions: ArrayLike) -> Step:
        """Play one action at each table. If any is illegal, no table moves."""
        tables = self._ready_tables()
        numbers = actions_array(actions, self.num_tables)
        if (row := accept_kernel()(numbers, self._legal, self._actions)) < self.num_tables:
            view = tables.view(row, tables.public("to_act")[row])
            raise KortspelError(refusal(np.asarray(actions)[row], view, row))

        step = self._blank_step()
        encoder = self._config.encoder
        work = partial(
            kernels_for(tables.game, encoder.built_in).step_many,
            *(np.zeros(1, np.int64), np.zeros(1, np.int64)),  # the threads' shared counters
            self._helpers + 1,
            *(tables.states, tables.games, self._legal, self._actions, self._config.shaped),
            *(step.observation, step.action_mask, step.seat, step.rewards),
            *(step.out, step.terminated, step.truncated, step.winner),
        )
        self._under_way = work, step
        if self._compiled:  # Ctrl-C could not stop a helper that compiles
            share(work, self._helpers)
        step = self._finish_step() or step
        if not encoder.built_in:
            self._observe(tables.all_rows, step)
        return step

    def views(self) -> Views[ViewType]:
        """What the seat to act knows, at each table."""
        return Views(self._to_act(self._ready_tables().all_rows))

    def state(self) -> NDArray[np.float32]:
        """Each table's whole game, hidden cards included, for a centralised critic."""
        return self._ready_tables().whole_states()

    def _ready_tables(self) -> Tables:
        if not self._tables.seeded:
            raise not_reset()
        self._finish_step()
        return self._tables

    def _finish_step(self) -> Step | None:
        """Finishes an interrupted step, so that a step is made at all tables or at none."""
        if not self._under_way:
            return None
        work, step = self._under_way
        while not work():
            time.sleep(_NAP_SECONDS)
        self._compiled = True
        if np.count_nonzero(step.truncated):
            step = self._deal_truncated(step)
        self._under_way = None
        return step

    def _to_act(self, rows: Rows) -> ViewBatch:
        return self._tables.observe(rows, self._tables.public("to_act")[rows])

    def _blank_step(self) -> Step:
        tables, seats, space = self.num_tables, self.num_players, self.observation_space
        return Step(
            observation=np.empty((tables, *space.shape), space.dtype),
            action_mask=np.empty((tables, self._tables.game.num_actions), np.int8),
            seat=np.empty(tables, np.int64),
            rewards=np.zeros((tables, seats), np.float32),
            out=np.zeros((tables, seats), np.bool_),
            terminated=np.empty(tables, np.bool_),
            truncated=np.empty(tables, np.bool_),
            winner=np.empty(tables, np.int64),
            final_observation=_no_observations((tables, seats, *space.shape), space.dtype),
        )

    def _observe(self, rows: Rows, step: Step) -> None:
        for part in np.split(rows, range(_VIEWS_AT_ONCE, len(rows), _VIEWS_AT_ONCE)):
            views = self._to_act(part)
            step.seat[part] = views.seats
            self._legal[part] = views.legal
            step.action_mask[part] = views.masks()
            step.observation[part] = self._config.encoder.encode(views)

    def _deal_truncated(self, step: Step) -> Step:
        rows = np.flatnonzero(step.truncated)
        final = np.zeros(step.final_observation.shape, step.observation.dtype)
        for seat in range(self.num_players):
            views = self._tables.observe(rows, np.full(len(rows), seat))
            final[rows, seat] = self._config.encoder.encode(views)
        # After an interrupt, some may have been dealt already.
        self._tables.deal(rows[self._tables.public("to_act")[rows] == NOBODY])
        self._observe(rows, step)
        return replace(step, final_observation=final)


@cache
def _no_observations(shape: tuple[int, ...], dtype: DTypeLike) -> Observations:
    """Read-only zeros that take no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)
