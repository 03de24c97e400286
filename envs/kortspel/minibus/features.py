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
from kortspel.engine.lanes import (
    IntLanes,
    how_many,
    larger,
    read_lanes,
    smaller,
    where,
    write_lanes,
)
from kortspel.engine.layout import Encoding, Layout, Part, Row
from kortspel.engine.sets import CardSet, has, only, without_lowest
from kortspel.engine.state import NOBODY
from kortspel.engine.structs import Array
from kortspel.minibus.state import LAST_TURN, MiniView
from kortspel.stop_the_bus.encoders.candidates import HANDS, NUM_CANDIDATES, TABLES
from kortspel.stop_the_bus.encoders.features import CHOICES
from kortspel.stop_the_bus.encoders.likely_hands import BLOCK, with_each
from kortspel.stop_the_bus.ranking import (
    NUM_STRENGTHS,
    SHARE_BEATEN,
    in_order,
    strength,
    strengths,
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
_SWAPPED_SIZE, _ANSWERS_SIZE = _SIX * _LIST_SIZE, _SIX * MOST_HANDS
_OFFERS_SIZE, _BY_CARD_SIZE = NUM_CANDIDATES * MOST_HANDS, DECK_SIZE + BLOCK
_COUNTING, _PLACES = np.arange(MOST_HANDS, dtype=np.int16), np.arange(1024) / NUM_STRENGTHS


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
def _three(cards: Array[int] | IntLanes, places: Array[int], number: int) -> tuple[int, int, int]:
    at = HAND_SIZE * number
    return int(cards[places[at]]), int(cards[places[at + 1]]), int(cards[places[at + 2]])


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
def _list_hands(known: CardSet, unseen: CardSet, hands: IntLanes) -> int:
    """A row for each of three cards: unseen ones, and last the known one. Gives how many hands."""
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
        hands[number], hands[MOST_HANDS + number] = cards[place], cards[middle]
        hands[2 * MOST_HANDS + number] = lowest(known) if known else cards[top]
    return listed


@inlined
def _row(rows: IntLanes, number: int) -> IntLanes:
    """A number for each of the listed hands."""
    return read_lanes(rows, number * MOST_HANDS, MOST_HANDS)


@inlined
def _largest_of(rows: IntLanes, first: int, second: int, third: int) -> IntLanes:
    return larger(_row(rows, first), larger(_row(rows, second), _row(rows, third)))


@compiled
def _write_outlook(view: MiniView, cards: Array[int], their_given: int, row: Row) -> None:
    known, unseen = view.known[1 - view.seat], view.deck
    for place in range(_SIX):
        unseen &= ~only(cards[place])
    hands = scratch(_LIST_SIZE, np.int16)
    hands[:] = 0
    listed = _list_hands(known, unseen & ~known, hands)
    p, q, r = _row(hands, 0), _row(hands, 1), _row(hands, 2)
    is_listed = is_weak = _row(_COUNTING, 0) < listed
    if their_given != _NO_CARD:
        own_best = _best_swap(cards[0], cards[1], cards[2], cards[3], cards[4], cards[5])
        is_weak = is_listed & (_could_have_had(cards, their_given, p, q, r) < own_best + 1)

    # The opponent's strength after it takes each of the six cards, for each that it may give.
    swapped, answers = scratch(_SWAPPED_SIZE, np.int16), scratch(_ANSWERS_SIZE, np.int16)
    for place in range(_SIX):
        at, card = HAND_SIZE * place * MOST_HANDS, int(cards[place])
        write_lanes(swapped, at, strengths(q, r, card))
        write_lanes(swapped, at + MOST_HANDS, strengths(p, r, card))
        write_lanes(swapped, at + 2 * MOST_HANDS, strengths(p, q, card))
        first = HAND_SIZE * place
        write_lanes(answers, place * MOST_HANDS, _largest_of(swapped, first, first + 1, first + 2))

    offers = scratch(_OFFERS_SIZE, np.int16)
    for number in range(NUM_CANDIDATES):
        (a, b, c), at = _three(cards, _KEPT, number), _AT.candidates + number * _SIZE
        x, y, z = _three(_COUNTING, _LEFT, number)
        own, answer = strength(a, b, c), _largest_of(answers, x, y, z)
        wins, losses = answer < own, answer > own
        row[at + _OF.stop] = how_many(is_listed & wins) / listed
        row[at + _OF.stop + 1] = how_many(is_listed & (answer == own)) / listed
        lead = how_many(is_weak & wins) - how_many(is_weak & losses)
        row[at + _OF.stop_if_weak] = lead / max(how_many(is_weak), 1)
        write_lanes(offers, number * MOST_HANDS, answer)
    for hand in range(listed):  # one by one, since the order of a sum decides its last digit
        for number in range(NUM_CANDIDATES):
            offer = _PLACES[offers[number * MOST_HANDS + hand] & 1023]
            row[_AT.candidates + number * _SIZE + _OF.offer] += offer
    for number in range(NUM_CANDIDATES):
        row[_AT.candidates + number * _SIZE + _OF.offer] /= listed
    if view.turns != LAST_TURN:
        _write_going_on(cards, hands, listed, swapped, row)


@inlined
def _could_have_had(
    cards: Array[int], given: int, p: IntLanes, q: IntLanes, taken: IntLanes
) -> IntLanes:
    """The opponent's strongest swap at its last turn, when it held `given` in place of `taken`."""
    best = larger(
        strengths(p, q, taken), larger(strengths(p, taken, given), strengths(q, taken, given))
    )
    for card in (int(cards[3]), int(cards[4]), int(cards[5])):
        if card != given:
            keeping = larger(strengths(p, given, card), strengths(q, given, card))
            best = larger(best, larger(keeping, strengths(p, q, card)))
    return best


@inlined
def _write_going_on(
    cards: Array[int], hands: IntLanes, listed: int, swapped: IntLanes, row: Row
) -> None:
    """Each swap's payoff if the seat goes on, and the opponent makes its best swap and stops."""
    is_listed, by_card = _row(_COUNTING, 0) < listed, scratch(_BY_CARD_SIZE, np.int16)
    for number in range(NUM_SWAPS):
        (a, b, c), at = _three(cards, _KEPT, number), _AT.candidates + number * _SIZE
        for first in range(0, DECK_SIZE, BLOCK):
            best = larger(with_each(a, c, first), with_each(b, c, first))
            write_lanes(by_card, first, larger(with_each(a, b, first), best))
        x, y, z = _three(_COUNTING, _LEFT, number)
        with_x, with_y, with_z = by_card[cards[x]], by_card[cards[y]], by_card[cards[z]]
        least_lead = _row(_COUNTING, 0) + 1
        for given in range(HAND_SIZE):
            with_given = by_card[_row(hands, given)]
            for taken, left in (
                (x, max(with_y, with_z)),
                (y, max(with_x, with_z)),
                (z, max(with_x, with_y)),
            ):
                own = where(with_given > left, with_given, left)
                least_lead = smaller(least_lead, own - _row(swapped, HAND_SIZE * taken + given))
        losses = how_many(is_listed & (least_lead < 0))
        row[at + _OF.threat] = losses / listed
        row[at + _OF.go_on] = (how_many(is_listed & (least_lead > 0)) - losses) / listed


FEATURES = Encoding(LAYOUT, _write, -1.0, CHOICES._replace(size=CANDIDATE.size))
