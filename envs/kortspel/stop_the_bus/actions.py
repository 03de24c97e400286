"""How the actions of Stop the Bus are numbered: nine swaps, the same with a stop, and keeping."""

from kortspel.engine.compiling import inlined
from kortspel.engine.sets import set_of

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
