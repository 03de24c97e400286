"""Banka bäver for people: what lies on the table, and what happened, in words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kortspel.banka_baver import rules
from kortspel.banka_baver.heaps import slots_in
from kortspel.banka_baver.view import BankaBaverView
from kortspel.cards import NAMES, pretty
from kortspel.drawing.scene import Place, Scene, counted, tags
from kortspel.engine.state import Event

_OPEN_CARDS, _PILE_CARDS = 3, 5


def scene(view: BankaBaverView, state: np.void | None) -> Scene:
    places = []
    for seat, stack in enumerate(view.stacks):
        cards: tuple[str | None, ...] = (None,) if stack else ()
        if state is not None:
            next_slots = slots_in(state["seen"], seat)[:_OPEN_CARDS]
            cards = tuple(NAMES[state["deck"][slot]] for slot in next_slots)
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
        stacks[event.seat] -= event.kind in (rules.LAYS, rules.PAYS)
        if event.kind == rules.LAYS:
            pile = _bottom_and_top((*pile, NAMES[event.value]))
        elif event.kind == rules.TAKES:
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
            return Scene(places, pile, f"{counted(event.value, 'card')} won", piled=True), covered
    return None


def _bottom_and_top(pile: tuple[str, ...]) -> tuple[str, ...]:
    return pile[:1] + pile[1:][1 - _PILE_CARDS :]


def narrate(events: Sequence[Event], names: Sequence[str]) -> list[str]:
    race = sorted((event for event in events if event.kind == rules.SLAPS), key=lambda e: e.value)
    lines = [_race(race, names)] if race else []
    return lines + [
        f"{names[event.seat]} {_deed(event)}." for event in events if event.kind != rules.SLAPS
    ]


def _race(slaps: Sequence[Event], names: Sequence[str]) -> str:
    first, *slower = slaps
    if not slower:
        return f"{names[first.seat]} slapped alone, in {first.value / 10:.0f} ms."
    behind = ", ".join(
        f"{(slap.value - first.value) / 10:.0f} ms before {names[slap.seat]}" for slap in slower
    )
    return f"{names[first.seat]} slapped first, in {first.value / 10:.0f} ms: {behind}."


def _deed(event: Event) -> str:
    if event.kind == rules.LAYS:
        return f"laid {pretty(NAMES[event.value])}"
    if event.kind == rules.OWES:
        return f"claimed the pile: the next player owes {counted(event.value, 'card')}"
    if event.kind == rules.TAKES:
        return f"took the pile of {counted(event.value, 'card')}"
    return {
        rules.SLAPS_WRONGLY: "slapped with no match showing",
        rules.POUNCES_ON_TIME: "pounced on the card, blind",
        rules.POUNCES_EARLY: "pounced too early, before the card had landed",
        rules.PAYS: "paid a penalty card, face down under the pile",
        rules.BARRED: "had no card to pay, and must sit out until the pile is taken",
        rules.PASSED_OVER: "lost this turn for the early pounce",
        rules.GOES_OUT: "had no cards left, and went out",
    }[event.kind]
