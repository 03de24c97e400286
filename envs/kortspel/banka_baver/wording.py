"""The moves of Banka bäver in words."""

from kortspel.banka_baver.drawing import match_in
from kortspel.banka_baver.rules import POUNCE, SLAP
from kortspel.banka_baver.view import BankaBaverView
from kortspel.cards import pretty


def name_move(view: BankaBaverView, action: int) -> tuple[str, str]:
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
