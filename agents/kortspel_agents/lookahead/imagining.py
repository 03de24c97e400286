"""Games that fit some views. They are built from the views alone, so they hold no real secret."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kortspel.engine import chance
from kortspel.engine.compiling import kernel
from kortspel.engine.game import Game
from kortspel.engine.kernels import kernels_for
from kortspel.engine.memory import Origin
from kortspel.engine.state import NOBODY, StateRecord
from kortspel.engine.steps import make_move
from kortspel.engine.structs import Array
from kortspel.engine.tables import Rows
from kortspel.engine.views import ViewBatch
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns

Seeds = NDArray[np.int64]
Flags = NDArray[np.bool_]


@cache
def _move_kernel(game: Game) -> Callable[[Array[StateRecord], Array[int], Array[int]], None]:
    step = game.step

    def move(states: Array[StateRecord], rows: Array[int], actions: Array[int]) -> None:
        for i in range(len(rows)):
            make_move(step, states[rows[i]], actions[i])

    return kernel(move)


def _as_bytes(records: NDArray[np.void]) -> NDArray[np.uint8]:
    """Which NumPy copies many times faster than records."""
    return records.view(np.uint8).reshape(len(records), -1)


def seeds_for(rng_keys: Seeds, purpose: int, count: int) -> Seeds:
    """So many for each decision, one decision after another."""
    return chance.derive(rng_keys[:, None], purpose, np.arange(count)).reshape(-1)


class Imagined:
    def __init__(self, real: ViewBatch, sources: Rows, states: NDArray[np.void]) -> None:
        self.real, self.sources, self.states = real, sources, states
        self.viewers = real.seats[sources]
        self._kernels = kernels_for(real.game, None)

    @classmethod
    def from_views(cls, real: ViewBatch, each: int) -> Self:
        """So many for each view. They await `deal`."""
        states = np.zeros(len(real), real.game.state.dtype)
        states["seen"] = real.records
        return cls(real, np.arange(len(real)), states).take(np.arange(len(real)).repeat(each))

    def deal(self, seeds: Seeds) -> None:
        self.states["next_seed"] = seeds
        self._kernels.resample(self.states)

    def take(self, rows: Rows) -> Self:
        """Copies, which will meet the same chance."""
        states = _as_bytes(self.states).take(rows, axis=0).reshape(-1).view(self.states.dtype)
        return type(self)(self.real, self.sources[rows], states)

    def __len__(self) -> int:
        return len(self.states)

    def public(self, field: str) -> NDArray[np.integer]:
        return np.asarray(self.states["seen"][field])

    def views(self, rows: Rows, seats: NDArray[np.integer]) -> ViewBatch:
        records, legal = np.empty(len(rows), self.real.records.dtype), np.empty(len(rows), np.int64)
        self._kernels.copy_views(self.states, rows, seats.astype(np.intp), records, legal)
        setup_of = self.real.setup_of[self.sources[rows]]
        return ViewBatch(records, legal, self.real.setups, setup_of, Origin(), rows, rows)

    def turns(self, rows: Rows) -> Turns:
        """Of the seats to act."""
        rng_keys = chance.derive(
            self.states["seed"][rows], chance.AGENT, self.public("moves")[rows]
        )
        return Turns(self.views(rows, self.public("to_act")[rows]), rng_keys)

    def move(self, rows: Rows, actions: Actions) -> None:
        _move_kernel(self.real.game)(self.states, rows, actions)

    def shares(self) -> Numbers:
        """Each viewer's part of what is played for, on the scale of the shaped reward."""
        earned = np.empty(len(self))
        self._kernels.collect(self.states, np.arange(len(self)), self.viewers, True, earned)
        return earned

    def play_on(
        self,
        first_moves: Actions,
        agents: Sequence[AgentCore],
        seated: NDArray[np.integer],
        goes_on: Callable[[Rows], Flags],
    ) -> None:
        """Each viewer makes its first move as given, and `agents[seated[row, seat]]` all others."""
        rows, has_moved = np.arange(len(self)), np.zeros(len(self), np.bool_)
        while len(rows):
            seats = self.public("to_act")[rows]
            own = seats == self.viewers[rows]
            actions, who = first_moves[rows], seated[rows, seats].astype(np.intp)
            who[own & ~has_moved[rows]] = len(agents)
            for number, agent in enumerate(agents):
                if len(asked := np.flatnonzero(who == number)):
                    actions[asked] = agent.choose(self.turns(rows[asked]))
            self.move(rows, actions)
            has_moved[rows] |= own
            rows = rows[self.public("to_act")[rows] != NOBODY]
            rows = rows[goes_on(rows)]


def as_if_to_act(views: ViewBatch) -> ViewBatch:
    """Changes the views. A network has only ever seen positions in which it was to act."""
    views.records["to_act"] = views.records["seat"]
    return views
