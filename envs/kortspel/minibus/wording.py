"""Minibus in words. Its moves and events are those of Stop the Bus."""

from kortspel.cards import names_in
from kortspel.engine.describing import CARD_NAMES, in_a_row
from kortspel.minibus.options import MinibusRules, deck_of
from kortspel.minibus.view import MinibusView
from kortspel.stop_the_bus import wording


def describe(view: MinibusView) -> list[str]:
    return wording.describe(view, "Minibus")


def rules_text(rules: MinibusRules) -> list[str]:
    return [
        "Minibus is one round of Stop the Bus for two players. Each has one token, and the better "
        "hand wins the game. A tie is decided by lot.",
        CARD_NAMES,
        f"The deck holds only these cards: {in_a_row(names_in(deck_of(rules)))}. Each player gets "
        "three, and three lie face up in the middle. The player who did not deal starts.",
        "On your first turn you swap one of your cards for one in the middle, and everyone sees "
        "both. With the swap you may also stop the bus. Or you may stop as you are, without a "
        "swap. If neither player has stopped, the first takes one more turn, and must swap and "
        "stop.",
        "After a stop, the game makes one last swap for the other player: the one that gives the "
        "strongest hand, even if that is weaker than before. Then both hands are shown.",
        wording.RANKING_TEXT,
    ]
