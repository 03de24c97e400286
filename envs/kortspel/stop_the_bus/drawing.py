"""Stop the Bus for people: what lies on the table, and what happened, in words."""

from collections.abc import Sequence

import numpy as np

from kortspel.cards import NAMES, pretty
from kortspel.drawing.scene import Place, Scene, tags
from kortspel.engine.state import Event
from kortspel.stop_the_bus import rules
from kortspel.stop_the_bus.ranking import name_hand
from kortspel.stop_the_bus.view import StopTheBusView


def scene(view: StopTheBusView, state: np.void | None) -> Scene:
    places = []
    for seat, (tokens, known) in enumerate(zip(view.tokens, view.known, strict=True)):
        cards: tuple[str | None, ...]
        if not tokens:
            cards = ()
        elif state is not None:
            cards = tuple(NAMES[card] for card in state["hands"][seat])
        elif seat == view.seat:
            cards = view.hand
        else:
            cards = known + (None,) * (3 - len(known))
        notes = tags(dealer=seat == view.dealer, stopped=seat == view.stopper, out=not tokens)
        places.append(Place(cards, notes, active=seat == view.to_act, tokens=tokens))
    last_turns = view.stopper is not None and view.to_act is not None
    return Scene(tuple(places), view.table, "The bus has stopped" if last_turns else "")


def recap(before: Scene, events: Sequence[Event]) -> tuple[Scene, int] | None:
    """The showdown, with every hand open and named."""
    if all(event.kind != rules.SHOWS for event in events):
        return None
    places, table = list(before.places), before.middle
    losers = {event.seat for event in events if event.kind == rules.LOSES_TOKEN}
    for event in events:
        if event.kind == rules.SWAPS:
            given, taken = (NAMES[card] for card in _cards_of(event, 2))
            table = tuple(given if card == taken else card for card in table)
        elif event.kind == rules.SHOWS:
            cards, lost = _cards_of(event, 3), event.seat in losers
            places[event.seat] = Place(
                cards=tuple(NAMES[card] for card in cards),
                tags=(name_hand(cards), *tags(loses=lost)),
                active=False,
                tokens=(places[event.seat].tokens or 0) - lost,
            )
    covered = sum(event.kind != rules.DEALS for event in events)
    return Scene(tuple(places), table, "Showdown"), covered


def _cards_of(event: Event, number: int) -> list[int]:
    return [event.value >> 6 * place & 63 for place in range(number)]


def narrate(events: Sequence[Event], names: Sequence[str]) -> list[str]:
    return [f"{names[event.seat]} {_deed(event)}." for event in events]


def _deed(event: Event) -> str:
    if event.kind == rules.SWAPS:
        given, taken = (pretty(NAMES[card]) for card in _cards_of(event, 2))
        return f"took {taken} and left {given}"
    if event.kind == rules.SHOWS:
        cards = _cards_of(event, 3)
        return f"showed {name_hand(cards)} ({' '.join(pretty(NAMES[card]) for card in cards)})"
    return {
        rules.DEALS: "dealt a new round",
        rules.KEEPS: "kept the hand",
        rules.STOPS: "stopped the bus",
        rules.LOSES_TOKEN: "had the worst hand and lost a token",
        rules.SPARED: "tied with everyone on the last token, and kept it",
        rules.GOES_OUT: "went out",
    }[event.kind]
