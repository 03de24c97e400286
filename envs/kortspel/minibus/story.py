"""Minibus for people: the table, and each move as a frame."""

from collections.abc import Sequence
from dataclasses import replace

from kortspel.drawing.scene import Scene
from kortspel.drawing.story import Frame
from kortspel.engine.events import Event
from kortspel.engine.game import Sight
from kortspel.minibus.state import MiniState
from kortspel.minibus.view import MinibusView
from kortspel.stop_the_bus import drawing
from kortspel.stop_the_bus.ranking import name_hand
from kortspel.stop_the_bus.wording import event_lines

_Sight = Sight[MinibusView, MiniState]
_UNTOLD = ("turn_up", "lose_token", "out")  # the picture or the outcome tells these


def scene(view: MinibusView, state: MiniState | None) -> Scene:
    """After the showdown, both hands stay on show."""
    table = drawing.scene(view, state)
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
