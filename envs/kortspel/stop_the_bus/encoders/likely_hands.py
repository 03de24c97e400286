"""What an opponent's past moves tell, and the hands that it is therefore likely to hold.

The hands are listed in rows of an array: one of weights, one of strengths, and for each of the
viewer's six cards, one of the strength after the best swap for that card.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from kortspel.cards import ALL_CARDS, DECK_SIZE
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.events import card_of, kind_of, logged, oldest_logged, seat_of
from kortspel.engine.intrinsics import highest, lowest
from kortspel.engine.lanes import (
    BoolLanes,
    IntLanes,
    lanes_of,
    larger,
    read_lanes,
    smaller,
    where,
    write_lanes,
)
from kortspel.engine.sets import NONE, CardSet, minus, only, without, without_lowest
from kortspel.stop_the_bus.encoders.candidates import cards_in
from kortspel.stop_the_bus.ranking import (
    SHARE_BEATEN,
    strength,
    strengths_of_all_hands,
    strongest_with,
)
from kortspel.stop_the_bus.state import SHOWS, STOPS, SWAPS, TURNS_UP, BusView

NOT_GREEDY, SURELY_GREEDY = -1, 2


class Swap(NamedTuple):
    given: int
    taken: int
    passed_over: CardSet  # empty if no swap is known


@compiled
def last_swap(view: BusView, seat: int) -> Swap:
    """A seat's last swap in this round."""
    table = only(view.table[0]) | only(view.table[1]) | only(view.table[2])
    index, first = view.num_events, max(view.round_start, oldest_logged(view))
    while index > first:
        index -= 1
        event = logged(view, index)
        if kind_of(event) == SWAPS:
            given, taken = card_of(event, 0), card_of(event, 1)
            table = without(table, given)
            if seat_of(event) == seat:
                return Swap(given, taken, table)
            table |= only(taken)
    return Swap(0, lowest(view.known[seat]), NONE)


@compiled
def greedy_swaps(view: BusView, seat: int) -> int:
    """How many of its swaps before a stop were its strongest, in the latest rounds that hold two
    such swaps. NOT_GREEDY if one was not. The showdowns tell what it held."""
    found, end = 0, view.round_start
    while found < SURELY_GREEDY:
        start, hand = _dealt(view, seat, end)
        if not hand:
            break
        table = _cards_of(logged(view, start))
        for index in range(start, end - 1):
            event = logged(view, index)
            if kind_of(logged(view, index + 1)) == STOPS:
                break
            if kind_of(event) == SWAPS:
                swapped = only(card_of(event, 0)) | only(card_of(event, 1))
                if seat_of(event) == seat:
                    if _strength_of(hand ^ swapped) < _strongest_swap(hand, table):
                        return NOT_GREEDY
                    found, hand = found + 1, hand ^ swapped
                table ^= swapped
        end = start
    return min(found, SURELY_GREEDY)


@inlined
def _dealt(view: BusView, seat: int, end: int) -> tuple[int, CardSet]:
    """Where the round before `end` starts, and the seat's hand then; none if the log is short."""
    hand = NONE
    for index in range(end - 1, oldest_logged(view) - 1, -1):
        event = logged(view, index)
        if kind_of(event) == TURNS_UP:
            return index, hand
        if seat_of(event) == seat and kind_of(event) == SHOWS:
            hand = _cards_of(event)
        elif seat_of(event) == seat and kind_of(event) == SWAPS:
            hand ^= only(card_of(event, 0)) | only(card_of(event, 1))
    return 0, NONE


@inlined
def _cards_of(event: int) -> CardSet:
    return only(card_of(event, 0)) | only(card_of(event, 1)) | only(card_of(event, 2))


@inlined
def _strength_of(hand: CardSet) -> int:
    a, b, c = cards_in(hand)
    return strength(a, b, c)


@inlined
def _strongest_swap(hand: CardSet, table: CardSet) -> int:
    (a, b, c), best = cards_in(hand), 0
    while table:
        card, table = lowest(table), without_lowest(table)
        best = max(best, strongest_with(a, b, c, card))
    return best


BLOCK = 16  # hands worked on at once
ROW = 1344  # room for every pair of cards, and a block more
WEIGHTS, HELD, TAKING, LIST_SIZE = 0, ROW, 2 * ROW, 8 * ROW
# From about a pair of nines, from the lowest flush, and from the lowest run
GOOD, STRONG, GREAT = np.searchsorted(SHARE_BEATEN, [0.83, 0.9137, 0.9634]).tolist()

_ALL = strengths_of_all_hands().astype(np.int16)
_STRENGTHS = np.append(_ALL, np.zeros(BLOCK, np.int16))
_SAMPLED, _HOLDS_IT = 81 * BLOCK, -1
_GREED = np.array([0, 20, 300, 3000])  # the weight of a greedy swap, from NOT_GREEDY on


def _sample() -> tuple[IntLanes, IntLanes]:
    """Hands spread evenly over all strengths: how strong, and how strong with each card."""
    hands = np.array(list(combinations(range(DECK_SIZE), 3)), np.int8)
    ranked = hands[np.argsort(_ALL[tuple(hands.T)], kind="stable")]
    a, b, c = ranked[(2 * np.arange(_SAMPLED) + 1) * len(hands) // (2 * _SAMPLED)].T
    card = np.arange(DECK_SIZE)[:, None]
    taking = np.maximum.reduce([_ALL[a, b, card], _ALL[a, c, card], _ALL[b, c, card]])
    taking[(card == a) | (card == b) | (card == c)] = _HOLDS_IT
    return _ALL[a, b, c], taking.ravel()


_SAMPLE_HELD, _SAMPLE_TAKING = _sample()


@inlined
def unseen_cards(view: BusView, cards: IntLanes) -> CardSet:
    seen = NONE
    for card in cards:
        seen |= only(card)
    for seat in range(view.num_players):
        seen |= view.known[seat]
    return minus(ALL_CARDS, seen)


@inlined
def with_each(a: int, b: int, first: int) -> IntLanes:
    """The strength of two cards with each of a block of cards."""
    return read_lanes(_STRENGTHS, (a * DECK_SIZE + b) * DECK_SIZE + first, BLOCK)


@inlined
def each_among(cards: CardSet, first: int) -> BoolLanes:
    """Whether each of a block of cards is in the set."""
    lanes = lanes_of((0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
    among: BoolLanes = (cards >> first & 0xFFFF) >> lanes & 1 == 1
    return among


@compiled
def list_unknown_hands(cards: IntLanes, hands: IntLanes) -> int:
    """Lists a fixed sample of hands for an opponent with no card known. Returns their number."""
    for at in range(0, _SAMPLED, BLOCK):
        held = least = read_lanes(_SAMPLE_HELD, at, BLOCK)
        for place in range(len(cards)):
            taking = read_lanes(_SAMPLE_TAKING, int(cards[place]) * _SAMPLED + at, BLOCK)
            write_lanes(hands, TAKING + place * ROW + at, taking)
            least = smaller(least, taking)
        write_lanes(hands, HELD + at, held)
        write_lanes(hands, WEIGHTS + at, where(least == _HOLDS_IT, 0, 1))
    return _SAMPLED


@compiled
def list_hands(
    known: CardSet, unseen: CardSet, swap: Swap, greedy_swaps: int, cards: IntLanes, hands: IntLanes
) -> int:
    """Lists all hands with the known cards, and returns their number. Impossible ones weigh 0."""
    a, greed, listed = swap.taken, _GREED[greedy_swaps - NOT_GREEDY], 0
    others = without(known, a)
    seconds = only(lowest(others)) if others else unseen
    while seconds:
        b, seconds = lowest(seconds), without_lowest(seconds)
        thirds = (without_lowest(others) or unseen) if others else seconds
        while thirds:
            first = lowest(thirds)
            for place in range(len(cards)):
                card = int(cards[place])
                write_lanes(hands, TAKING + place * ROW + listed, _taking(card, a, b, first))
            write_lanes(hands, HELD + listed, with_each(a, b, first))
            weights = where(each_among(thirds, first), _weights(swap, greed, b, first), 0)
            write_lanes(hands, WEIGHTS + listed, weights)
            listed += min(highest(thirds) + 1 - first, BLOCK)
            thirds = thirds >> first >> BLOCK << BLOCK << first
    write_lanes(hands, WEIGHTS + listed, where(each_among(NONE, 0), 0, 0))
    return listed


@inlined
def _taking(card: int, a: int, b: int, first: int) -> IntLanes:
    """For `a` and `b` with each of a block of cards, the strength after the best swap."""
    keeping_third = larger(with_each(card, a, first), with_each(card, b, first))
    keeping_both = strength(card, a, b)
    return where(keeping_third > keeping_both, keeping_third, keeping_both)


@inlined
def _weights(swap: Swap, greed: int, b: int, first: int) -> IntLanes:
    """Roughly the chance of that swap without a stop, in 250ths, in self-play of `pretrained`.

    A good player seldom goes on with a strong swap on offer, and often leaves a card on the table
    that would make its hand strong. A greedy one makes its strongest swap, and stops if it is good.
    """
    given, taken, passed_over = swap
    chosen = with_each(taken, b, first)
    if not passed_over:
        return chosen * 0 + 1
    best = _best_swap(taken, passed_over, given, b, first)
    sets_up = _best_swap(given, passed_over, taken, b, first) >= STRONG
    plain = where(best < GOOD, 20, where(best < STRONG, 9, 1))
    planned = where(best < GOOD, 45, where(best < STRONG, 30, where(chosen < STRONG, 11, 2)))
    greedy = where(chosen < best, 0, where(best < GOOD, greed, where(best < STRONG, greed >> 2, 0)))
    return where(sets_up, planned, plain) + greedy


@inlined
def _best_swap(card: int, two_more: CardSet, a: int, b: int, first: int) -> IntLanes:
    others = larger(_taking(lowest(two_more), a, b, first), _taking(highest(two_more), a, b, first))
    return larger(_taking(card, a, b, first), others)
