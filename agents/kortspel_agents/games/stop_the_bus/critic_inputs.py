"""What the all-seeing critic reads of Stop the Bus: how the hands really compare."""

from kortspel.engine.compiling import compiled
from kortspel.engine.intrinsics import count
from kortspel.engine.layout import Encoding, Layout, Part, Row
from kortspel.engine.state import NOBODY, left_of
from kortspel.stop_the_bus.ranking import SHARE_BEATEN, strength
from kortspel.stop_the_bus.rules import strongest_swap
from kortspel.stop_the_bus.state import BusState

_SEATS, _PER_SEAT = 4, 6
_LAYOUT = Layout(
    Part(
        "seats",
        _SEATS * _PER_SEAT,
        "in turn from the seat to act: the share of hands that its own beats, the same after its "
        "best swap, whether each of those is below the best swap of the seat to act, whether it "
        "stopped, and whether it is on its last token",
    ),
    Part("round", 3, "whether the bus has stopped, 1 / players, and the weakest opponent's share"),
)
_AT = _LAYOUT.at


@compiled
def _write(state: BusState, row: Row) -> None:
    view = state.seen
    seat, weakest = view.to_act, 1.0
    own_best = strongest_swap(state.hands[seat], view.table)[1]
    for turn in range(count(view.playing)):
        hand = state.hands[seat]
        held, at = strength(hand[0], hand[1], hand[2]), _AT.seats + turn * _PER_SEAT
        if turn:
            weakest = min(weakest, float(SHARE_BEATEN[held]))
        if turn < _SEATS:
            best = strongest_swap(hand, view.table)[1]
            row[at], row[at + 1] = SHARE_BEATEN[held], SHARE_BEATEN[best]
            row[at + 2], row[at + 3] = held < own_best, best < own_best
            row[at + 4], row[at + 5] = seat == view.stopper, view.tokens[seat] == 1
        seat = left_of(seat, view.playing)
    row[_AT.round], row[_AT.round + 1] = view.stopper != NOBODY, 1 / count(view.playing)
    row[_AT.round + 2] = weakest


CRITIC_INPUTS = Encoding(_LAYOUT, _write)
