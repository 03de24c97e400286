"""The ten hands that a turn can end with, as the `features` encoder describes them.

The hand and the table are six cards, numbered 0 to 5. Every hand within two swaps is one of
their twenty triples, so each triple is ranked once.
"""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.compiling import inlined
from kortspel.engine.intrinsics import count, lowest, scratch
from kortspel.engine.layout import Layout, Part, Row
from kortspel.engine.sets import CardSet, SeatSet, without, without_lowest
from kortspel.engine.state import left_of, right_of
from kortspel.engine.structs import Array
from kortspel.stop_the_bus.actions import NUM_SWAPS
from kortspel.stop_the_bus.odds import (
    BELOW,
    CERTAIN,
    LEVEL,
    MEAN_LEVEL,
    TAKING,
    TAKING_BLIND,
    better,
    cards_in,
    odds_of_hand,
    pair_of,
)
from kortspel.stop_the_bus.ranking import SHARE_BEATEN, Number, in_order, strength
from kortspel.stop_the_bus.rules import bus_has_stopped
from kortspel.stop_the_bus.state import BusView

CANDIDATE = Layout(
    Part("strength", 1, "the share of all hands that it beats, cubed to spread the strong ones"),
    Part("best", 1, "1 if no swap gives a stronger hand; after a stop, all below is blank"),
    Part("offer", 1, "how good the next player's hand gets from the table that it leaves"),
    Part("beats_next", 1, "an estimated chance of beating the next player after their swap"),
    Part("beats_another", 1, "the same for at least one of the other players"),
    Part("left_ranks", 3, "the ranks of the table that it leaves, lowest first"),
    Part("left_alike", 2, "how many pairs of those cards share a rank, and a suit, over 3"),
    Part("draw", 1, "how good its best two cards are with a random third"),
    Part(
        "prospect",
        3,
        "the best strength after another swap with that table, its `beats_next`, and the rank of "
        "the card that it needs",
    ),
    Part("fallback", 3, "the same, if that card is gone"),
    Part("last_resort", 1, "the strength with the table's third card"),
    Part("windfall", 1, "the best strength with a card that the previous player is known to hold"),
)
NUM_CANDIDATES = NUM_SWAPS + 1
_OF, _CANDIDATE_SIZE = CANDIDATE.at, CANDIDATE.size

VALUE = (SHARE_BEATEN**3).astype(np.float32)
_TRIPLES = np.array(list(combinations(range(6), 3)), np.uint8)
_PAIRS = np.array(list(combinations(range(6), 2)), np.uint8)


def _index_candidates() -> list[NDArray[np.uint8]]:
    triples, pairs = _TRIPLES.tolist(), _PAIRS.tolist()
    hands = [sorted({0, 1, 2, 3 + swap % 3} - {swap // 3}) for swap in range(NUM_SWAPS)]
    hands.append([0, 1, 2])
    tables = [sorted(set(range(6)) - set(hand)) for hand in hands]
    onward = [
        [[triples.index(sorted([*kept, card])) for kept in combinations(hand, 2)] for card in table]
        for hand, table in zip(hands, tables, strict=True)
    ]
    kept, left = (
        [[pairs.index(list(pair)) for pair in combinations(three, 2)] for three in side]
        for side in (hands, tables)
    )
    own = [triples.index(hand) for hand in hands]
    return [np.array(index, np.uint8) for index in (own, tables, onward, kept, left)]


# By candidate: its triple, the cards left, the triples one swap on, its pairs, and those left.
_TRIPLE, _TABLE, _ONWARD, _KEPT_PAIRS, _LEFT_PAIRS = _index_candidates()


_THIRD = np.float32(1 / 3)


class _Known(NamedTuple):
    """What is worked out once, for all candidates."""

    ranks: Array[np.float32]  # by card, from 0 to 1
    sure: Array[int]  # by card: the strength that the next player is sure of with it
    odds: Array[int]  # by card: its row of BELOW for the next player's hand
    same_rank: NDArray[np.float32]  # by pair
    same_suit: NDArray[np.float32]  # by pair
    strengths: Array[int]  # by triple


@inlined
def write_candidates(view: BusView, rivals: SeatSet, row: Row, alike: Row) -> None:
    """Writes the candidates into `row`, and two numbers about all six cards into `alike`."""
    next_player = left_of(view.seat, rivals)
    cards, strengths = scratch(6, np.int64), scratch(20, np.uint16)
    for slot in range(3):
        cards[slot], cards[3 + slot] = view.hand[slot] & 63, view.table[slot] & 63
    for i in range(20):
        strengths[i] = strength(cards[_TRIPLES[i, 0]], cards[_TRIPLES[i, 1]], cards[_TRIPLES[i, 2]])
    _write_strengths(strengths, row)
    if bus_has_stopped(view):  # on a last turn, little but strength matters
        return

    known = _Known(
        scratch(6, np.float32),
        scratch(6, np.uint16),
        scratch(6, np.uint64),
        scratch(15, np.float32),
        scratch(15, np.float32),
        strengths,
    )
    _study_next_player(view.known[next_player], cards, known)
    _study_cards(cards, known, alike)
    _for_each_candidate(_write_against_next, known, row)
    _for_each_candidate(_write_what_is_left, known, row)
    _for_each_candidate(_write_prospects, known, row)
    _write_against_others(view, without(rivals, next_player), strengths, row)
    _write_kept_pairs(view.known[right_of(view.seat, rivals)], cards, row)


@inlined
def _for_each_candidate(write: Callable[[int, _Known, Row], None], known: _Known, row: Row) -> None:
    """Written out, so that every index is a constant to the compiler."""
    _for_three(write, 0, known, row)
    _for_three(write, 3, known, row)
    _for_three(write, 6, known, row)
    write(NUM_SWAPS, known, row)


@inlined
def _for_three(
    write: Callable[[int, _Known, Row], None], first: int, known: _Known, row: Row
) -> None:
    write(first, known, row)
    write(first + 1, known, row)
    write(first + 2, known, row)


@inlined
def _start_of(candidate: int) -> int:
    return candidate * _CANDIDATE_SIZE


@inlined
def _write_strengths(strengths: Array[int], row: Row) -> None:
    best = strengths[_TRIPLE[0]]
    for swap in range(1, NUM_SWAPS):
        best = max(best, strengths[_TRIPLE[swap]])
    for i in range(NUM_CANDIDATES):
        row[_start_of(i) + _OF.strength] = VALUE[strengths[_TRIPLE[i]]]
        row[_start_of(i) + _OF.best] = strengths[_TRIPLE[i]] >= best


@inlined
def _study_cards(cards: Array[int], known: _Known, alike: Row) -> None:
    for i in range(6):
        known.ranks[i] = np.float32(cards[i] >> 2) * np.float32(1 / 12)
    same_ranks = same_suits = 0
    for i in range(15):
        difference = cards[_PAIRS[i, 0]] ^ cards[_PAIRS[i, 1]]
        known.same_rank[i], known.same_suit[i] = difference < 4, difference & 3 == 0
        same_ranks += difference < 4
        same_suits += difference & 3 == 0
    alike[0], alike[1] = same_ranks / 7, same_suits / 15


@inlined
def _study_next_player(held: CardSet, cards: Array[int], known: _Known) -> None:
    a, b, c = cards_in(held)
    for i in range(6):
        known.sure[i], known.odds[i] = 0, TAKING_BLIND + (cards[i] >> 2)
    if count(held) == 1:
        for i in range(6):
            known.odds[i] = TAKING + pair_of(a, cards[i])
    elif count(held) == 2:
        for i in range(6):
            known.sure[i] = strength(a, b, cards[i])
            known.odds[i] = better(TAKING + pair_of(a, cards[i]), TAKING + pair_of(b, cards[i]))
    elif held:
        for i in range(6):
            card = cards[i]
            known.sure[i] = max(strength(a, b, card), strength(a, c, card), strength(b, c, card))
            known.odds[i] = CERTAIN


@inlined
def _beats_next(candidate: int, own: int, known: _Known) -> np.float32:
    """Each card left on the table is taken as an independent way for the next player to win."""
    odds, left, level = known.odds, _TABLE[candidate], LEVEL[own]
    chance = BELOW[odds[left[0]], level] * BELOW[odds[left[1]], level] * BELOW[odds[left[2]], level]
    return np.float32(chance) * np.float32(own > _highest(known.sure, left))


@inlined
def _write_against_next(i: int, known: _Known, row: Row) -> None:
    at, left, odds = _start_of(i), _TABLE[i], known.odds
    likely = max(MEAN_LEVEL[odds[left[0]]], MEAN_LEVEL[odds[left[1]]], MEAN_LEVEL[odds[left[2]]])
    row[at + _OF.offer] = max(likely, VALUE[_highest(known.sure, left)])
    row[at + _OF.beats_next] = _beats_next(i, known.strengths[_TRIPLE[i]], known)


@inlined
def _write_what_is_left(i: int, known: _Known, row: Row) -> None:
    at, left, ranks = _start_of(i), _TABLE[i], known.ranks
    low, middle, top = in_order(ranks[left[0]], ranks[left[1]], ranks[left[2]])
    row[at + _OF.left_ranks] = low
    row[at + _OF.left_ranks + 1] = middle
    row[at + _OF.left_ranks + 2] = top
    row[at + _OF.left_alike] = _mean(known.same_rank, _LEFT_PAIRS[i])
    row[at + _OF.left_alike + 1] = _mean(known.same_suit, _LEFT_PAIRS[i])


@inlined
def _write_prospects(i: int, known: _Known, row: Row) -> None:
    at = _start_of(i)
    worst, second, best = in_order(_onward(i, 0, known), _onward(i, 1, known), _onward(i, 2, known))
    row[at + _OF.last_resort] = VALUE[worst >> 3]
    _write_prospect(i, second, known, row, at + _OF.fallback)
    _write_prospect(i, best, known, row, at + _OF.prospect)


@inlined
def _onward(candidate: int, slot: int, known: _Known) -> int:
    """The best strength with a card of the table left, and in the low three bits which card."""
    best = int(_highest(known.strengths, _ONWARD[candidate, slot]))
    return best << 3 | int(_TABLE[candidate, slot])


@inlined
def _write_prospect(candidate: int, onward: int, known: _Known, row: Row, at: int) -> None:
    row[at] = VALUE[onward >> 3]
    row[at + 1] = _beats_next(candidate, onward >> 3, known)
    row[at + 2] = known.ranks[onward & 7]


@inlined
def _write_kept_pairs(previous_known: CardSet, cards: Array[int], row: Row) -> None:
    draws, windfalls = scratch(15, np.float32), scratch(15, np.uint16)
    for i in range(15):
        draws[i] = MEAN_LEVEL[np.uint64(pair_of(cards[_PAIRS[i, 0]], cards[_PAIRS[i, 1]]))]
        windfalls[i] = 0
    while previous_known:
        for i in range(15):
            with_it = strength(cards[_PAIRS[i, 0]], cards[_PAIRS[i, 1]], lowest(previous_known))
            windfalls[i] = max(windfalls[i], with_it)
        previous_known = without_lowest(previous_known)
    for i in range(NUM_CANDIDATES):
        row[_start_of(i) + _OF.draw] = _highest(draws, _KEPT_PAIRS[i])
        row[_start_of(i) + _OF.windfall] = VALUE[_highest(windfalls, _KEPT_PAIRS[i])]


@inlined
def _write_against_others(view: BusView, others: SeatSet, strengths: Array[int], row: Row) -> None:
    """The table will have changed by their turn, so only their own known cards count."""
    beats_none = scratch(NUM_CANDIDATES, np.float32)
    for i in range(NUM_CANDIDATES):
        beats_none[i] = 1.0
    while others:
        odds = np.uint64(odds_of_hand(view.known[lowest(others)]))
        for i in range(NUM_CANDIDATES):
            below = BELOW[odds, LEVEL[strengths[_TRIPLE[i]]]]
            beats_none[i] *= np.float32(1) - below * below * below  # three cards to choose from
        others = without_lowest(others)
    for i in range(NUM_CANDIDATES):
        row[_start_of(i) + _OF.beats_another] = np.float32(1) - beats_none[i]


@inlined
def _mean(values: Array[np.float32], three: Array[int]) -> np.float32:
    return (values[three[0]] + values[three[1]] + values[three[2]]) * _THIRD


@inlined
def _highest(values: Array[Number], three: Array[int]) -> Number:
    return max(values[three[0]], values[three[1]], values[three[2]])
