"""The plain encoders of Banka bäver. Each extends the last. Seats count from the viewer."""

from kortspel.banka_baver.heaps import back_card
from kortspel.banka_baver.rules import observe
from kortspel.banka_baver.state import PENALTIES, PILE, BankaState, BankaView
from kortspel.cards import DECK_SIZE
from kortspel.engine.cards import CARD_SIZE, Card, write_card
from kortspel.engine.compiling import compiled
from kortspel.engine.layout import Encoding, Layout, Part, Row, squashed
from kortspel.engine.seating import SEATING, write_seating, write_seats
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
