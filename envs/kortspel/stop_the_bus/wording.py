"""The moves of Stop the Bus in words."""

from kortspel.cards import pretty
from kortspel.stop_the_bus.actions import KEEP, asks_to_stop, slots_swapped
from kortspel.stop_the_bus.ranking import name_hand
from kortspel.stop_the_bus.view import StopTheBusView


def name_move(view: StopTheBusView, action: int) -> tuple[str, str]:
    if action == KEEP:
        name = "Stop as you are" if view.stopper is None else "Stand pat"
        return name, f"That keeps {name_hand(view.hand)}."
    hand_slot, table_slot = slots_swapped(action)
    given, taken = view.hand[hand_slot], view.table[table_slot]
    hand = [taken if card == given else card for card in view.hand]
    stopping = ", and stop" if asks_to_stop(action) else ""
    return (
        f"Swap {pretty(given)} for {pretty(taken)}{stopping}",
        f"That makes {name_hand(hand)}.",
    )
