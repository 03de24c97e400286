"""Stop the Bus for people: what lies on the table."""

from kortspel.cards import NAMES
from kortspel.drawing.scene import Place, Scene, tags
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
