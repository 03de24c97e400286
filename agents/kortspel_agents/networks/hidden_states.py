"""The array that a recurrent agent carries from one decision to the next."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kortspel.engine.state import NOT_YET
from kortspel.engine.views import ViewBatch


class HiddenStates:
    """Each table's and seat's last decision, and the state before and after it.

    A decision that is asked about twice, as by `probabilities` and then `act`, counts once.
    """

    def __init__(self, initial: NDArray[np.generic]) -> None:
        self._initial = initial
        state = (initial.dtype, initial.shape)
        fields = [("game", np.int64), ("move", np.int64), ("before", *state), ("after", *state)]
        self._last: NDArray[np.void] = np.zeros((0, 0), fields)

    def before(self, views: ViewBatch) -> NDArray[np.generic]:
        seats = views.seats
        self._make_room(int(views.tables.max()) + 1, int(seats.max()) + 1)
        last = self._last[views.tables, seats]
        states: NDArray[np.generic] = last["after"].copy()
        again = last["move"] == views.records["moves"]
        states[again] = last["before"][again]
        first = views.records["last_decision"][np.arange(len(views)), seats] == NOT_YET
        states[first | (last["game"] != views.games)] = self._initial
        return states

    def keep(self, views: ViewBatch, before: ArrayLike, after: ArrayLike) -> None:
        places = views.tables, views.seats
        self._last["game"][places], self._last["move"][places] = views.games, views.records["moves"]
        self._last["before"][places], self._last["after"][places] = before, after

    def _make_room(self, tables: int, seats: int) -> None:
        old = self._last
        if tables > old.shape[0] or seats > old.shape[1]:
            self._last = np.zeros(np.maximum(old.shape, (tables, seats)), old.dtype)
            self._last["game"] = -1
            self._last[: old.shape[0], : old.shape[1]] = old
