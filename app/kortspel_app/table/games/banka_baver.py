"""Banka bäver at the table."""

import numpy as np

from kortspel import View
from kortspel.banka_baver.rules import HESITATION_MS, POUNCE, SLAP, WAIT
from kortspel.cards import DECK_SIZE
from kortspel.drawing.story import Frame
from kortspel.engine.game import Setup
from kortspel_app.table.guide import STRONGEST, Guide, HouseRule, Level

_FOULS_AMONG_LAPSES = 0.05


class BankaBaverGuide(Guide):
    blurb = "Turn up cards, and be the first to slap a match. Quick hands win."
    chapter = "pile"
    levels = (
        Level(
            "Beginner",
            "Slow opponents, who miss some matches and never pounce.",
            ("reflex",),
            {"reaction_ms": 625},
            lapses=0.25,
        ),
        Level(
            "Quick",
            "Opponents who slap in about half a second, and seldom miss.",
            ("reflex",),
            {"reaction_ms": 420},
            lapses=0.1,
        ),
        Level(
            "Sharp",
            "Opponents who remember the cards, and often pounce.",
            ("counter",),
            {"reaction_ms": 420},
            lapses=0.5,
        ),
        Level("Champion", "The strongest trained agent, as in the benchmarks.", (STRONGEST,)),
    )
    house_rules = (
        HouseRule("pounce", "Pouncing", {"Allowed": True, "Not allowed": False}),
        HouseRule(
            "early_penalty",
            "An early pounce costs",
            {"A turn": "turn", "A card": "card"},
            needs="pounce",
        ),
    )

    def lapse(self, view: View, meant: int, rng: np.random.Generator) -> int:
        return SLAP if meant == WAIT and rng.random() < _FOULS_AMONG_LAPSES else WAIT

    def name_cost(self, setup: Setup, played: float, better: float) -> str:
        """A standing is on the scale of the shaped reward, from an equal share to all the cards."""
        cards = (better - played) * DECK_SIZE * (1 - 1 / setup.num_players)
        return f"On average that cost you {cards:.1f} cards."

    def helped_ms(self, setup: Setup) -> float:
        """The opponents' mean time."""
        reactions = np.broadcast_to(setup.rules["reaction_ms"], setup.num_players)
        return float(reactions[1:].mean()) + HESITATION_MS

    def remark(self, action: int, frame: Frame, helped_ms: float | None) -> str:
        if helped_ms is not None and action == SLAP and "match" in frame.topics:
            return f"After a hint or a pause, your slap counted as {helped_ms:.0f} ms."
        if action == POUNCE and frame.is_recap and "lay" not in frame.topics:
            return "Your pounce came to nothing: the pile went before the next card."
        return ""
