"""The state of Banka bäver, its events, and how cards move between its heaps.

The cards lie in *heaps*: the seats' stacks, the pile and the penalty cards. Each is a queue. A
stack runs from its top, the pile from its bottom, and the penalty cards in the order paid. Queues
link *slots*, which are places in the deal. Everyone can follow a slot around the table, but its
face is UNKNOWN until that card has been shown.
"""

from typing import Annotated

import numpy as np

from kortspel.cards import DECK_SIZE, UNKNOWN
from kortspel.engine.cards import Card
from kortspel.engine.chance import SHUFFLE, shuffle_front, stream_for
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.events import EventKind
from kortspel.engine.intrinsics import count, lowest, scratch
from kortspel.engine.sets import (
    NONE,
    CardSet,
    SeatSet,
    minus,
    only,
    only_if,
    without,
    without_lowest,
)
from kortspel.engine.state import MAX_PLAYERS, Seat, StateRecord, ViewRecord
from kortspel.engine.structs import Array, Flag, Float32, Float64, Int8, Int32

# A seat's stack is the heap of its own number.
PILE, PENALTIES = MAX_PLAYERS, MAX_PLAYERS + 1
NUM_HEAPS = MAX_PLAYERS + 2


class BankaView(ViewRecord):
    # The rule options
    reaction_ms: Annotated[Array[Float32], MAX_PLAYERS]
    pounce: Flag
    early_rate: Float64
    early_costs_card: Flag  # or else a turn
    max_cards: Int32

    layer: Seat  # who laid the top card
    claimant: Seat  # NOBODY without a court card on this pile
    owed: Int8  # the cards still owed to the claimant
    lays_after: Seat  # the next card comes from the first seat to the left of this one
    next_to_lay: Seat  # if all wait; NOBODY if the pile would be handed over
    match: Flag  # whether the pile may be slapped
    yet_to_choose: SeatSet  # in this window
    holding: SeatSet  # the seats that have a card
    barred: SeatSet
    lost_turn: SeatSet
    cards_laid: Int32
    piles_taken: Int32

    size: Annotated[Array[Int8], NUM_HEAPS]
    front: Annotated[Array[Int8], NUM_HEAPS]  # each heap's first slot
    back: Annotated[Array[Int8], NUM_HEAPS]  # and its last
    behind: Annotated[Array[Int8], DECK_SIZE]  # by slot, the next in its heap
    face: Annotated[Array[Card], DECK_SIZE]  # by slot
    unshown: CardSet  # the cards that have never lain face up
    shown: Annotated[Array[CardSet], NUM_HEAPS]  # the other cards, by heap

    log: Annotated[Array[Int32], 256]  # room for all that a barred seat sits through


class BankaState(StateRecord):
    seen: BankaView
    deck: Annotated[Array[Card], DECK_SIZE]  # the card in each slot
    slapping: SeatSet  # in the open window
    pouncing: SeatSet  # on the next card
    timed: SeatSet  # a seat whose slap was measured
    timed_ms: Float32


STEPS_PER_MS = 10

KINDS = (
    EventKind("lay", "`cards` is the card laid", cards=1),
    EventKind("claim", "the seat is now owed `amount` cards", steps_per_unit=1),
    EventKind("slap", "the seat slaps a match after `amount` ms", steps_per_unit=STEPS_PER_MS),
    EventKind("wrong_slap", "the seat slaps with no match showing"),
    EventKind("pounce", "the seat's pounce lands on time"),
    EventKind("early_pounce", "the seat's pounce lands before the card"),
    EventKind("penalty", "the seat pays its top card, face down"),
    EventKind("barred", "the seat has no card to pay"),
    EventKind("passed_over", "the seat loses this turn"),
    EventKind("take", "the seat takes the pile, of `amount` cards", steps_per_unit=1),
    EventKind("out", "the seat has no card left"),
    EventKind("turn_up", "`cards` is a leftover that starts the pile", cards=1, checked=False),
)
LAYS, CLAIMS, SLAPS, SLAPS_WRONGLY, POUNCES_ON_TIME, POUNCES_EARLY = range(6)
PAYS, BARRED, PASSED_OVER, TAKES, GOES_OUT, TURNS_UP = range(6, len(KINDS))


@inlined
def _as_set(card: int) -> CardSet:
    return only_if(card != UNKNOWN, card)


@inlined
def take_top(view: BankaView, seat: int) -> int:
    slot = view.front[seat]
    view.front[seat] = view.behind[slot]
    view.size[seat] -= 1
    view.shown[seat] = minus(view.shown[seat], _as_set(view.face[slot]))
    if view.size[seat] == 0:
        view.holding = without(view.holding, seat)
    return slot


@inlined
def _join(view: BankaView, heap: int, front: int, back: int, size: int, shown: CardSet) -> None:
    if view.size[heap]:
        view.behind[view.back[heap]] = front
    else:
        view.front[heap] = front
    view.back[heap] = back
    view.size[heap] += size
    view.shown[heap] |= shown
    if heap < MAX_PLAYERS:
        view.holding |= only(heap)


@inlined
def add(view: BankaView, heap: int, slot: int) -> None:
    _join(view, heap, slot, slot, 1, _as_set(view.face[slot]))


@inlined
def move_all(view: BankaView, heap: int, seat: int) -> None:
    if view.size[heap]:
        _join(view, seat, view.front[heap], view.back[heap], view.size[heap], view.shown[heap])
        view.size[heap] = view.shown[heap] = 0


@inlined
def show(view: BankaView, slot: int, card: int) -> None:
    view.face[slot] = card
    view.unshown = without(view.unshown, card)


@inlined
def front_card(view: BankaView, heap: int) -> int:
    return view.face[view.front[heap]]


@inlined
def back_card(view: BankaView, heap: int) -> int:
    return view.face[view.back[heap]]


def slots_in(view: BankaView, heap: int) -> list[int]:
    """A heap's slots from its front, for callers in Python."""
    behind, slots = view.behind, [view.front[heap]]
    for _ in range(view.size[heap]):
        slots.append(behind[slots[-1]])
    return slots[:-1]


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
