"""The encoders of Banka bäver that tell what has happened. Seats count from the viewer.

In both, a card is its rank and then its suit, so one set of weights can read them all.
"""

from kortspel.banka_baver.encoders import PROGRESS, TABLE, write_progress, write_table
from kortspel.banka_baver.events import KINDS
from kortspel.banka_baver.state import PENALTIES, PILE, BankaView
from kortspel.cards import DECK_SIZE
from kortspel.engine.cards import CARD_SIZE, write_card
from kortspel.engine.compiling import compiled
from kortspel.engine.event_encoding import (
    cards_by_kind,
    news_parts,
    one_hot_part,
    write_news,
    write_one_hot,
)
from kortspel.engine.layout import Encoding, Layout, Part, Row
from kortspel.engine.state import MAX_PLAYERS, places_left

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
_AT, _OF, _PLACE_SIZE, _NEWS = _CARDS_V1.at, PLACE.at, PLACE.size, TABLE.layout.size
_CARDS_BY_KIND = cards_by_kind(KINDS)


@compiled
def _write_heap(view: BankaView, heap: int, row: Row, start: int) -> int:
    """Returns where the next heap starts."""
    slot, size, is_stack = view.front[heap], view.size[heap], heap < MAX_PLAYERS
    for from_front in range(size):
        above = from_front if is_stack else size - 1 - from_front
        at = start + above * _PLACE_SIZE
        write_card(view.face[slot], row, at + _OF.card)
        row[at + _OF.pile], row[at + _OF.penalty] = heap == PILE, heap == PENALTIES
        row[at + _OF.seat] = (places_left(view, heap) + 1) / MAX_PLAYERS if is_stack else 0.0
        row[at + _OF.above], row[at + _OF.below] = above / 64, (size - 1 - above) / 64
        slot = view.behind[slot]
    return start + size * _PLACE_SIZE


@compiled
def _write_cards_v1(view: BankaView, row: Row) -> None:
    write_table(view, row)
    write_progress(view, row)
    at = _AT.places
    for places in range(view.num_players):
        at = _write_heap(view, (view.seat + places) % view.num_players, row, at)
    at = _write_heap(view, PILE, row, at)
    _write_heap(view, PENALTIES, row, at)
    write_one_hot(view, 0, NUM_RECENT, _CARDS_BY_KIND, 1, row, _AT.recent)


@compiled
def _write_events(view: BankaView, row: Row) -> None:
    write_table(view, row)
    write_news(view, _CARDS_BY_KIND, 1, row, _NEWS)


CARDS_V1 = Encoding(_CARDS_V1, _write_cards_v1)
EVENTS = Encoding(_EVENTS, _write_events)
