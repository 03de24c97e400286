"""Minibus in pictures and words. Its moves and events are those of Stop the Bus."""

from collections.abc import Sequence
from dataclasses import replace

from kortspel.cards import names_in
from kortspel.drawing.scene import Frame, Scene
from kortspel.engine.describing import CARD_NAMES, in_a_row
from kortspel.engine.events import Event
from kortspel.engine.game import Sight
from kortspel.minibus.options import MinibusRules, deck_of
from kortspel.minibus.state import MinibusView, MiniState
from kortspel.stop_the_bus import story, words
from kortspel.stop_the_bus.ranking import name_hand
from kortspel.stop_the_bus.words import event_lines

_Sight = Sight[MinibusView, MiniState]
_UNTOLD = ("turn_up", "lose_token", "out")  # the picture or the outcome tells these


def scene(view: MinibusView, state: MiniState | None) -> Scene:
    """The table as a view shows it. After the showdown, both hands stay on show."""
    table = story.scene(view, state)
    places = list(table.places)
    for seat, cards in ((each.seat, each.cards) for each in view.history if each.kind == "show"):
        places[seat] = replace(
            places[seat], cards=cards, tags=(name_hand(cards), *places[seat].tags)
        )
    return replace(table, places=tuple(places))


def tell(
    before: _Sight | None, after: _Sight, events: Sequence[Event], names: Sequence[str]
) -> list[Frame]:
    lines = event_lines([event for event in events if event.kind not in _UNTOLD], names)
    return [Frame(scene(*after), lines, " ".join(lines))]


def describe(view: MinibusView) -> list[str]:
    return words.describe(view, "Minibus")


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
        words.RANKING_TEXT,
    ]
