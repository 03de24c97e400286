"""The state of Stop the Bus and each seat's view of it, with its actions and its events."""

from typing import Annotated, TypeAlias

from kortspel.engine.cards import Card
from kortspel.engine.compiling import inlined
from kortspel.engine.events import EventKind
from kortspel.engine.sets import CardSet, set_of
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


NUM_SWAPS = AND_STOP = 9
KEEP = 18

ANY_SWAP = set_of(*range(NUM_SWAPS))
ANY_SWAP_AND_STOP = set_of(*range(AND_STOP, KEEP))

_SWAPS = [f"give hand slot {swap // 3}, take table slot {swap % 3}" for swap in range(NUM_SWAPS)]
MEANINGS = (*_SWAPS, *(f"{swap}, then stop the bus" for swap in _SWAPS), "keep the hand")


@inlined
def swap_action(hand_slot: int, table_slot: int, stop: bool) -> int:
    return 3 * hand_slot + table_slot + (AND_STOP if stop else 0)


@inlined
def slots_swapped(action: int) -> tuple[int, int]:
    """The hand's slot and the table's, for any action but KEEP."""
    swap = action - AND_STOP if action >= AND_STOP else action
    return swap // 3, swap % 3


@inlined
def asks_to_stop(action: int) -> bool:
    """Keeping the hand does too, unless the bus has already stopped."""
    return action >= AND_STOP


KINDS = (
    EventKind("deal", "the seat deals a new round"),
    EventKind("swap", "`cards` are the one given and the one taken", cards=2),
    EventKind("keep", "the seat keeps its hand"),
    EventKind("stop", "the seat stops the bus, after its swap or keep"),
    EventKind("show", "`cards` are the seat's hand at the showdown", cards=3),
    EventKind("lose_token", "the seat had the worst hand"),
    EventKind("spared", "all tied on their last token, so the seat keeps it"),
    EventKind("out", "the seat has no token left"),
    EventKind("turn_up", "`cards` are the table's, after a deal", cards=3, checked=False),
)
DEALS, SWAPS, KEEPS, STOPS, SHOWS, LOSES_TOKEN, SPARED, GOES_OUT, TURNS_UP = range(len(KINDS))
