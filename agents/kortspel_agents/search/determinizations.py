"""Determinizations: games built from some views alone, so that they hold no real secret.

The trainer's teacher plays true deals out in the same way.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.chance import AGENT, derive, stream_for
from kortspel.engine.compiling import kernel
from kortspel.engine.game import Game, Setup
from kortspel.engine.kernels import kernels_for
from kortspel.engine.memory import Origin
from kortspel.engine.state import NOBODY, StateRecord, ViewRecord
from kortspel.engine.steps import make_move
from kortspel.engine.structs import Array
from kortspel.engine.tables import Rows
from kortspel.engine.views import ViewBatch
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns
from kortspel_agents.networks.sampling import sample_actions

Seeds = NDArray[np.int64]
Seating = NDArray[np.intp]  # by game and seat, an index into a list of agents
FarEnough = Callable[[Any, Any], bool]  # compiled; given a game's own views, now and at the start

_NO_ACTION = -1
_ASKED_AT_ONCE = 512  # so that their views and observations stay in the processor's cache


@cache
def _move_kernel(game: Game) -> Callable[[Array[StateRecord], Array[int], Array[int]], None]:
    step = game.step

    def move(states: Array[StateRecord], rows: Array[int], actions: Array[int]) -> None:
        for i in range(len(rows)):
            make_move(step, states[rows[i]], actions[i])

    return kernel(move)


@cache
def _advance_kernel(game: Game, far_enough: FarEnough) -> Callable[..., None]:
    step = game.step

    def advance_playouts(
        states: Array[StateRecord],
        real: Array[ViewRecord],
        sources: Array[int],
        seated: Seating,
        first_moves: Array[int],
        rows: Array[int],
        actions: Array[int],
        waiting: NDArray[np.int64],
        counts: Array[int],
    ) -> None:
        """Makes the moves, and lists for each agent the games that then wait for it."""
        for i in range(len(rows)):
            row = rows[i]
            state, start = states[row], real[sources[row]]
            view = state.seen
            if actions[i] != _NO_ACTION:
                make_move(step, state, actions[i])
            if view.to_act == start.seat and first_moves[row] != _NO_ACTION:
                make_move(step, state, first_moves[row])
                first_moves[row] = _NO_ACTION
            if view.to_act != NOBODY and not far_enough(view, start):
                agent = seated[row, view.to_act]
                place = counts[agent]
                waiting[agent, 0, place], waiting[agent, 1, place] = row, view.to_act
                waiting[agent, 2, place] = stream_for(state.seed, AGENT, view.moves)
                counts[agent] += 1

    return kernel(advance_playouts)


def _taken(records: NDArray[np.void], rows: Rows) -> NDArray[np.void]:
    """Copies of some records. They go as bytes, which NumPy copies many times faster."""
    as_bytes = records.view(np.uint8).reshape(len(records), -1)
    return as_bytes.take(rows, axis=0).reshape(-1).view(records.dtype)


class Determinizations:
    def __init__(self, real: ViewBatch, sources: Rows, states: NDArray[np.void]) -> None:
        self.real, self.sources, self.states = real, sources, states
        self.viewers = real.seats[sources]
        self._kernels = kernels_for(real.game, None)
        self._origin = Origin()

    @classmethod
    def from_views(cls, real: ViewBatch, sources: Rows) -> Self:
        """A game for each of these views. Their secrets are yet to be dealt."""
        needed, places = np.unique(sources, return_inverse=True)
        states = np.zeros(len(needed), real.game.state.dtype)
        whole = f"V{real.records.itemsize}"
        states["seen"].view(whole)[:] = real.records.view(whole)[needed]
        return cls(real, sources, _taken(states, places))

    @classmethod
    def of_states(cls, states: NDArray[np.void], setups: Sequence[Setup], setup_of: Rows) -> Self:
        """True deals, with the seats to act as their viewers. Only training may use these."""
        each, game = np.arange(len(states)), setups[0].game
        records, legal = np.empty(len(each), game.view_dtype), np.empty(len(each), np.int64)
        seats = states["seen"]["to_act"].astype(np.intp)
        kernels_for(game, None).copy_views(states, each, seats, records, legal)
        real = ViewBatch(records, legal, tuple(setups), setup_of, Origin(), each, each)
        return cls(real, each, states)

    def deal(self, seeds: Seeds) -> None:
        self.states["next_seed"] = seeds
        self._kernels.resample(self.states)

    def take(self, rows: Rows) -> Self:
        """Copies, which will meet the same chance."""
        return type(self)(self.real, self.sources[rows], _taken(self.states, rows))

    def __len__(self) -> int:
        return len(self.states)

    def public(self, field: str) -> NDArray[np.integer]:
        return np.asarray(self.states["seen"][field])

    def views(self, rows: Rows, seats: Rows) -> ViewBatch:
        records, legal = np.empty(len(rows), self.real.records.dtype), np.empty(len(rows), np.int64)
        self._kernels.copy_views(self.states, rows, seats, records, legal)
        setup_of = self.real.setup_of[self.sources[rows]]
        return ViewBatch(records, legal, self.real.setups, setup_of, self._origin, rows, rows)

    def turns(self, rows: Rows) -> Turns:
        """The decisions of the seats to act."""
        rng_keys = derive(self.states["seed"][rows], AGENT, self.public("moves")[rows])
        return Turns(self.views(rows, self.public("to_act")[rows].astype(np.intp)), rng_keys)

    def move(self, rows: Rows, actions: Actions) -> None:
        _move_kernel(self.real.game)(self.states, rows, actions)

    def shares(self) -> Numbers:
        """Each viewer's part of what is played for, on the scale of the shaped reward."""
        earned = np.empty(len(self))
        self._kernels.collect(self.states, np.arange(len(self)), self.viewers, True, earned)
        return earned

    def distinct(self, rows: Rows) -> tuple[Rows, Rows] | None:
        """If some of these games look alike to every seat: the place among the rows of one game
        for each look, and each game's look."""
        return None

    def play_on(
        self,
        first_moves: Actions,
        agents: Sequence[AgentCore],
        seated: Seating,
        far_enough: FarEnough,
    ) -> int:
        """Each viewer makes its first move as given, and the seated agents make all others.

        Returns the number of moves that the viewers made.
        """
        advance = _advance_kernel(self.real.game, far_enough)
        games = self.states, self.real.records, self.sources, seated, first_moves.copy()
        waiting = np.empty((len(agents), 3, len(self)), np.int64)
        rows, actions = np.arange(len(self)), np.full(len(self), _NO_ACTION)
        own_moves = len(self)
        while True:
            counts = np.zeros(len(agents), np.int64)
            advance(*games, rows, actions, waiting, counts)
            lists = {agents[i]: waiting[i, :, :n] for i, n in enumerate(counts.tolist()) if n}
            if not lists:
                return own_moves
            rows, seats = np.concatenate([own[:2] for own in lists.values()], axis=1)
            own_moves += int(np.count_nonzero(seats == self.viewers[rows]))
            actions = np.concatenate([self._choices(agent, *own) for agent, own in lists.items()])

    def _choices(self, agent: AgentCore, rows: Rows, seats: Rows, rng_keys: Seeds) -> Actions:
        if not (looks := self.distinct(rows)):
            return np.concatenate([*map(agent.choose, self._in_slices(rows, seats, rng_keys))])
        firsts, look_of = looks
        slices = self._in_slices(rows[firsts], seats[firsts], rng_keys[firsts])
        answers = [(agent.logits(turns), turns.views.legal) for turns in slices]
        logits, legal = (
            np.concatenate(parts).take(look_of, 0) for parts in zip(*answers, strict=True)
        )
        return sample_actions(logits, legal, rng_keys)

    def _in_slices(self, rows: Rows, seats: Rows, rng_keys: Seeds) -> Iterator[Turns]:
        for first in range(0, len(rows), _ASKED_AT_ONCE):
            part = slice(first, first + _ASKED_AT_ONCE)
            yield Turns(self.views(rows[part], seats[part]), rng_keys[part])
