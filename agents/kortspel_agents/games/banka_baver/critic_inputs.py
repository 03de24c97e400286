"""What the all-seeing critic reads of Banka bäver: the next cards, shown or not."""

from kortspel.banka_baver.rules import DEBT, would_match
from kortspel.banka_baver.state import PILE, BankaState
from kortspel.cards import DECK_SIZE, UNKNOWN
from kortspel.engine.cards import rank_of
from kortspel.engine.compiling import compiled
from kortspel.engine.intrinsics import count
from kortspel.engine.layout import Encoding, Layout, Part, Row
from kortspel.engine.state import left_of

_SEATS, _DEPTH, _PER_CARD = 4, 4, 3
_PER_SEAT = 3 + _DEPTH * _PER_CARD
_LAYOUT = Layout(
    Part(
        "seats",
        _SEATS * _PER_SEAT,
        "in turn from the seat to act: whether it lays next, whether it is owed, the debts of all "
        "its unshown cards, and of its top cards whether each is unshown, its debt, and its match",
    ),
    Part("pile", 2, "its share of the deck, and the cards owed over 4"),
)
_AT = _LAYOUT.at


@compiled
def _write(state: BankaState, row: Row) -> None:
    view = state.seen
    seat = view.to_act
    for turn in range(min(count(view.playing), _SEATS)):
        at, slot = _AT.seats + turn * _PER_SEAT, view.front[seat]
        row[at], row[at + 1] = seat == view.next_to_lay, seat == view.claimant
        for depth in range(view.size[seat]):
            card, unshown = state.deck[slot], view.face[slot] == UNKNOWN
            row[at + 2] += unshown * DEBT[rank_of(card)] / 20
            if depth < _DEPTH:
                own = at + 3 + depth * _PER_CARD
                row[own], row[own + 1] = unshown, DEBT[rank_of(card)] / 4
                row[own + 2] = would_match(view, card)
            slot = view.behind[slot]
        seat = left_of(seat, view.playing)
    row[_AT.pile], row[_AT.pile + 1] = view.size[PILE] / DECK_SIZE, view.owed / 4


CRITIC_INPUTS = Encoding(_LAYOUT, _write)
