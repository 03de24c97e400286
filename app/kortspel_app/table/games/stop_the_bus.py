"""Stop the Bus at the table."""

import numpy as np

from kortspel import View
from kortspel.engine.game import Setup
from kortspel.stop_the_bus.actions import NUM_SWAPS
from kortspel.stop_the_bus.view import StopTheBusView
from kortspel.stop_the_bus.wording import name_move
from kortspel_agents.agent import Numbers
from kortspel_agents.games.stop_the_bus.search import tokens_lost
from kortspel_agents.search.determinizations import Determinizations
from kortspel_agents.search.playouts import Search
from kortspel_app.table.guide import STRONGEST, Guide, HouseRule, Level


class StopTheBusGuide(Guide):
    blurb = "Swap cards, and do not be caught with the worst hand. Take your time."
    chapter = "round"
    levels = (
        Level("Beginner", "Opponents who often make a careless swap.", ("greedy",), lapses=0.3),
        Level("Steady", "Opponents who always take the best swap they see.", ("greedy",)),
        Level("Champion", "The strongest trained agent, as in the benchmarks.", (STRONGEST,)),
    )
    house_rules = (
        HouseRule("tokens", "Tokens each", {"1": 1, "2": 2, "3": 3, "5": 5}),
        HouseRule("stand_pat", "The last swap", {"Compulsory": False, "May be declined": True}),
    )

    def previews(self, view: View) -> dict[int, str]:
        assert isinstance(view, StopTheBusView)
        return {action: ". ".join(name_move(view, action)) for action in view.legal_actions}

    def lapse(self, view: View, meant: int, rng: np.random.Generator) -> int:
        return int(rng.integers(NUM_SWAPS))

    def standing(self, search: Search, games: Determinizations) -> Numbers:
        """1 where the seat has lost no token."""
        return 1 - tokens_lost(games)[np.arange(len(games)), games.viewers]

    def name_cost(self, setup: Setup, played: float, better: float) -> str:
        return (
            f"The risk of losing a token: {1 - played:.0%} with yours, {1 - better:.0%} with this."
        )
