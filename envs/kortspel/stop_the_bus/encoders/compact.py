"""The `compact` encoder of Stop the Bus: the position and the round's moves, a byte each."""

from kortspel.engine.compact import (
    SEATING,
    amount_entry,
    amounts,
    cards,
    seat_entry,
    seats,
    write_seating,
)
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.events import card_of, kind_of, logged, oldest_logged, seat_of
from kortspel.engine.intrinsics import lowest
from kortspel.engine.layout import Encoding, Layout, Part, Row
from kortspel.engine.sets import NONE, has, without_lowest
from kortspel.engine.state import MAX_PLAYERS, places_left
from kortspel.stop_the_bus.encoders.plain import NUM_MOVES
from kortspel.stop_the_bus.state import HAND_SIZE, KEEPS, SWAPS, BusView

_LAYOUT = Layout(
    *SEATING.parts,
    seats("dealer", 1, "the seat that dealt"),
    seats("stopper", 1, "the seat that stopped the bus"),
    amounts("turns", 1, "all players' turns this round"),
    amounts("rules", 2, "the rule options `tokens` and `max_turns`"),
    Part("stand_pat", 1, "the rule option", high=1),
    amounts("tokens", MAX_PLAYERS, "each seat's tokens, the viewer's first"),
    seats(
        "movers", NUM_MOVES, f"who made each of this round's last {NUM_MOVES} moves, newest first"
    ),
    cards("hand", HAND_SIZE, "the seat's cards by slot"),
    cards("table", HAND_SIZE, "the open cards by slot"),
    cards("known", MAX_PLAYERS * HAND_SIZE, "three for each seat: those it took and still holds"),
    cards("given", NUM_MOVES, "the card given in each of those moves; none if the hand was kept"),
    cards("taken", NUM_MOVES, "the card taken in each of those moves"),
)
_AT = _LAYOUT.at


@compiled
def _write(view: BusView, row: Row) -> None:
    write_seating(view, row)
    row[_AT.dealer] = seat_entry(view, view.dealer)
    row[_AT.stopper] = seat_entry(view, view.stopper)
    row[_AT.turns], row[_AT.stand_pat] = amount_entry(view.turns), view.stand_pat
    row[_AT.rules] = amount_entry(view.starting_tokens)
    row[_AT.rules + 1] = amount_entry(view.max_turns)
    for slot in range(HAND_SIZE):
        row[_AT.hand + slot] = view.hand[slot] + 1 if has(view.playing, view.seat) else 0
        row[_AT.table + slot] = view.table[slot] + 1
    for seat in range(view.num_players):
        place = places_left(view, seat)
        known = view.known[seat] if has(view.playing, seat) else NONE
        row[_AT.tokens + place] = amount_entry(view.tokens[seat])
        for slot in range(HAND_SIZE):
            row[_AT.known + HAND_SIZE * place + slot] = lowest(known) + 1 if known else 0
            known = without_lowest(known)
    _write_moves(view, row)


@inlined
def _write_moves(view: BusView, row: Row) -> None:
    index, first, moves = view.num_events, max(view.round_start, oldest_logged(view)), 0
    while index > first and moves < NUM_MOVES:
        index -= 1
        event = logged(view, index)
        if kind_of(event) == SWAPS:
            row[_AT.given + moves] = card_of(event, 0) + 1
            row[_AT.taken + moves] = card_of(event, 1) + 1
        if kind_of(event) in (SWAPS, KEEPS):
            row[_AT.movers + moves] = places_left(view, seat_of(event)) + 1
            moves += 1


COMPACT = Encoding(_LAYOUT, _write)
