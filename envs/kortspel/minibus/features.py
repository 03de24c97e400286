"""The `features` encoder of Minibus: all that the seat knows, then ten candidate hands.

The bare cards tell any two positions apart. The candidates add what each move would lead to, over
the hands that the opponent may hold, or over an even spread of them where those are many.
"""

import numpy as np

from kortspel.cards import DECK_SIZE
from kortspel.engine.cards import CARD_SIZE, rank_of, write_card
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.events import card_of, kind_of, logged, seat_of
from kortspel.engine.intrinsics import count, lowest, scratch
from kortspel.engine.layout import Encoding, Layout, Part, Row
from kortspel.engine.sets import CardSet, has, only, without_lowest
from kortspel.engine.state import NOBODY
from kortspel.engine.structs import Array
from kortspel.minibus.state import LAST_TURN, MiniView
from kortspel.stop_the_bus.encoders.candidates import HANDS, NUM_CANDIDATES, TABLES
from kortspel.stop_the_bus.encoders.features import CHOICES
from kortspel.stop_the_bus.ranking import (
    NUM_STRENGTHS,
    SHARE_BEATEN,
    in_order,
    strength,
    strongest_with,
)
from kortspel.stop_the_bus.rules import bus_has_stopped
from kortspel.stop_the_bus.state import HAND_SIZE, NUM_SWAPS, SWAPS, slots_swapped

MOST_HANDS = 20  # all that the opponent can hold, with the default deck
_THREE_CARDS = HAND_SIZE * CARD_SIZE

CANDIDATE = Layout(
    Part("strength", 2, "its place among the 741 strengths, and the share of hands that it beats"),
    Part("best", 1, "1 if no swap gives a stronger hand"),
    Part("stop", 2, "the chances that it wins, and that it ties, if the seat stops with it"),
    Part(
        "stop_if_weak",
        1,
        "its mean payoff if the seat stops, against hands whose best swap at their last turn did "
        "not beat the seat's strongest swap",
    ),
    Part("offer", 1, "the mean strength of the opponent's strongest swap from the table it leaves"),
    Part("prospects", 3, "its strength after a swap for each card that it leaves, weakest first"),
    Part("threat", 1, "the chance that the opponent could then swap, stop and win"),
    Part("go_on", 1, "its mean payoff if the opponent then swaps and stops in the best way"),
    Part("swapped", 2, "the ranks given and taken"),
    Part(
        "takes_back", 2, "whether it takes the card that the opponent gave, and that the seat gave"
    ),
    Part("gives_back", 1, "whether it gives a card that the opponent knows of"),
    Part("keeps", 1, "1 for the hand as it is"),
)
LAYOUT = Layout(
    Part("seat", 1, "the viewer's seat number"),
    Part("turn", 3, "whether this is the first turn, the second or the third"),
    Part("stopped", 2, "whether the seat has stopped the bus, and whether the opponent has"),
    Part("to_act", 1, "whether the seat is to act"),
    Part("deck", 2, "its ranks over 13, and its suits over 4"),
    Part(
        "hand",
        _THREE_CARDS,
        f"the seat's cards by slot, as 3 rows of {CARD_SIZE}",
        range(0, _THREE_CARDS, CARD_SIZE),
    ),
    Part("table", _THREE_CARDS, "the open cards, likewise", range(0, _THREE_CARDS, CARD_SIZE)),
    Part("own_swap", 2 * CARD_SIZE, "the cards given and taken in the seat's first swap"),
    Part("their_swap", 2 * CARD_SIZE, "the same for the opponent's"),
    Part(
        "candidates",
        NUM_CANDIDATES * CANDIDATE.size,
        "the hand after each of the nine swaps, in action order, then the hand as it is",
    ),
)
_AT, _OF, _SIZE = LAYOUT.at, CANDIDATE.at, CANDIDATE.size
_KEPT, _LEFT = np.ravel(HANDS), np.ravel(TABLES)  # places among the six cards, three by three
_CLUBS, _ACES = sum(1 << card for card in range(0, DECK_SIZE, 4)), 0xF << DECK_SIZE - 4
_SIX, _LIST_SIZE, _NO_CARD = 2 * HAND_SIZE, HAND_SIZE * MOST_HANDS, -1


@compiled
def _write(view: MiniView, row: Row) -> None:
    row[_AT.seat], row[_AT.to_act] = view.seat, view.to_act == view.seat
    row[_AT.turn + min(view.turns, LAST_TURN)] = 1.0
    row[_AT.stopped + (view.stopper != view.seat)] = bus_has_stopped(view)
    row[_AT.deck], row[_AT.deck + 1] = count(view.deck & _CLUBS) / 13, count(view.deck & _ACES) / 4
    cards = scratch(_SIX, np.int64)
    for slot in range(HAND_SIZE):
        cards[slot], cards[HAND_SIZE + slot] = view.hand[slot], view.table[slot]
        if has(view.playing, view.seat):
            write_card(view.hand[slot], row, _AT.hand + slot * CARD_SIZE)
        write_card(view.table[slot], row, _AT.table + slot * CARD_SIZE)
    own_given = their_given = _NO_CARD
    for index in range(view.num_events):
        event = logged(view, index)
        is_own = seat_of(event) == view.seat
        if kind_of(event) == SWAPS and (own_given if is_own else their_given) == _NO_CARD:
            at, given = _AT.own_swap if is_own else _AT.their_swap, card_of(event, 0)
            write_card(given, row, at)
            write_card(card_of(event, 1), row, at + CARD_SIZE)
            own_given, their_given = (given, their_given) if is_own else (own_given, given)
    if view.to_act != NOBODY and not bus_has_stopped(view):
        _write_hands(view, cards, own_given, their_given, row)
        _write_outlook(view, cards, their_given, row)


@inlined
def _three(cards: Array[int], places: Array[int], number: int) -> tuple[int, int, int]:
    at = HAND_SIZE * number
    return cards[places[at]], cards[places[at + 1]], cards[places[at + 2]]


@inlined
def _best_swap(a: int, b: int, c: int, x: int, y: int, z: int) -> int:
    return max(strongest_with(a, b, c, x), strongest_with(a, b, c, y), strongest_with(a, b, c, z))


@compiled
def _write_hands(
    view: MiniView, cards: Array[int], own_given: int, their_given: int, row: Row
) -> None:
    best = _best_swap(cards[0], cards[1], cards[2], cards[3], cards[4], cards[5])
    for number in range(NUM_CANDIDATES):
        (a, b, c), (x, y, z) = _three(cards, _KEPT, number), _three(cards, _LEFT, number)
        own, at = strength(a, b, c), _AT.candidates + number * _SIZE
        row[at + _OF.strength], row[at + _OF.strength + 1] = own / NUM_STRENGTHS, SHARE_BEATEN[own]
        row[at + _OF.best] = own >= best
        prospects = in_order(
            strongest_with(a, b, c, x), strongest_with(a, b, c, y), strongest_with(a, b, c, z)
        )
        for place, prospect in enumerate(prospects):
            row[at + _OF.prospects + place] = prospect / NUM_STRENGTHS
        if number == NUM_SWAPS:
            row[at + _OF.keeps] = 1.0
            continue
        hand_slot, table_slot = slots_swapped(number)
        given, taken = cards[hand_slot], cards[HAND_SIZE + table_slot]
        row[at + _OF.swapped], row[at + _OF.swapped + 1] = rank_of(given) / 12, rank_of(taken) / 12
        row[at + _OF.takes_back], row[at + _OF.takes_back + 1] = (
            taken == their_given,
            taken == own_given,
        )
        row[at + _OF.gives_back] = has(view.known[view.seat], given)


@compiled
def _list_hands(known: CardSet, unseen: CardSet, hands: Array[int]) -> int:
    """Three cards each: the known one, if any, and unseen ones. Gives how many hands."""
    cards, size = scratch(DECK_SIZE, np.int64), count(unseen)
    for place in range(size):
        cards[place], unseen = lowest(unseen), without_lowest(unseen)
    in_all = size * (size - 1) // 2 if known else size * (size - 1) * (size - 2) // 6
    listed = min(in_all, MOST_HANDS)
    for number in range(listed):
        # The hand of this place, in the order of the highest card, then the next, then the lowest.
        place, top, middle = (2 * number + 1) * in_all // (2 * listed), 2, 1
        while not known and place >= top * (top - 1) // 2:
            place, top = place - top * (top - 1) // 2, top + 1
        while place >= middle:
            place, middle = place - middle, middle + 1
        at = HAND_SIZE * number
        hands[at], hands[at + 1] = cards[place], cards[middle]
        hands[at + 2] = lowest(known) if known else cards[top]
    return listed


@inlined
def _payoff(own: int, theirs: int) -> int:
    return int(own > theirs) - int(own < theirs)


@compiled
def _write_outlook(view: MiniView, cards: Array[int], their_given: int, row: Row) -> None:
    known, unseen = view.known[1 - view.seat], view.deck
    for place in range(_SIX):
        unseen &= ~only(cards[place])
    hands, answers = scratch(_LIST_SIZE, np.int64), scratch(_SIX, np.int64)
    listed, weak = _list_hands(known, unseen & ~known, hands), 0
    own_best = _best_swap(cards[0], cards[1], cards[2], cards[3], cards[4], cards[5])
    for first in range(0, HAND_SIZE * listed, HAND_SIZE):
        p, q, r = hands[first], hands[first + 1], hands[first + 2]
        for place in range(_SIX):
            answers[place] = strongest_with(p, q, r, cards[place])
        is_weak = (
            their_given == _NO_CARD or _could_have_had(cards, their_given, p, q, r) <= own_best
        )
        weak += is_weak
        for number in range(NUM_CANDIDATES):
            (a, b, c), at = _three(cards, _KEPT, number), _AT.candidates + number * _SIZE
            first_answer, second_answer, third_answer = _three(answers, _LEFT, number)
            answer = max(first_answer, second_answer, third_answer)
            payoff = _payoff(strength(a, b, c), answer)
            row[at + _OF.stop] += payoff > 0
            row[at + _OF.stop + 1] += payoff == 0
            row[at + _OF.stop_if_weak] += payoff * is_weak
            row[at + _OF.offer] += answer / NUM_STRENGTHS
            if view.turns != LAST_TURN and number < NUM_SWAPS:
                worst = _after_their_stop(cards, number, p, q, r)
                row[at + _OF.threat] += worst < 0
                row[at + _OF.go_on] += worst
    for at in range(_AT.candidates, _AT.candidates + NUM_CANDIDATES * _SIZE, _SIZE):
        for part in (_OF.stop, _OF.stop + 1, _OF.offer, _OF.threat, _OF.go_on):
            row[at + part] /= listed
        row[at + _OF.stop_if_weak] /= max(weak, 1)


@inlined
def _could_have_had(cards: Array[int], given: int, p: int, q: int, taken: int) -> int:
    """The opponent's strongest swap at its last turn, when it held `given` in place of `taken`."""
    best = strongest_with(p, q, given, taken)
    for card in (cards[3], cards[4], cards[5]):
        best = best if card == given else max(best, strongest_with(p, q, given, card))
    return best


@inlined
def _after_their_stop(cards: Array[int], number: int, p: int, q: int, r: int) -> int:
    """A candidate's payoff if it goes on, and the opponent makes its best swap and stops."""
    (a, b, c), (x, y, z) = _three(cards, _KEPT, number), _three(cards, _LEFT, number)
    with_x, with_y, with_z = (
        strongest_with(a, b, c, x),
        strongest_with(a, b, c, y),
        strongest_with(a, b, c, z),
    )
    worst = 1
    for given, s, t in ((p, q, r), (q, p, r), (r, p, q)):
        with_given = strongest_with(a, b, c, given)
        worst = min(worst, _payoff(max(with_given, with_y, with_z), strength(s, t, x)))
        worst = min(worst, _payoff(max(with_given, with_x, with_z), strength(s, t, y)))
        worst = min(worst, _payoff(max(with_given, with_x, with_y), strength(s, t, z)))
    return worst


FEATURES = Encoding(LAYOUT, _write, -1.0, CHOICES._replace(size=CANDIDATE.size))
