"""Tables of chances behind the `features` encoder. Unknown cards count as equally likely.

Two cards matter only by their ranks and by whether they share a suit, and strengths only by
level, so the tables are small enough to stay in the processor's cache.
"""

import numpy as np
from numpy.typing import NDArray

from kortspel.cards import DECK_SIZE, RANKS
from kortspel.engine.compiling import inlined
from kortspel.engine.intrinsics import count, lowest
from kortspel.engine.sets import CardSet, without_lowest
from kortspel.stop_the_bus.ranking import SHARE_BEATEN, Cards, strengths_of_all_hands

NUM_LEVELS = 64
# Squaring gives most of the levels to the strong hands, which decide rounds.
LEVEL = (NUM_LEVELS * SHARE_BEATEN * SHARE_BEATEN).astype(np.int32)
_NUM_PAIRS = 2 * len(RANKS) ** 2

# Where each block of rows starts in BELOW.
ONE_UNKNOWN = 0  # + pair: these two cards and an unknown one
TAKING = _NUM_PAIRS  # + pair: a hand known to hold the first card, after taking the second
TAKING_BLIND = 2 * _NUM_PAIRS  # + rank: an unknown hand, after taking this card
CERTAIN = TAKING_BLIND + len(RANKS)  # no chance is involved


@inlined
def pair_of(a: Cards | int, b: Cards) -> Cards:
    pair: Cards = ((a >> 2) * 13 + (b >> 2)) * 2 + ((a ^ b) & 3 == 0)
    return pair


def _chance_below(levels: NDArray[np.uint8], possible: NDArray[np.bool_]) -> NDArray[np.float64]:
    """For each row of outcomes, the chance of being under each level, ties counting half."""
    rows = len(levels)
    cells = np.where(possible, levels, NUM_LEVELS).reshape(rows, -1).astype(np.int32)
    cells += np.arange(rows, dtype=np.int32)[:, None] * (NUM_LEVELS + 1)
    counts = np.bincount(cells.ravel(), minlength=rows * (NUM_LEVELS + 1)).reshape(rows, -1)[:, :-1]
    return np.asarray((counts.cumsum(axis=1) - counts / 2) / counts.sum(axis=1, keepdims=True))


def _tabulate() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    levels = LEVEL.astype(np.uint8)[strengths_of_all_hands()]
    pairs, cards = np.arange(_NUM_PAIRS), np.arange(DECK_SIZE)
    first = pairs // 2 // len(RANKS) * 4
    second = pairs // 2 % len(RANKS) * 4
    second += (pairs % 2 == 0) | (first == second)
    free = (cards != first[:, None]) & (cards != second[:, None])
    two_free = free[:, :, None] & free[:, None, :] & (cards[:, None] < cards)

    with_third = levels[first, second]
    keeping_first = np.maximum(with_third[:, :, None], with_third[:, None, :])
    taking = _chance_below(np.maximum(keeping_first, levels[second]), two_free)
    # How many of the other 51 cards make each kind of pair with a given card.
    weights = np.where(pairs % 2, first // 4 != second // 4, 3)
    by_taken = (taking * weights[:, None]).reshape(len(RANKS), len(RANKS), 2, NUM_LEVELS)
    blind = by_taken.sum(axis=(0, 2)) / (DECK_SIZE - 1)

    below = np.vstack([_chance_below(with_third, free), taking, blind, np.ones(NUM_LEVELS)])
    return below.astype(np.float32), (1 - below.mean(axis=1)).astype(np.float32)


# By row: the chance of a hand under each level, and its mean level, from 0 to 1.
BELOW, MEAN_LEVEL = _tabulate()


@inlined
def odds_of_hand(known: CardSet) -> int:
    """The row for a hand with these known cards, after one more swap with any table."""
    a, b, c = cards_in(known)
    if count(known) < 2:
        return TAKING_BLIND + (a >> 2 if known else 6)
    best = TAKING + pair_of(a, b)
    if count(known) == 3:
        best = better(best, better(TAKING + pair_of(a, c), TAKING + pair_of(b, c)))
    return best


@inlined
def better(odds: int, other_odds: int) -> int:
    return other_odds if MEAN_LEVEL[other_odds] > MEAN_LEVEL[odds] else odds


@inlined
def cards_in(cards: CardSet) -> tuple[int, int, int]:
    """The lowest three of a set. Those past its size mean nothing."""
    rest = without_lowest(cards)
    return lowest(cards), lowest(rest), lowest(without_lowest(rest))
