"""Stop the Bus at the table."""

import numpy as np
from numpy.typing import NDArray

from kortspel import Batch, View, stop_the_bus
from kortspel.cards import pretty
from kortspel.engine.game import Setup
from kortspel.stop_the_bus.actions import KEEP, NUM_SWAPS, asks_to_stop, slots_swapped
from kortspel.stop_the_bus.ranking import name_hand
from kortspel.stop_the_bus.view import StopTheBusView
from kortspel_app.table.games.stop_the_bus_lessons import lessons
from kortspel_app.table.guide import STRONGEST, Guide, HouseRule, Lesson, Level, ViewRecords


class StopTheBusGuide(Guide):
    blurb = "Swap cards, and do not be caught with the worst hand. Take your time."
    chapter = "round"
    winners_standing = 1
    levels = (
        Level("Beginner", "Rivals who often make a careless swap.", ("greedy",), lapses=0.3),
        Level("Steady", "Rivals who always take the best swap they see.", ("greedy",)),
        Level("Champion", "The strongest trained agent, as in the benchmarks.", (STRONGEST,)),
    )
    house_rules = (
        HouseRule("tokens", "Tokens each", {"1": 1, "2": 2, "3": 3, "5": 5}),
        HouseRule("stand_pat", "The last swap", {"Compulsory": False, "May be declined": True}),
    )

    def lessons(self, setup: Setup) -> list[Lesson]:
        return lessons(setup)

    def name_move(self, view: View, action: int) -> tuple[str, str]:
        assert isinstance(view, StopTheBusView)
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

    def previews(self, view: View) -> dict[int, str]:
        return {action: ". ".join(self.name_move(view, action)) for action in view.legal_actions}

    def lapse(self, view: View, meant: int, rng: np.random.Generator) -> int:
        return int(rng.integers(NUM_SWAPS))

    def tables_from(self, view: View, number: int) -> Batch[View]:
        assert isinstance(view, StopTheBusView)
        return stop_the_bus.batch_from_view(view, number, seed=0)

    def standing(self, start: View, records: ViewRecords) -> NDArray[np.float64]:
        """1 where the seat has lost no token."""
        assert isinstance(start, StopTheBusView)
        return np.asarray(records["tokens"][:, start.seat] == start.tokens[start.seat], np.float64)

    def is_far_enough(self, start: View, records: ViewRecords) -> NDArray[np.bool_]:
        """At the next deal."""
        return np.asarray(records["turns"] == 0)

    def name_cost(self, played: float, better: float) -> str:
        return (
            f"The risk of losing a token: {1 - played:.0%} with yours, {1 - better:.0%} with this."
        )
