"""How strong a hand of three cards is."""

from collections.abc import Sequence
from itertools import combinations_with_replacement, permutations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from kortspel.cards import DECK_SIZE, NAMES, RANKS
from kortspel.engine.compiling import inlined
from kortspel.engine.lanes import IntLanes

KINDS = ("high card", "pair", "flush", "run", "running flush", "three of a kind")
HIGH_CARD, PAIR, FLUSH, RUN, RUNNING_FLUSH, THREE_OF_A_KIND = range(len(KINDS))
NUM_HANDS = 22_100

Cards = TypeVar("Cards", int, IntLanes)  # one, or one in each lane


def _rank_hand(low: int, middle: int, top: int, one_suit: bool) -> tuple[tuple[int, ...], int]:
    """The hand's kind followed by its tie-breaks, and how many hands are like it."""
    if low == top:
        return (THREE_OF_A_KIND, top), 4
    if middle in (low, top):
        return (PAIR, middle, low if middle == top else top), 24
    hands = 4 if one_suit else 60
    if top - low == 2:
        return (RUNNING_FLUSH if one_suit else RUN, top), hands
    return (FLUSH if one_suit else HIGH_CARD, top, middle, low), hands


def _rank_all_hands() -> tuple[NDArray[np.uint16], NDArray[np.float64], list[tuple[int, ...]]]:
    ranked = sorted(
        (*_rank_hand(*ranks, one_suit), ranks, one_suit)
        for ranks in combinations_with_replacement(range(len(RANKS)), 3)
        for one_suit in (False, True)
        if not one_suit or len(set(ranks)) == 3
    )
    strengths = np.zeros((2, 16, 16, 16), np.uint16)  # 16, so that an index is a few shifts
    for strength, (_, _, ranks, one_suit) in enumerate(ranked):
        for order in permutations(ranks):
            strengths[(int(one_suit), *order)] = strength
    hands = np.array([hands for _, hands, _, _ in ranked])
    beaten = (np.cumsum(hands) - hands / 2) / NUM_HANDS
    return strengths.ravel(), beaten, [key for key, *_ in ranked]


# By strength, 0 to 740: the share of all hands that it beats, ties counting half, and its kind
# with its tie-breaks.
_STRENGTHS, SHARE_BEATEN, RANKING = _rank_all_hands()
NUM_STRENGTHS = len(RANKING)


@inlined
def strength(a: int, b: int, c: int) -> int:
    """The strength of three cards in any order. The better hand has the higher number."""
    return int(_STRENGTHS[_place_of(a, b, c)])


@inlined
def strongest_with(a: int, b: int, c: int, card: int) -> int:
    """The strength of a hand that takes this card in place of one of its three."""
    return max(strength(a, b, card), strength(a, c, card), strength(b, c, card))


@inlined
def strengths(a: IntLanes, b: IntLanes | int, c: IntLanes | int) -> IntLanes:
    """`strength`, in each lane."""
    return _STRENGTHS[_place_of(a, b, c)]


@inlined
def _place_of(a: Cards, b: Cards | int, c: Cards | int) -> Cards:
    one_suit = ((a ^ b) | (a ^ c)) & 3 == 0
    place: Cards = one_suit * 4096 + (a >> 2) * 256 + (b >> 2) * 16 + (c >> 2)
    return place & 8191


@inlined
def in_order(a: int, b: int, c: int) -> tuple[int, int, int]:
    low, high = min(a, b), max(a, b)
    return min(low, c), max(low, min(high, c)), max(high, c)


def strengths_of_all_hands() -> NDArray[np.uint16]:
    """Indexed by three cards. Entries with a repeated card mean nothing."""
    a, b, c = np.ogrid[:DECK_SIZE, :DECK_SIZE, :DECK_SIZE]
    one_suit = (a % 4 == b % 4) & (a % 4 == c % 4)
    return np.asarray(_STRENGTHS.reshape(2, 16, 16, 16)[one_suit * 1, a // 4, b // 4, c // 4])


_RANK_WORDS = (
    *("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("jack", "queen", "king", "ace"),
)


def name_hand(cards: Sequence[str]) -> str:
    kind, rank, *_ = RANKING[strength(*map(NAMES.index, cards))]
    word = _RANK_WORDS[rank]
    plural = word + ("es" if word == "six" else "s")
    return {
        HIGH_CARD: f"{word} high",
        PAIR: f"a pair of {plural}",
        FLUSH: f"a flush, {word} high",
        RUN: f"a run to the {word}",
        RUNNING_FLUSH: f"a running flush to the {word}",
        THREE_OF_A_KIND: f"three {plural}",
    }[kind]
