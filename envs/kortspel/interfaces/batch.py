"""Many tables in one compiled call."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from kortspel.engine.actions import actions_array, not_allowed, refusal
from kortspel.engine.kernels import kernels_for
from kortspel.engine.state import NOBODY
from kortspel.engine.tables import MAX_TABLES, Rows, Tables, check_observation_memory
from kortspel.errors import KortspelError, whole_number
from kortspel.interfaces.settings import Settings, not_reset

MAX_THREADS = 256


@dataclass(frozen=True)
class Step:
    """A row per table. No array is ever reused.

    A finished table is dealt again at once: the first three fields are of its new game, and the
    rest of the one that ended.
    """

    observation: NDArray[np.float32]
    action_mask: NDArray[np.int8]
    seat: NDArray[np.int64]  # the seat to act, whose observation and mask these are
    rewards: NDArray[np.float32]  # a column per seat
    out: NDArray[np.bool_]  # a column per seat
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    winner: NDArray[np.int64]  # -1 for none
    final_observation: NDArray[np.float32]  # by table and seat; zeros unless truncated


@cache
def _thread_pool(threads: int, process_id: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(threads, "kortspel")


class Batch:
    """Table 0 plays the same games as the AEC env does from the same seed."""

    def __init__(self, settings: Settings, num_tables: int, threads: int) -> None:
        if settings.render_mode:
            raise KortspelError("A batch is not rendered: leave render_mode out.")
        game, encoder = settings.game, settings.encoder
        self.num_tables = whole_number("num_tables", num_tables, 1, MAX_TABLES)
        self.num_players = settings.setup.num_players
        self.observation_space = encoder.space
        self.action_space: spaces.Discrete[np.int64] = spaces.Discrete(game.num_actions)
        self.observation_layout = dict(encoder.layout)
        check_observation_memory("num_tables", self.num_tables, encoder.space.shape[0])

        self._helpers = whole_number("threads", threads, 1, MAX_THREADS) - 1
        self._settings = settings
        self._tables = Tables(settings.setups, self.num_tables)
        self._legal = np.zeros(self.num_tables, np.int64)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Step:
        """Deal every table. `options` may set up one position on all of them."""
        self._tables.reset(seed, options)
        step = self._blank_step()
        for nothing_yet in (step.out, step.terminated, step.truncated):
            nothing_yet[:] = 0
        step.winner[:] = NOBODY
        self._observe(self._tables.all_rows, step)
        return step

    def step(self, actions: Any) -> Step:
        """Play one action at each table. If any is illegal, no table moves."""
        tables = self._tables
        if not tables.seeded:
            raise not_reset()
        numbers = actions_array(actions, self.num_tables)
        for row in not_allowed(numbers, self._legal)[:1]:
            view = tables.view(row, tables.public("to_act")[row])
            raise KortspelError(refusal(np.asarray(actions)[row], view, row))

        step = self._blank_step()
        encoder = self._settings.encoder
        step_many = kernels_for(tables.game, encoder._built_in).step_many
        arguments = (
            *(np.zeros(1, np.int64), np.zeros(1, np.int64)),  # the threads' shared counters
            *(tables.states, self._legal, numbers, self._settings.shaped),
            *(step.observation, step.action_mask, step.seat, step.rewards),
            *(step.out, step.terminated, step.truncated, step.winner),
        )
        helping = [
            _thread_pool(self._helpers, os.getpid()).submit(step_many, *arguments)
            for _ in range(self._helpers)
        ]
        if not step_many(*arguments):
            for helper in helping:
                helper.result()

        if step.truncated.any():
            step = self._deal_truncated(step)
        if not encoder._built_in:
            self._observe(tables.all_rows, step)
        return step

    def state(self) -> NDArray[np.float32]:
        """Each table's whole game, hidden cards included, for a centralised critic."""
        if not self._tables.seeded:
            raise not_reset()
        return self._tables.whole_states()

    def _blank_step(self) -> Step:
        tables, seats, size = self.num_tables, self.num_players, self.observation_space.shape[0]
        return Step(
            observation=np.empty((tables, size), np.float32),
            action_mask=np.empty((tables, self._tables.game.num_actions), np.int8),
            seat=np.empty(tables, np.int64),
            rewards=np.zeros((tables, seats), np.float32),
            out=np.empty((tables, seats), np.bool_),
            terminated=np.empty(tables, np.bool_),
            truncated=np.empty(tables, np.bool_),
            winner=np.empty(tables, np.int64),
            final_observation=_no_observations(tables, seats, size),
        )

    def _observe(self, rows: Rows, step: Step) -> None:
        step.seat[rows] = self._tables.public("to_act")[rows]
        views = self._tables.look(rows, step.seat[rows])
        self._legal[rows] = views.legal
        step.action_mask[rows] = views.masks()
        step.observation[rows] = self._settings.encoder._encode(views)

    def _deal_truncated(self, step: Step) -> Step:
        rows = np.flatnonzero(step.truncated)
        final = np.zeros(step.final_observation.shape, np.float32)
        for seat in range(self.num_players):
            views = self._tables.look(rows, np.full(len(rows), seat))
            final[rows, seat] = self._settings.encoder._encode(views)
        self._tables.deal(rows)
        self._observe(rows, step)
        return replace(step, final_observation=final)


@cache
def _no_observations(*shape: int) -> NDArray[np.float32]:
    """Read-only zeros that take no memory."""
    return np.broadcast_to(np.float32(0), shape)
