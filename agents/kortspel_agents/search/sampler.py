"""Draws by weight, spread more evenly than chance would spread them."""

import numpy as np
from numpy.typing import ArrayLike

from kortspel.engine import chance
from kortspel.engine.state import MAX_PLAYERS
from kortspel.engine.tables import Rows
from kortspel_agents.agent import Numbers
from kortspel_agents.search.determinizations import Seeds

_BITS = 32
# No two of them ever fall into step, so the seats' draws are as if independent.
_STRIDES = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53])
assert len(_STRIDES) == MAX_PLAYERS


def random_places(rng_keys: Seeds, index: ArrayLike) -> Numbers:
    """From 0 up to 1."""
    return chance.derive(rng_keys, chance.SEATING, index) / chance.DRAW_LIMIT


def even_places(rng_keys: Seeds, seat: ArrayLike, numbers: Rows) -> Numbers:
    """Each is uniform from 0 up to 1, and those of one key and seat leave no large gap."""
    return np.asarray((random_places(rng_keys, seat) + numbers * _STRIDES.take(np.array(seat))) % 1)


class Sampler:
    """One for each view and seat, among the last axis of the weights."""

    def __init__(self, log_weights: Numbers) -> None:
        _, self._seats, self._size = log_weights.shape
        edges = np.exp(log_weights - log_weights.max(axis=2, keepdims=True)).cumsum(axis=2)
        edges = (edges / edges[..., -1:] * 2**_BITS).astype(np.int64).reshape(-1, self._size)
        # End to end, so that one search serves all. Whole numbers keep each as it would be alone.
        self._edges = (edges + (np.arange(len(edges))[:, None] << _BITS)).ravel()

    def draw(self, views: Rows, seats: Rows | int, places: Numbers) -> Rows:
        which = views * self._seats + seats
        tickets = (which << _BITS) + (places * 2**_BITS).astype(np.int64)
        return np.asarray(np.searchsorted(self._edges, tickets, "right") - which * self._size)
