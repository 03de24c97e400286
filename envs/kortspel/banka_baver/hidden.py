"""The cards that a view of Banka bäver does not show, dealt at random."""

import numpy as np

from kortspel.banka_baver.state import BankaState
from kortspel.cards import DECK_SIZE, UNKNOWN
from kortspel.engine.chance import SHUFFLE, shuffle_front, stream_for
from kortspel.engine.compiling import compiled
from kortspel.engine.intrinsics import count, lowest, scratch
from kortspel.engine.sets import NONE, without_lowest


@compiled
def resample(state: BankaState) -> None:
    """Shuffle the unshown cards into their slots. Those who have chosen are taken to wait."""
    view = state.seen
    cards = scratch(DECK_SIZE, np.int8)
    unshown, number = view.unshown, count(view.unshown)
    for i in range(number):
        cards[i] = lowest(unshown)
        unshown = without_lowest(unshown)
    shuffle_front(cards, number, number, stream_for(state.seed, SHUFFLE, 0))
    for slot in range(DECK_SIZE):
        state.deck[slot] = view.face[slot]
        if view.face[slot] == UNKNOWN:
            number -= 1
            state.deck[slot] = cards[number]
    state.slapping = state.pouncing = state.timed = NONE
