"""`features`, and for each candidate how the next player's likely hands would answer it."""

import numpy as np

from kortspel.cards import DECK_SIZE
from kortspel.engine.cards import rank_of
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.intrinsics import count, scratch
from kortspel.engine.lanes import IntLanes, how_many, larger, read_lanes, total, where
from kortspel.engine.layout import Encoding, Layout, Part, Row
from kortspel.engine.sets import CardSet, has, in_both, only, without
from kortspel.engine.state import left_of
from kortspel.stop_the_bus.encoders import candidates, features
from kortspel.stop_the_bus.encoders.candidates import (
    MEAN_LEVEL,
    NUM_CANDIDATES,
    TAKING_BLIND,
    pair_of,
    write_candidates,
)
from kortspel.stop_the_bus.encoders.features import write_game
from kortspel.stop_the_bus.encoders.likely_hands import (
    BLOCK,
    GOOD,
    GREAT,
    HELD,
    LIST_SIZE,
    NOT_GREEDY,
    ROW,
    STRONG,
    SURELY_GREEDY,
    TAKING,
    WEIGHTS,
    each_among,
    greedy_swaps,
    last_swap,
    list_hands,
    list_unknown_hands,
    unseen_cards,
    with_each,
)
from kortspel.stop_the_bus.ranking import in_order, strength, strongest_with
from kortspel.stop_the_bus.state import HAND_SIZE, NUM_SWAPS, BusView, slots_swapped

CANDIDATE = Layout(
    *candidates.CANDIDATE.parts,
    Part("wins_now", 1, "the chance that it beats the next player's *answer*, their best swap"),
    Part("answer", 3, "the chance that the answer is good, strong and great, or better"),
    Part("robbed", 1, "the chance that the answer takes the card that `prospect` needs"),
    Part(
        "overtaken",
        3,
        "the chance that the answer beats the seat's next swap with the two cards then left; "
        "and that it is also good, or strong",
    ),
    Part("outs", 2, "the share of unseen cards that would make it good, and strong, in one swap"),
    Part("refused", 1, "the share of the table that it leaves which the next player passed over"),
    Part("swapped", 2, "the ranks given and taken"),
    Part("shown", 1, "the share of its cards that are then known"),
    Part(
        "looks",
        2,
        "how good it should get from that table, to one who knows the card taken; and from the "
        "card that `prospect` needs",
    ),
    Part("wants_back", 1, "whether that is the card given"),
)
LAYOUT = Layout(
    *features.LAYOUT.parts[:-1],
    Part("next_hand", 2, "the chance that the next player holds a good hand, and a strong one"),
    Part(
        "next_habit",
        2,
        "in earlier rounds, before a stop: whether they passed up their strongest swap; if not, "
        "how often they made it, up to twice, over 2",
    ),
    Part("shown", 1, "the share of the seat's cards that are known"),
    Part("candidates", NUM_CANDIDATES * CANDIDATE.size, "as in `features`, with more on each"),
)
_AT, _OF, _SIZE, _TAKING_ODDS = LAYOUT.at, CANDIDATE.at, CANDIDATE.size, candidates.TAKING
_KEPT, _LEFT = np.ravel(candidates.HANDS), np.ravel(candidates.TABLES)


@compiled
def _write(view: BusView, row: Row) -> None:
    opponents = without(view.playing, view.seat)
    if not has(view.playing, view.seat) or not opponents:
        row[_AT.rivals] = 1.0
        return
    next_player = left_of(view.seat, opponents)
    write_game(view, opponents, next_player, row)
    write_candidates(view, opponents, row, _AT.candidates, _SIZE, _AT.alike)
    if not row[_AT.last_to_play] and next_player != view.stopper:
        _write_answers(view, next_player, row)


@compiled
def _write_answers(view: BusView, next_player: int, row: Row) -> None:
    cards, hands = scratch(6, np.int64), scratch(LIST_SIZE, np.int16)
    for slot in range(HAND_SIZE):
        cards[slot], cards[HAND_SIZE + slot] = view.hand[slot], view.table[slot]
    known, unseen = view.known[next_player], unseen_cards(view, cards)
    swap, greedy = last_swap(view, next_player), greedy_swaps(view, next_player)
    row[_AT.next_habit] = greedy == NOT_GREEDY
    row[_AT.next_habit + 1] = max(greedy, 0) / SURELY_GREEDY
    if known:
        listed = list_hands(known, unseen, swap, greedy, cards, hands)
    else:
        listed = list_unknown_hands(cards, hands)
    weight = _write_next_hand(hands, listed, row)
    row[_AT.shown] = count(view.known[view.seat]) / HAND_SIZE
    for number in range(NUM_CANDIDATES):
        at = _AT.candidates + number * _SIZE
        needed = _write_chances(cards, number, hands, listed, weight, row, at)
        _write_outs(cards, number, unseen, row, at)
        _write_appearance(cards, number, needed, view.known[view.seat], swap.passed_over, row, at)


@inlined
def _write_next_hand(hands: IntLanes, listed: int, row: Row) -> int:
    """Gives the weight of all the hands together."""
    weight = good = strong = read_lanes(hands, WEIGHTS, BLOCK) * 0
    for at in range(0, listed, BLOCK):
        weights, held = read_lanes(hands, WEIGHTS + at, BLOCK), read_lanes(hands, HELD + at, BLOCK)
        weight = weight + weights
        good = good + where(held >= GOOD, weights, 0)
        strong = strong + where(held >= STRONG, weights, 0)
    in_all = max(total(weight), 1)
    row[_AT.next_hand], row[_AT.next_hand + 1] = total(good) / in_all, total(strong) / in_all
    return in_all


@inlined
def _three(cards: IntLanes, places: IntLanes, number: int) -> tuple[int, int, int]:
    at = HAND_SIZE * number
    return int(cards[places[at]]), int(cards[places[at + 1]]), int(cards[places[at + 2]])


@inlined
def _onward(cards: IntLanes, number: int, slot: int) -> int:
    """A candidate's best strength with a card that it leaves, then three bits of its place."""
    (a, b, c), place = _three(cards, _KEPT, number), int(_LEFT[HAND_SIZE * number + slot])
    card = int(cards[place])
    return strongest_with(a, b, c, card) << 3 | place


@inlined
def _write_chances(
    cards: IntLanes, number: int, hands: IntLanes, listed: int, weight: int, row: Row, at: int
) -> int:
    """Gives the card that the candidate's prospect needs."""
    a, b, c = _three(cards, _KEPT, number)
    own = strength(a, b, c)
    last_resort, fallback, prospect = in_order(
        _onward(cards, number, 0), _onward(cards, number, 1), _onward(cards, number, 2)
    )
    wins = good = strong = great = robbed = read_lanes(hands, WEIGHTS, BLOCK) * 0
    overtaken = by_good = by_strong = wins
    for first in range(0, listed, BLOCK):
        weights = read_lanes(hands, WEIGHTS + first, BLOCK)
        robbing = _taking(hands, prospect, first)
        otherwise = larger(_taking(hands, fallback, first), _taking(hands, last_resort, first))
        answer = larger(robbing, otherwise)
        ahead = where(answer > where(robbing < otherwise, prospect >> 3, fallback >> 3), weights, 0)
        wins = wins + where(answer < own, weights, 0)
        good = good + where(answer >= GOOD, weights, 0)
        strong = strong + where(answer >= STRONG, weights, 0)
        great = great + where(answer >= GREAT, weights, 0)
        robbed = robbed + where(robbing < otherwise, 0, weights)
        overtaken = overtaken + ahead
        by_good = by_good + where(answer >= GOOD, ahead, 0)
        by_strong = by_strong + where(answer >= STRONG, ahead, 0)
    for offset, tally in enumerate(
        (wins, good, strong, great, robbed, overtaken, by_good, by_strong)
    ):
        row[at + _OF.wins_now + offset] = total(tally) / weight
    return int(cards[prospect & 7])


@inlined
def _taking(hands: IntLanes, onward: int, first: int) -> IntLanes:
    return read_lanes(hands, TAKING + (onward & 7) * ROW + first, BLOCK)


@inlined
def _write_outs(cards: IntLanes, number: int, unseen: CardSet, row: Row, at: int) -> None:
    (a, b, c), good, strong = _three(cards, _KEPT, number), 0, 0
    for first in range(0, DECK_SIZE, BLOCK):
        best = larger(
            with_each(a, b, first), larger(with_each(a, c, first), with_each(b, c, first))
        )
        best = where(each_among(unseen, first), best, 0)
        good, strong = good + how_many(best >= GOOD), strong + how_many(best >= STRONG)
    row[at + _OF.outs] = good / max(count(unseen), 1)
    row[at + _OF.outs + 1] = strong / max(count(unseen), 1)


@inlined
def _write_appearance(
    cards: IntLanes,
    number: int,
    needed: int,
    shown: CardSet,
    passed_over: CardSet,
    row: Row,
    at: int,
) -> None:
    a, b, c = _three(cards, _LEFT, number)
    row[at + _OF.refused] = count(in_both(passed_over, only(a) | only(b) | only(c))) / HAND_SIZE
    looks = _blind(a, b, c)
    if number < NUM_SWAPS:
        hand_slot, table_slot = slots_swapped(number)
        given, taken = int(cards[hand_slot]), int(cards[HAND_SIZE + table_slot])
        shown = without(shown, given) | only(taken)
        row[at + _OF.swapped], row[at + _OF.swapped + 1] = rank_of(given) / 12, rank_of(taken) / 12
        looks = max(_beside(taken, a), _beside(taken, b), _beside(taken, c))
        row[at + _OF.looks + 1], row[at + _OF.wants_back] = _beside(taken, needed), needed == given
    row[at + _OF.shown], row[at + _OF.looks] = count(shown) / HAND_SIZE, looks


@inlined
def _blind(a: int, b: int, c: int) -> float:
    return float(MEAN_LEVEL[TAKING_BLIND + rank_of(max(a, b, c))])


@inlined
def _beside(held: int, card: int) -> float:
    return float(MEAN_LEVEL[_TAKING_ODDS + pair_of(held, card)])


FEATURES_V1 = Encoding(LAYOUT, _write, 0.0, features.CHOICES._replace(size=CANDIDATE.size))
