"""The plain encoders of Stop the Bus. Each extends the last. Seats count from the viewer."""

from kortspel.cards import DECK_SIZE
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.layout import Encoding, Layout, Part, Row, squashed
from kortspel.engine.seating import SEATING, write_seating
from kortspel.engine.sets import has
from kortspel.engine.state import MAX_PLAYERS, NOBODY, places_left
from kortspel.stop_the_bus.rules import observe
from kortspel.stop_the_bus.state import BusState, BusView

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
