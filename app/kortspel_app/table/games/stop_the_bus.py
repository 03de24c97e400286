"""Stop the Bus at the table."""

from collections.abc import Mapping, Sequence

import numpy as np

from kortspel import View
from kortspel.engine.game import Setup
from kortspel.stop_the_bus.ranking import name_hand
from kortspel.stop_the_bus.state import KEEP, NUM_SWAPS
from kortspel.stop_the_bus.view import StopTheBusView
from kortspel.stop_the_bus.words import hand_after, name_move
from kortspel_agents.agent import Numbers
from kortspel_agents.games.stop_the_bus.search import tokens_lost
from kortspel_agents.search.determinizations import Determinizations
from kortspel_agents.search.playouts import Search
from kortspel_app.table.guide import Guide, HouseRule, Level
from kortspel_app.table.playouts import Reason, Tried
from kortspel_app.table.reasons import stop_the_bus as reasons


class StopTheBusGuide(Guide):
    blurb = "Swap cards, and do not be caught with the worst hand. Take your time."
    chapter = "round"
    adviser = "pretrained-v2"
    levels = (
        Level("Beginner", "Opponents who often make a careless swap.", ("greedy",), lapses=0.3),
        Level("Steady", "Opponents who always take the best swap they see.", ("greedy",)),
        Level("Champion", "The strongest trained agent, as in the benchmarks.", (adviser,)),
    )
    house_rules = (
        HouseRule("tokens", "Tokens each", {"1": 1, "2": 2, "3": 3, "5": 5}),
        HouseRule("stand_pat", "The last swap", {"Compulsory": False, "May be declined": True}),
    )

    def previews(self, view: View) -> dict[int, str]:
        assert isinstance(view, StopTheBusView)
        return {action: ". ".join(self.tell_move(view, action)) for action in view.legal_actions}

    def tell_move(
        self, view: StopTheBusView, action: int, was_played: bool = False
    ) -> tuple[str, str]:
        verb = "keeps" if action == KEEP else "makes"
        return name_move(view, action), f"That {verb} {name_hand(hand_after(view, action))}."

    def lapse(self, view: View, meant: int, rng: np.random.Generator) -> int:
        return int(rng.integers(NUM_SWAPS))

    def lapse_chances(self, meant: Numbers) -> Numbers:
        return (np.arange(meant.shape[1]) < NUM_SWAPS) / NUM_SWAPS

    def plain_moves(self, view: StopTheBusView) -> list[int]:
        return reasons.strongest_moves(view)

    def why_plain(
        self, view: StopTheBusView, move: Tried, others: Mapping[int, Tried], names: Sequence[str]
    ) -> Reason:
        return reasons.why_strongest(view, move, others, names)

    def why_better(
        self,
        view: StopTheBusView,
        better: Tried,
        worse: Tried,
        names: Sequence[str],
        is_hint: bool = False,
    ) -> Reason | None:
        return reasons.Contrast(view, better, worse, names, is_hint).reason()

    def standing(self, search: Search, games: Determinizations) -> Numbers:
        """1 where the seat has lost no token."""
        return 1 - tokens_lost(games)[np.arange(len(games)), games.viewers]

    def name_cost(self, setup: Setup, played: float, better: float) -> str:
        return (
            f"Your risk of losing a token in this round was {1 - played:.0%}. "
            f"With the better move it is {1 - better:.0%}."
        )
