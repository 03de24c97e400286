"""What a view's log tells of one seat's moves."""

from typing import NamedTuple

from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.events import card_of, kind_of, logged, oldest_logged, seat_of
from kortspel.engine.intrinsics import lowest
from kortspel.engine.sets import NONE, CardSet, only, without, without_lowest
from kortspel.stop_the_bus.events import SHOWS, STOPS, SWAPS, TURNS_UP
from kortspel.stop_the_bus.odds import cards_in
from kortspel.stop_the_bus.ranking import strength, strongest_with
from kortspel.stop_the_bus.state import BusView

NOT_GREEDY, SURELY_GREEDY = -1, 2


class Swap(NamedTuple):
    given: int
    taken: int
    passed_over: CardSet  # empty if no swap is known


@compiled
def last_swap(view: BusView, seat: int) -> Swap:
    """In this round."""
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
