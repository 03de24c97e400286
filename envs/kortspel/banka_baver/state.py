"""What there is to know at a table of Banka bäver, and who knows it.

The cards lie in *heaps*: the seats' stacks, the pile and the penalty cards. Each is a queue. A
stack runs from its top, the pile from its bottom, and the penalty cards in the order paid. Queues
link *slots*, which are places in the deal. Everyone can follow a slot around the table, but its
face is UNKNOWN until that card has been shown.
"""

from typing import Annotated

from kortspel.cards import DECK_SIZE
from kortspel.engine.cards import Card
from kortspel.engine.sets import CardSet, SeatSet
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
