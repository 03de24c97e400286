"""Banka bäver at the table."""

import numpy as np
from numpy.typing import NDArray

from kortspel import Batch, View, banka_baver
from kortspel.banka_baver.drawing import match_in
from kortspel.banka_baver.rules import HESITATION_MS, POUNCE, SLAP, WAIT
from kortspel.banka_baver.state import PENALTIES, PILE
from kortspel.banka_baver.view import BankaBaverView
from kortspel.cards import DECK_SIZE, pretty
from kortspel.drawing.story import Frame
from kortspel.engine.game import Setup
from kortspel_app.table.games.banka_baver_lessons import lessons
from kortspel_app.table.guide import STRONGEST, Guide, HouseRule, Lesson, Level, ViewRecords

_FOULS_AMONG_LAPSES = 0.05
_CARDS_AHEAD = 16


class BankaBaverGuide(Guide):
    blurb = "Turn up cards, and be the first to slap a match. Quick hands win."
    chapter = "pile"
    winners_standing = DECK_SIZE
    levels = (
        Level(
            "Beginner",
            "Slow rivals, who miss some matches and never pounce.",
            ("reflex",),
            {"reaction_ms": 625},
            lapses=0.25,
        ),
        Level(
            "Quick",
            "Rivals who slap in about half a second, and seldom miss.",
            ("reflex",),
            {"reaction_ms": 420},
            lapses=0.1,
        ),
        Level(
            "Sharp",
            "Rivals who remember the cards, and often pounce.",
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

    def lessons(self, setup: Setup) -> list[Lesson]:
        return lessons(setup)

    def name_move(self, view: View, action: int) -> tuple[str, str]:
        assert isinstance(view, BankaBaverView)
        match = match_in(view.pile)
        if action == POUNCE:
            assert view.next_to_lay is not None
            coming = view.stacks[view.next_to_lay][0]
            if coming is None:
                return "Pounce", "Nobody has seen the next card, so it is a gamble."
            outcome = "a match" if match_in([*view.pile, coming]) else "no match"
            return "Pounce", f"The next card has been seen before: {pretty(coming)}, {outcome}."
        if match:
            why = f"{pretty(match[1])} matches {pretty(match[0])}"
            if action == SLAP:
                return "Slap", f"{why}."
            return "Let the match go", f"{why}, but whoever takes the pile must lay next."
        if action == SLAP:
            return "Slap on no match", "A foul costs your top card, which brings up the next."
        return "Wait", f"{pretty(view.pile[-1])} is no match."

    def lapse(self, view: View, meant: int, rng: np.random.Generator) -> int:
        return SLAP if meant == WAIT and rng.random() < _FOULS_AMONG_LAPSES else WAIT

    def tables_from(self, view: View, number: int) -> Batch[View]:
        assert isinstance(view, BankaBaverView)
        return banka_baver.batch_from_view(view, number, seed=0)

    def standing(self, start: View, records: ViewRecords) -> NDArray[np.float64]:
        """The seat's cards, and its even share of those in the middle."""
        sizes, playing = records["size"], records["playing"]
        share = (sizes[:, PILE] + sizes[:, PENALTIES]) / np.bitwise_count(playing)
        return np.asarray((sizes[:, start.seat] + share) * (playing >> start.seat & 1))

    def is_far_enough(self, start: View, records: ViewRecords) -> NDArray[np.bool_]:
        assert isinstance(start, BankaBaverView)
        return np.asarray(records["cards_laid"] >= start.cards_laid + _CARDS_AHEAD)

    def name_cost(self, played: float, better: float) -> str:
        return f"On average that cost you {better - played:.1f} cards."

    def helped_ms(self, setup: Setup) -> float:
        """The rivals' mean time."""
        reactions = np.broadcast_to(setup.rules["reaction_ms"], setup.num_players)
        return float(reactions[1:].mean()) + HESITATION_MS

    def remark(self, action: int, frame: Frame, helped_ms: float | None) -> str:
        if helped_ms is not None and action == SLAP and "match" in frame.topics:
            return f"After a hint or a pause, your slap counted as {helped_ms:.0f} ms."
        if action == POUNCE and frame.is_recap and "lay" not in frame.topics:
            return "Your pounce came to nothing: the pile went before the next card."
        return ""
