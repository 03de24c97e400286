"""The encoders of Banka bäver that hold bare cards and events. Seats count from the viewer.

`cards` extends `table`. In `cards-v1` and `events`, a card is its rank and then its suit, so one
set of weights can read them all.
"""

from kortspel.banka_baver.rules import observe
from kortspel.banka_baver.state import KINDS, PENALTIES, PILE, BankaState, BankaView, back_card
from kortspel.cards import DECK_SIZE
from kortspel.engine.cards import CARD_SIZE, Card, write_card
from kortspel.engine.compiling import compiled
from kortspel.engine.encoding import (
    SEATING,
    cards_by_kind,
    news_parts,
    one_hot_part,
    write_news,
    write_one_hot,
    write_seating,
    write_seats,
)
from kortspel.engine.layout import Encoding, Layout, Part, Row, squashed
from kortspel.engine.state import MAX_PLAYERS, NOBODY, places_left
from kortspel.engine.structs import Array

_TABLE = Layout(
    *SEATING.parts,
    Part("top_card", CARD_SIZE, "its rank, then its suit", cards=[0]),
    Part("middle", 2, "the share of the deck in the pile, and in the penalty cards"),
    Part("stack_sizes", MAX_PLAYERS, "per seat, its share of the deck"),
    Part("layer", MAX_PLAYERS, "who laid the top card"),
    Part("claimant", MAX_PLAYERS, "who is owed, if anyone"),
    Part("owed", 5, "0 to 4 cards"),
    Part("next_to_lay", MAX_PLAYERS, "who lays next if all wait, if anyone"),
    Part("barred", MAX_PLAYERS, "the seats that are barred"),
    Part("lost_turn", MAX_PLAYERS, "the seats that will be passed over"),
    Part("reaction_ms", MAX_PLAYERS, "per seat, r / (r + 350)"),
    Part("rules", 4, "`pounce`, `early_rate`, whether early costs a card, m / (m + 10,000) cards"),
)
PROGRESS = Part("progress", 2, "cards laid as c / (c + 1,000), and piles taken as p / (p + 100)")
_CARDS = Layout(
    *_TABLE.parts,
    PROGRESS,
    Part(
        "cards",
        DECK_SIZE * CARD_SIZE,
        "rank and suit of all 52, blank if never shown: the pile from its top, the penalty "
        "cards from the last paid, then each stack from its top",
    ),
)
_STATE = Layout(
    *_CARDS.parts,
    Part("true_cards", DECK_SIZE * CARD_SIZE, "as `cards`, with none blank"),
    Part("slapping", MAX_PLAYERS, "the seats that have chosen to slap in this window"),
    Part("pouncing", MAX_PLAYERS, "the seats that have chosen to pounce"),
)
_AT = _STATE.at


@compiled
def write_table(view: BankaView, row: Row) -> None:
    write_seating(view, row)
    if view.size[PILE]:
        write_card(back_card(view, PILE), row, _AT.top_card)
    row[_AT.middle] = view.size[PILE] / DECK_SIZE
    row[_AT.middle + 1] = view.size[PENALTIES] / DECK_SIZE
    for seat in range(view.num_players):
        row[_AT.stack_sizes + places_left(view, seat)] = view.size[seat] / DECK_SIZE
        row[_AT.reaction_ms + places_left(view, seat)] = squashed(view.reaction_ms[seat], 350.0)
    row[_AT.layer + places_left(view, view.layer)] = 1.0
    if view.claimant != NOBODY:
        row[_AT.claimant + places_left(view, view.claimant)] = 1.0
    if view.next_to_lay != NOBODY:
        row[_AT.next_to_lay + places_left(view, view.next_to_lay)] = 1.0
    row[_AT.owed + view.owed] = 1.0
    write_seats(view, view.barred, row, _AT.barred)
    write_seats(view, view.lost_turn, row, _AT.lost_turn)
    row[_AT.rules] = view.pounce
    row[_AT.rules + 1] = view.early_rate
    row[_AT.rules + 2] = view.early_costs_card
    row[_AT.rules + 3] = squashed(view.max_cards, 10_000.0)


@compiled
def _write_heaps(view: BankaView, faces: Array[Card], row: Row, at: int) -> None:
    for place in range(-2, view.num_players):
        in_middle = place < 0
        heap = PILE + place + 2 if in_middle else (view.seat + place) % view.num_players
        slot, size = view.front[heap], view.size[heap]
        for i in range(size):
            write_card(faces[slot], row, at + CARD_SIZE * (size - 1 - i if in_middle else i))
            slot = view.behind[slot]
        at += CARD_SIZE * size


@compiled
def write_progress(view: BankaView, row: Row) -> None:
    row[_AT.progress] = squashed(view.cards_laid, 1000.0)
    row[_AT.progress + 1] = squashed(view.piles_taken, 100.0)


@compiled
def _write_cards(view: BankaView, row: Row) -> None:
    write_table(view, row)
    write_progress(view, row)
    _write_heaps(view, view.face, row, _AT.cards)


@compiled
def _write_state(state: BankaState, row: Row) -> None:
    view = observe(state, 0)
    _write_cards(view, row)
    _write_heaps(view, state.deck, row, _AT.true_cards)
    write_seats(view, state.slapping, row, _AT.slapping)
    write_seats(view, state.pouncing, row, _AT.pouncing)


TABLE = Encoding(_TABLE, write_table)
CARDS = Encoding(_CARDS, _write_cards)
WHOLE_STATE = Encoding(_STATE, _write_state)


NUM_RECENT = 16
PLACE = Layout(
    Part("card", CARD_SIZE, "blank if it has never been shown"),
    Part("pile", 1, "whether it lies in the pile"),
    Part("penalty", 1, "whether it is a penalty card"),
    Part("seat", 1, "whose stack it is in, as (places from the viewer + 1) / 16"),
    Part("above", 1, "the cards that lie on it, over 64; a penalty card lies on those paid before"),
    Part("below", 1, "the cards that lie under it, over 64"),
)
_CARDS_V1 = Layout(
    *TABLE.layout.parts,
    PROGRESS,
    Part(
        "places",
        DECK_SIZE * PLACE.size,
        f"{DECK_SIZE} rows of {PLACE.size}: each stack, the pile and the penalty cards, all from "
        "their top",
    ),
    one_hot_part("recent", NUM_RECENT, KINDS, "the game's last events"),
)
_EVENTS = Layout(*TABLE.layout.parts, *news_parts(BankaView, KINDS))
_HISTORY_AT, _HISTORY_OF, _PLACE_SIZE, _NEWS = _CARDS_V1.at, PLACE.at, PLACE.size, TABLE.layout.size
_CARDS_BY_KIND = cards_by_kind(KINDS)


@compiled
def _write_heap(view: BankaView, heap: int, row: Row, start: int) -> int:
    """Returns where the next heap starts."""
    slot, size, is_stack = view.front[heap], view.size[heap], heap < MAX_PLAYERS
    for from_front in range(size):
        above = from_front if is_stack else size - 1 - from_front
        at = start + above * _PLACE_SIZE
        write_card(view.face[slot], row, at + _HISTORY_OF.card)
        row[at + _HISTORY_OF.pile], row[at + _HISTORY_OF.penalty] = heap == PILE, heap == PENALTIES
        row[at + _HISTORY_OF.seat] = (
            (places_left(view, heap) + 1) / MAX_PLAYERS if is_stack else 0.0
        )
        row[at + _HISTORY_OF.above], row[at + _HISTORY_OF.below] = (
            above / 64,
            (size - 1 - above) / 64,
        )
        slot = view.behind[slot]
    return start + size * _PLACE_SIZE


@compiled
def _write_cards_v1(view: BankaView, row: Row) -> None:
    write_table(view, row)
    write_progress(view, row)
    at = _HISTORY_AT.places
    for places in range(view.num_players):
        at = _write_heap(view, (view.seat + places) % view.num_players, row, at)
    at = _write_heap(view, PILE, row, at)
    _write_heap(view, PENALTIES, row, at)
    write_one_hot(view, 0, NUM_RECENT, _CARDS_BY_KIND, 1, row, _HISTORY_AT.recent)


@compiled
def _write_events(view: BankaView, row: Row) -> None:
    write_table(view, row)
    write_news(view, _CARDS_BY_KIND, 1, row, _NEWS)


CARDS_V1 = Encoding(_CARDS_V1, _write_cards_v1)
EVENTS = Encoding(_EVENTS, _write_events)
