"""All chance, as a pure function of a game's seed, a purpose and a position in the stream.

Nothing is consumed, so the deals of a game do not depend on how it is played, nor on what else
shares its batch. Recorded games depend on every number here: none may change.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kortspel.engine.compiling import compiled, inlined, kernel
from kortspel.engine.structs import Array

# Purposes
FIRST_SEAT, SHUFFLE, RACE, POUNCES, AGENT, SEATING, SETUP, TABLE, NEXT_GAME, DEAL = range(10)
TRAINING, SELECTION, REPORTING, SCORING, FRESH_DEALS = range(10, 15)

# SplitMix64's constants (Steele, Lea and Flood, 2014)
_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)

# Draws have 53 bits, so that as seeds they survive JSON in any language.
DRAW_LIMIT = 2**53


@inlined
def draw(stream: int, index: int) -> int:
    bits = np.uint64(stream) + (np.uint64(index) + np.uint64(1)) * _STEP
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return int((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))


@inlined
def stream_for(seed: int, purpose: int, index: int) -> int:
    return draw(draw(seed, purpose), index)


@inlined
def uniform(stream: int, index: int) -> float:
    """A uniform draw from 0 up to, but never, 1."""
    return draw(stream, index) / DRAW_LIMIT


@inlined
def normal(stream: int, index: int) -> float:
    """A standard normal draw. It takes this index and the next."""
    radius = math.sqrt(-2 * math.log(1 - uniform(stream, index)))
    return radius * math.cos(2 * math.pi * uniform(stream, index + 1))


@inlined
def exponential(stream: int, index: int) -> float:
    """An exponential draw with mean 1."""
    return -math.log(1 - uniform(stream, index))


@inlined
def below(limit: int, stream: int, index: int) -> int:
    """A whole number from 0 to limit - 1, for limits up to 1,024."""
    return (draw(stream, index) * limit) >> 53


@compiled
def shuffle_front(cards: Array[int], size: int, needed: int, stream: int) -> None:
    """Shuffle `cards[:size]` as far as is needed to make the first `needed` of them random."""
    for place in range(needed):
        other = place + below(size - place, stream, place)
        cards[place], cards[other] = cards[other], cards[place]


@cache
def _streams_kernel() -> Callable[[Array[int], int, Array[int], Array[int]], None]:
    def streams(seeds: Array[int], purpose: int, indices: Array[int], found: Array[int]) -> None:
        for i in range(len(found)):
            found[i] = stream_for(seeds[i], purpose, indices[i])

    return kernel(streams)


def derive(seeds: ArrayLike, purpose: int, indices: ArrayLike) -> NDArray[np.int64]:
    """`stream_for` from Python, broadcast over arrays of seeds and indices."""
    pairs = np.broadcast_arrays(np.asarray(seeds, np.uint64), np.asarray(indices, np.int64))
    each_seed, each_index = map(np.array, pairs)
    found = np.empty(each_seed.shape, np.int64)
    _streams_kernel()(each_seed.ravel(), purpose, each_index.ravel(), found.reshape(-1))
    return found


def pick(shares: Sequence[float], draws: NDArray[np.int64]) -> NDArray[np.intp]:
    """For each draw an index into `shares`, with chances in proportion to them."""
    edges = np.cumsum(shares, dtype=np.float64)
    return np.searchsorted(edges / edges[-1], draws / DRAW_LIMIT, side="right")
