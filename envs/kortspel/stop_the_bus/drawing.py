"""Stop the Bus for people: what lies on the table, and what happened, in words."""

from collections.abc import Sequence

from kortspel.cards import NAMES, pretty
from kortspel.drawing.scene import Place, Scene, tags
from kortspel.engine.events import Event
from kortspel.stop_the_bus.ranking import name_hand
from kortspel.stop_the_bus.state import BusState
from kortspel.stop_the_bus.view import StopTheBusView


def scene(view: StopTheBusView, state: BusState | None) -> Scene:
    places = []
    for seat, (tokens, known) in enumerate(zip(view.tokens, view.known, strict=True)):
        cards: tuple[str | None, ...]
        if not tokens:
            cards = ()
        elif state is not None:
            cards = tuple(NAMES[card] for card in state.hands[seat])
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
    if all(event.kind != "show" for event in events):
        return None
    places, table = list(before.places), before.middle
    losers = {event.seat for event in events if event.kind == "lose_token"}
    for event in events:
        if event.kind == "swap":
            given, taken = event.cards
            table = tuple(given if card == taken else card for card in table)
        elif event.kind == "show":
            lost = event.seat in losers
            places[event.seat] = Place(
                cards=event.cards,
                tags=(name_hand(event.cards), *tags(loses=lost)),
                active=False,
                tokens=(places[event.seat].tokens or 0) - lost,
            )
    covered = sum(event.kind not in ("deal", "turn_up") for event in events)
    return Scene(tuple(places), table, "Showdown"), covered


def narrate(events: Sequence[Event], names: Sequence[str]) -> list[str]:
    return [f"{names[event.seat]} {_deed(event)}." for event in events if event.kind != "turn_up"]


def _deed(event: Event) -> str:
    if event.kind == "swap":
        given, taken = map(pretty, event.cards)
        return f"took {taken} and left {given}"
    if event.kind == "show":
        return f"showed {name_hand(event.cards)} ({' '.join(map(pretty, event.cards))})"
    return {
        "deal": "dealt a new round",
        "keep": "kept the hand",
        "stop": "stopped the bus",
        "lose_token": "had the worst hand and lost a token",
        "spared": "tied with everyone on the last token, and kept it",
        "out": "went out",
    }[event.kind]
