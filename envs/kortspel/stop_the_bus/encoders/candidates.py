"""The ten hands that a turn can end with, and the chances that `features` gives for each.

Two cards matter only by their ranks and by whether they share a suit, and strengths only by
level, so the tables are small enough to stay in the processor's cache.

The hand and the table are six cards, numbered 0 to 5. Every hand within two swaps is one of
their twenty triples. All is worked out in lanes: one for each card, pair, triple or candidate.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kortspel.cards import DECK_SIZE, RANKS
from kortspel.engine.compiling import inlined
from kortspel.engine.intrinsics import count, lowest
from kortspel.engine.lanes import (
    AnyLanes,
    BoolLanes,
    FloatLanes,
    IntLanes,
    as_floats,
    greatest,
    how_many,
    lanes_of,
    larger,
    places,
    smaller,
    write_columns,
)
from kortspel.engine.layout import Layout, Part, Row
from kortspel.engine.sets import CardSet, SeatSet, without, without_lowest
from kortspel.engine.state import left_of, right_of
from kortspel.stop_the_bus.ranking import SHARE_BEATEN, Cards, strengths, strengths_of_all_hands
from kortspel.stop_the_bus.rules import bus_has_stopped
from kortspel.stop_the_bus.state import NUM_SWAPS, BusView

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
_OF = CANDIDATE.at

VALUE = (SHARE_BEATEN**3).astype(np.float32)
_BELOW = BELOW.ravel()
_TRIPLES, _PAIRS = (list(combinations(range(6), size)) for size in (3, 2))
HANDS = [sorted({0, 1, 2, 3 + swap % 3} - {swap // 3}) for swap in range(NUM_SWAPS)] + [[0, 1, 2]]
TABLES = [sorted(set(range(6)) - set(hand)) for hand in HANDS]


def _by_lane(lanes: Sequence[Sequence[int]]) -> IntLanes:
    """A row of each lane's first place, a row of its second, and so on."""
    return places(np.transpose(lanes))


def _pairs_in(three: Sequence[int]) -> list[int]:
    return [_PAIRS.index(pair) for pair in combinations(three, 2)]


def _triples_with(card: int, hand: Sequence[int]) -> list[int]:
    return [_TRIPLES.index(tuple(sorted([*kept, card]))) for kept in combinations(hand, 2)]


_CARDS_OF_TRIPLE, _CARDS_OF_PAIR = _by_lane(_TRIPLES), _by_lane(_PAIRS)
# By candidate: the cards that it keeps and leaves, their pairs, and for each card that it leaves,
# the triples one swap on.
_KEPT, _LEFT = _by_lane(HANDS), _by_lane(TABLES)
_KEPT_PAIRS, _LEFT_PAIRS = (_by_lane([*map(_pairs_in, side)]) for side in (HANDS, TABLES))
_WITH_FIRST, _WITH_SECOND, _WITH_THIRD = (
    _by_lane([*map(_triples_with, cards, HANDS)]) for cards in zip(*TABLES, strict=True)
)
_SWAPS = places(range(NUM_SWAPS))

_ONE, _THIRD, _PER_RANK = np.float32(1), np.float32(1 / 3), np.float32(1 / 12)


class _NextPlayer(NamedTuple):
    """What the next player can make of the table that each candidate leaves."""

    sure: IntLanes  # by candidate: the strength that is certain
    odds: IntLanes  # by card: the row of BELOW for the hand that takes it


@inlined
def write_candidates(
    view: BusView, opponents: SeatSet, row: Row, at: int, size: int, alike_at: int
) -> None:
    """Writes a candidate every `size` numbers from `at`, and two shared numbers at `alike_at`."""
    hand, table = view.hand, view.table
    cards = lanes_of((hand[0], hand[1], hand[2], table[0], table[1], table[2])) & 63
    a, b, c = cards[_KEPT]
    own = strengths(a, b, c)
    is_best = as_floats(own >= greatest(own[_SWAPS]))
    write_columns(row, at + _OF.strength, size, (VALUE[own], is_best))
    if bus_has_stopped(view):  # on a last turn, little but strength matters
        return

    next_seat = left_of(view.seat, opponents)
    sure, odds = _next_player_with(cards, view.known[next_seat])
    next_player = _NextPlayer(_highest(sure, _LEFT), odds)
    offer = larger(_highest(MEAN_LEVEL[odds], _LEFT), VALUE[next_player.sure])
    beats_next = _beats_next(own, next_player)
    beats_another = _beats_another(own, view, without(opponents, next_seat))
    write_columns(row, at + _OF.offer, size, (offer, beats_next, beats_another))

    one, other = cards[_CARDS_OF_PAIR]
    same_rank, same_suit = one ^ other < 4, (one ^ other) & 3 == 0
    row[alike_at], row[alike_at + 1] = how_many(same_rank) / 7, how_many(same_suit) / 15
    a, b, c = cards[_LEFT]
    low, middle, top = _in_order(a >> 2, b >> 2, c >> 2)
    write_columns(row, at + _OF.left_ranks, size, (_scaled(low), _scaled(middle), _scaled(top)))
    draw = _highest(MEAN_LEVEL[pair_of(one, other)], _KEPT_PAIRS)
    write_columns(row, at + _OF.left_alike, size, (_left(same_rank), _left(same_suit), draw))

    last_resort, fallback, prospect = _onward(cards)
    _write_onward(prospect, next_player, row, at + _OF.prospect, size)
    _write_onward(fallback, next_player, row, at + _OF.fallback, size)
    windfall = _windfall(one, other, view.known[right_of(view.seat, opponents)])
    write_columns(row, at + _OF.last_resort, size, (VALUE[last_resort >> 6], VALUE[windfall]))


@inlined
def _next_player_with(cards: IntLanes, held: CardSet) -> tuple[IntLanes, IntLanes]:
    """For each card that the next player may take: its sure strength, and its row of BELOW."""
    a, b, c = cards_in(held)
    nothing = cards * 0
    if count(held) == 0:
        return nothing, TAKING_BLIND + (cards >> 2)
    with_a = TAKING + pair_of(a, cards)
    if count(held) == 1:
        return nothing, with_a
    sure = strengths(cards, a, b)
    if count(held) == 2:
        with_b = TAKING + pair_of(b, cards)
        return sure, with_a + (with_b - with_a) * (MEAN_LEVEL[with_b] > MEAN_LEVEL[with_a])
    return larger(sure, larger(strengths(cards, a, c), strengths(cards, b, c))), nothing + CERTAIN


@inlined
def _beats_next(own: IntLanes, next_player: _NextPlayer) -> FloatLanes:
    """The chance to beat the next player, for whom each open card is an independent way to win."""
    level = LEVEL[own]
    a, b, c = (next_player.odds * NUM_LEVELS)[_LEFT]
    chance: FloatLanes = _BELOW[a + level] * _BELOW[b + level] * _BELOW[c + level]
    return chance * as_floats(own > next_player.sure)


@inlined
def _beats_another(own: IntLanes, view: BusView, others: SeatSet) -> FloatLanes:
    """The table will have changed by their turn, so only their own known cards count."""
    level = LEVEL[own]
    beats_none = as_floats(level * 0 + 1)
    while others:
        below = _BELOW[odds_of_hand(view.known[lowest(others)]) * NUM_LEVELS + level]
        beats_none = beats_none * (_ONE - below * below * below)  # three cards to choose from
        others = without_lowest(others)
    return _ONE - beats_none


@inlined
def _onward(cards: IntLanes) -> tuple[IntLanes, IntLanes, IntLanes]:
    """The best hand with each card left, the worst first.

    Each is its strength, then two bits of the card's slot, to break ties, and four of its rank.
    """
    a, b, c = cards[_CARDS_OF_TRIPLE]
    triples = strengths(a, b, c) << 6
    first, second, third = (cards >> 2)[_LEFT]
    return _in_order(
        _highest(triples, _WITH_FIRST) | first,
        _highest(triples, _WITH_SECOND) | 1 << 4 | second,
        _highest(triples, _WITH_THIRD) | 2 << 4 | third,
    )


@inlined
def _write_onward(onward: IntLanes, next_player: _NextPlayer, row: Row, at: int, size: int) -> None:
    own = onward >> 6
    write_columns(row, at, size, (VALUE[own], _beats_next(own, next_player), _scaled(onward & 15)))


@inlined
def _windfall(one: IntLanes, other: IntLanes, previous_known: CardSet) -> IntLanes:
    best = one * 0
    while previous_known:
        best = larger(best, strengths(one, other, lowest(previous_known)))
        previous_known = without_lowest(previous_known)
    return _highest(best, _KEPT_PAIRS)


@inlined
def _scaled(ranks: IntLanes) -> FloatLanes:
    return as_floats(ranks) * _PER_RANK


@inlined
def _left(alike: BoolLanes) -> FloatLanes:
    """The share of the pairs left on the table that are alike."""
    a, b, c = as_floats(alike)[_LEFT_PAIRS]
    share: FloatLanes = (a + b + c) * _THIRD
    return share


@inlined
def _highest(values: AnyLanes, three: IntLanes) -> AnyLanes:
    a, b, c = values[three]
    highest: AnyLanes = larger(larger(a, b), c)
    return highest


@inlined
def _in_order(a: IntLanes, b: IntLanes, c: IntLanes) -> tuple[IntLanes, IntLanes, IntLanes]:
    low, high = smaller(a, b), larger(a, b)
    return smaller(low, c), larger(low, smaller(high, c)), larger(high, c)
