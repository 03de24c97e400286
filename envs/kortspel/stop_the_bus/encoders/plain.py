"""The encoders of Stop the Bus that hold bare cards and events. Seats count from the viewer.

`cards` extends `table`. In `cards-v1` and `events`, a card is its rank and then its suit, so one
set of weights can read them all.
"""

from kortspel.cards import DECK_SIZE
from kortspel.engine.cards import CARD_SIZE, write_card
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.encoding import SEATING, cards_by_kind, news_parts, write_news, write_seating
from kortspel.engine.events import card_of, kind_of, logged, oldest_logged, seat_of
from kortspel.engine.intrinsics import count, lowest
from kortspel.engine.layout import Encoding, Layout, Part, Row, squashed
from kortspel.engine.sets import has, without_lowest
from kortspel.engine.state import MAX_PLAYERS, NOBODY, places_left
from kortspel.stop_the_bus.rules import observe
from kortspel.stop_the_bus.state import HAND_SIZE, KEEPS, KINDS, STOPS, SWAPS, BusState, BusView

STANDING = Layout(
    Part("tokens", MAX_PLAYERS, "per seat, t / (t + 3)"),
    Part("dealer", MAX_PLAYERS, "who dealt"),
    Part("stopper", MAX_PLAYERS, "who stopped, if anyone"),
    Part("rules", 3, "`tokens` as t / (t + 3), `stand_pat`, `max_turns` as m / (m + 20)"),
)
_OF = STANDING.at
TURNS = Part("turns", 1, "all players' turns this round, t / (t + 20)")

_TABLE = Layout(
    *SEATING.parts,
    Part("hand", DECK_SIZE, "the seat's cards"),
    Part("table", DECK_SIZE, "the open cards"),
    *STANDING.parts,
)
_CARDS = Layout(
    *_TABLE.parts,
    TURNS,
    Part("known", MAX_PLAYERS * DECK_SIZE, "per seat, the cards that it took and still holds"),
)
_STATE = Layout(*_CARDS.parts, Part("hands", MAX_PLAYERS * DECK_SIZE, "every seat's cards"))
_AT = _STATE.at


@inlined
def write_standing(view: BusView, row: Row, at: int) -> None:
    for seat in range(view.num_players):
        row[at + _OF.tokens + places_left(view, seat)] = squashed(view.tokens[seat], 3.0)
    row[at + _OF.dealer + places_left(view, view.dealer)] = 1.0
    if view.stopper != NOBODY:
        row[at + _OF.stopper + places_left(view, view.stopper)] = 1.0
    row[at + _OF.rules] = squashed(view.starting_tokens, 3.0)
    row[at + _OF.rules + 1] = view.stand_pat
    row[at + _OF.rules + 2] = squashed(view.max_turns, 20.0)


@compiled
def _write_table(view: BusView, row: Row) -> None:
    write_seating(view, row)
    for slot in range(3):
        row[_AT.hand + view.hand[slot]] = has(view.playing, view.seat)
        row[_AT.table + view.table[slot]] = 1.0
    write_standing(view, row, _AT.tokens)


@compiled
def _write_cards(view: BusView, row: Row) -> None:
    _write_table(view, row)
    row[_AT.turns] = squashed(view.turns, 20.0)
    for seat in range(view.num_players):
        if has(view.playing, seat):
            at = _AT.known + DECK_SIZE * places_left(view, seat)
            for card in range(DECK_SIZE):
                row[at + card] = has(view.known[seat], card)


@compiled
def _write_state(state: BusState, row: Row) -> None:
    view = observe(state, 0)
    _write_cards(view, row)
    for seat in range(view.num_players):
        for card in state.hands[seat]:
            row[_AT.hands + DECK_SIZE * seat + card] = has(view.playing, seat)


TABLE = Encoding(_TABLE, _write_table)
CARDS = Encoding(_CARDS, _write_cards)
WHOLE_STATE = Encoding(_STATE, _write_state)


NUM_MOVES = 32
MOVE = Layout(
    Part("given", CARD_SIZE, "blank if the hand was kept"),
    Part("taken", CARD_SIZE, "the same"),
    Part("kept", 1, "whether the hand was kept"),
    Part("stopped", 1, "whether the move stopped the bus"),
    Part("seat", 1, "who moved, as (places from the viewer + 1) / 16"),
)
_THREE_CARDS = HAND_SIZE * CARD_SIZE
_SLOTS = range(0, _THREE_CARDS, CARD_SIZE)

_NOW = Layout(
    *SEATING.parts,
    *STANDING.parts,
    Part("hand", _THREE_CARDS, f"the seat's cards by slot, as 3 rows of {CARD_SIZE}", _SLOTS),
    Part("table", _THREE_CARDS, "the open cards, likewise", _SLOTS),
)
_CARDS_V1 = Layout(
    *_NOW.parts,
    TURNS,
    Part(
        "known",
        MAX_PLAYERS * _THREE_CARDS,
        "per seat, the cards that it took and still holds, as 3 rows in card order",
    ),
    Part(
        "moves",
        NUM_MOVES * MOVE.size,
        f"this round's last moves, newest first, as {NUM_MOVES} rows of {MOVE.size}",
    ),
)
_EVENTS = Layout(*_NOW.parts, *news_parts(BusView, KINDS))
_HISTORY_AT, _HISTORY_OF, _MOVE_SIZE, _NEWS = _CARDS_V1.at, MOVE.at, MOVE.size, _NOW.size
_CARDS_BY_KIND = cards_by_kind(KINDS)


@compiled
def _write_now(view: BusView, row: Row) -> None:
    write_seating(view, row)
    write_standing(view, row, _HISTORY_AT.tokens)
    for slot in range(HAND_SIZE):
        if has(view.playing, view.seat):
            write_card(view.hand[slot], row, _HISTORY_AT.hand + slot * CARD_SIZE)
        write_card(view.table[slot], row, _HISTORY_AT.table + slot * CARD_SIZE)


@inlined
def _write_known(view: BusView, row: Row) -> None:
    for seat in range(view.num_players):
        if has(view.playing, seat):
            known, at = view.known[seat], _HISTORY_AT.known + places_left(view, seat) * _THREE_CARDS
            for slot in range(count(known)):
                write_card(lowest(known), row, at + slot * CARD_SIZE)
                known = without_lowest(known)


@inlined
def _write_moves(view: BusView, row: Row) -> None:
    index, first = view.num_events, max(view.round_start, oldest_logged(view))
    moves = 0
    while index > first and moves < NUM_MOVES:
        index -= 1
        event, at = logged(view, index), _HISTORY_AT.moves + moves * _MOVE_SIZE
        kind = kind_of(event)
        if kind == STOPS:  # it is announced after its move
            row[at + _HISTORY_OF.stopped] = 1.0
        elif kind == SWAPS:
            write_card(card_of(event, 0), row, at + _HISTORY_OF.given)
            write_card(card_of(event, 1), row, at + _HISTORY_OF.taken)
        if kind in (SWAPS, KEEPS):
            row[at + _HISTORY_OF.kept] = kind == KEEPS
            row[at + _HISTORY_OF.seat] = (places_left(view, seat_of(event)) + 1) / MAX_PLAYERS
            moves += 1


@compiled
def _write_cards_v1(view: BusView, row: Row) -> None:
    _write_now(view, row)
    row[_HISTORY_AT.turns] = squashed(view.turns, 20.0)
    _write_known(view, row)
    _write_moves(view, row)


@compiled
def _write_events(view: BusView, row: Row) -> None:
    _write_now(view, row)
    write_news(view, _CARDS_BY_KIND, HAND_SIZE, row, _NEWS)


CARDS_V1 = Encoding(_CARDS_V1, _write_cards_v1)
EVENTS = Encoding(_EVENTS, _write_events)
