"""The `compact` encoder of Banka bäver: the position and the latest events, a byte each."""

from kortspel.banka_baver.encoders.plain import NUM_RECENT
from kortspel.banka_baver.state import KINDS, LAYS, PENALTIES, PILE, TURNS_UP, BankaView
from kortspel.cards import DECK_SIZE, UNKNOWN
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
from kortspel.engine.events import card_of, kind_of, logged, seat_of
from kortspel.engine.layout import MAX_BYTE, Encoding, Layout, Part, Row, squashed
from kortspel.engine.sets import has
from kortspel.engine.state import MAX_PLAYERS, places_between

_LAYOUT = Layout(
    *SEATING.parts,
    seats("layer", 1, "the seat that laid the top card"),
    seats("claimant", 1, "the seat that is owed"),
    seats("next_to_lay", 1, "the seat that lays next if all wait"),
    Part("owed", 1, "the cards still owed", high=4),
    Part("rules", 2, "`pounce`, and whether an early pounce costs a card", high=1),
    amounts("early_rate", 1, "the rule option, times 255"),
    amounts("progress", 3, "cards laid over 40, piles taken over 4, and `max_cards` over 40"),
    Part("middle", 2, "how many cards are in the pile, and in the penalty cards", high=DECK_SIZE),
    Part("stack_sizes", MAX_PLAYERS, "each seat's cards, the viewer's first", high=DECK_SIZE),
    Part(
        "standing",
        MAX_PLAYERS,
        "for each seat, the sum of 1 if it is still in, 2 if barred, and 4 for a lost turn",
        high=7,
    ),
    amounts("reaction_ms", MAX_PLAYERS, "for each seat, 255 r / (r + 350)"),
    Part(
        "kinds",
        NUM_RECENT,
        f"the last {NUM_RECENT} events, newest first: each one's number in the table of events, "
        "plus 1",
        high=len(KINDS),
    ),
    seats("doers", NUM_RECENT, "the seat of each of those events"),
    cards("laid", NUM_RECENT, "the card of each of those events"),
    cards(
        "cards",
        DECK_SIZE,
        "the pile from its top, the penalty cards from the last paid, and then each stack from its "
        "top, the viewer's first; none for a card never shown",
    ),
)
_AT = _LAYOUT.at
_SLOT_BITS = 63  # a masked slot needs no check for a negative index


@compiled
def _write(view: BankaView, row: Row) -> None:
    write_seating(view, row)
    row[_AT.layer] = seat_entry(view, view.layer)
    row[_AT.claimant] = seat_entry(view, view.claimant)
    row[_AT.next_to_lay], row[_AT.owed] = seat_entry(view, view.next_to_lay), view.owed
    row[_AT.rules], row[_AT.rules + 1] = view.pounce, view.early_costs_card
    row[_AT.early_rate] = int(MAX_BYTE * view.early_rate + 0.5)
    row[_AT.progress] = amount_entry(view.cards_laid // 40)
    row[_AT.progress + 1] = amount_entry(view.piles_taken // 4)
    row[_AT.progress + 2] = amount_entry(view.max_cards // 40)

    pile, penalties = view.size[PILE], view.size[PENALTIES]
    row[_AT.middle], row[_AT.middle + 1] = pile, penalties
    _write_heap(view, PILE, row, _AT.cards + pile - 1, -1)
    _write_heap(view, PENALTIES, row, _AT.cards + pile + penalties - 1, -1)
    seat, at = int(view.seat), _AT.cards + pile + penalties
    for place in range(view.num_players):
        row[_AT.stack_sizes + place] = view.size[seat]
        row[_AT.standing + place] = (
            has(view.playing, seat) + 2 * has(view.barred, seat) + 4 * has(view.lost_turn, seat)
        )
        row[_AT.reaction_ms + place] = int(MAX_BYTE * squashed(view.reaction_ms[seat], 350.0))
        _write_heap(view, seat, row, at, 1)
        at += view.size[seat]
        seat = seat + 1 if seat + 1 < view.num_players else 0
    _write_events(view, row)


@inlined
def _write_events(view: BankaView, row: Row) -> None:
    # Read once, since for all that the compiler knows, writing a byte could change the view.
    newest, viewer, num_players = view.num_events - 1, int(view.seat), int(view.num_players)
    for age in range(min(newest + 1, NUM_RECENT)):
        event = logged(view, newest - age)
        kind = kind_of(event)
        row[_AT.kinds + age] = kind + 1
        row[_AT.doers + age] = places_between(viewer, seat_of(event), num_players) + 1
        row[_AT.laid + age] = (card_of(event, 0) + 1) * ((kind == LAYS) | (kind == TURNS_UP))


@inlined
def _write_heap(view: BankaView, heap: int, row: Row, at: int, onward: int) -> None:
    slot = view.front[heap] & _SLOT_BITS
    for _ in range(view.size[heap]):
        face = view.face[slot]
        row[at] = (face + 1) * (face != UNKNOWN)
        slot, at = view.behind[slot] & _SLOT_BITS, at + onward


COMPACT = Encoding(_LAYOUT, _write)
