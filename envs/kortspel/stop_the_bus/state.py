"""What there is to know at a table of Stop the Bus, and who knows it."""

from typing import Annotated, TypeAlias

from kortspel.engine.cards import Card
from kortspel.engine.sets import CardSet
from kortspel.engine.state import MAX_PLAYERS, Seat, StateRecord, ViewRecord
from kortspel.engine.structs import Array, Flag, Int32, Int64

HAND_SIZE = 3
ThreeCards: TypeAlias = Annotated[Array[Card], HAND_SIZE]  # always in card order


class BusView(ViewRecord):
    starting_tokens: Int32  # the rule option `tokens`
    max_turns: Int32  # the rule option
    stand_pat: Flag  # the rule option
    dealer: Seat
    stopper: Seat  # NOBODY until the bus stops
    turns: Int32  # all players' turns this round
    round_start: Int64  # `num_events` before this round's deal
    hand: ThreeCards  # the viewer's own
    table: ThreeCards
    tokens: Annotated[Array[Int32], MAX_PLAYERS]
    known: Annotated[Array[CardSet], MAX_PLAYERS]  # the cards that each seat took and still holds


class BusState(StateRecord):
    seen: BusView
    hands: Annotated[Array[ThreeCards], MAX_PLAYERS]
    rounds: Int64  # dealt so far, which picks the next shuffle
