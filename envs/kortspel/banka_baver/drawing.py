"""Banka bäver for people: what lies on the table, and what happened, in words."""

from collections.abc import Sequence
from dataclasses import replace

from kortspel.banka_baver.heaps import slots_in
from kortspel.banka_baver.state import BankaState
from kortspel.banka_baver.view import BankaBaverView
from kortspel.cards import NAMES, pretty
from kortspel.drawing.scene import Place, Scene, counted, tags
from kortspel.engine.events import Event

_OPEN_CARDS, _PILE_CARDS = 3, 5


def scene(view: BankaBaverView, state: BankaState | None) -> Scene:
    places = []
    for seat, stack in enumerate(view.stacks):
        cards: tuple[str | None, ...] = (None,) if stack else ()
        if state is not None:
            next_slots = slots_in(state.seen, seat)[:_OPEN_CARDS]
            cards = tuple(NAMES[state.deck[slot]] for slot in next_slots)
        notes = tags(
            claimant=seat == view.claimant,
            barred=view.barred[seat],
            lost_turn=view.lost_turn[seat] and not view.out[seat],
            out=view.out[seat],
        )
        places.append(Place(cards, notes, active=seat == view.next_to_lay, stack=len(stack)))

    pile = view.pile
    caption = [f"{counted(len(pile), 'card')} in the pile"] if pile else []
    if view.penalty_cards:
        caption.append(counted(len(view.penalty_cards), "penalty card"))
    if view.owed:
        caption.append(f"{view.owed} owed")
    return Scene(tuple(places), _bottom_and_top(pile), ", ".join(caption), piled=True)


def recap(before: Scene, events: Sequence[Event]) -> tuple[Scene, int] | None:
    """The pile as it lay when it was taken."""
    pile, stacks = before.middle, [place.stack or 0 for place in before.places]
    for covered, event in enumerate(events, 1):
        stacks[event.seat] -= event.kind in ("lay", "penalty")
        if event.kind == "lay":
            pile = _bottom_and_top((*pile, *event.cards))
        elif event.kind == "take":
            places = tuple(
                replace(
                    place,
                    cards=(None,) * bool(stack),
                    tags=tags(takes_the_pile=seat == event.seat, out="out" in place.tags),
                    active=seat == event.seat,
                    stack=stack,
                )
                for seat, (place, stack) in enumerate(zip(before.places, stacks, strict=True))
            )
            return Scene(
                places, pile, f"{counted(int(event.amount), 'card')} won", piled=True
            ), covered
    return None


def _bottom_and_top(pile: tuple[str, ...]) -> tuple[str, ...]:
    return pile[:1] + pile[1:][1 - _PILE_CARDS :]


def narrate(events: Sequence[Event], names: Sequence[str]) -> list[str]:
    race = sorted((event for event in events if event.kind == "slap"), key=lambda e: e.amount)
    lines = [_race(race, names)] if race else []
    return lines + [
        f"{names[event.seat]} {_deed(event)}."
        for event in events
        if event.kind not in ("slap", "turn_up")
    ]


def _race(slaps: Sequence[Event], names: Sequence[str]) -> str:
    first, *slower = slaps
    if not slower:
        return f"{names[first.seat]} slapped alone, in {first.amount:.0f} ms."
    behind = ", ".join(
        f"{slap.amount - first.amount:.0f} ms before {names[slap.seat]}" for slap in slower
    )
    return f"{names[first.seat]} slapped first, in {first.amount:.0f} ms: {behind}."


def _deed(event: Event) -> str:
    if event.kind == "lay":
        return f"laid {pretty(event.cards[0])}"
    if event.kind == "claim":
        return f"claimed the pile: the next player owes {counted(int(event.amount), 'card')}"
    if event.kind == "take":
        return f"took the pile of {counted(int(event.amount), 'card')}"
    return {
        "wrong_slap": "slapped with no match showing",
        "pounce": "pounced on the card, blind",
        "early_pounce": "pounced too early, before the card had landed",
        "penalty": "paid a penalty card, face down under the pile",
        "barred": "had no card to pay, and must sit out until the pile is taken",
        "passed_over": "lost this turn for the early pounce",
        "out": "had no cards left, and went out",
    }[event.kind]
