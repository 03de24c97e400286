"""Banka bäver in words: its moves, its events, a view and the rules."""

from collections.abc import Iterator, Sequence

from kortspel.banka_baver.options import BankaBaverRules
from kortspel.banka_baver.view import BankaBaverView
from kortspel.cards import pretty
from kortspel.drawing.scene import counted
from kortspel.engine.describing import (
    CARD_NAMES,
    in_a_row,
    introduction,
    names_for,
    told,
    whose_turn,
)
from kortspel.engine.events import Event

_DEEDS = {
    "wrong_slap": "slapped with no match showing",
    "pounce": "pounced on the card, blind",
    "early_pounce": "pounced too early, before the card had landed",
    "penalty": "paid a penalty card, face down under the pile",
    "barred": "had no card to pay, and must sit out until the pile is taken",
    "passed_over": "lost this turn for the early pounce",
    "out": "had no cards left, and went out",
}


def name_move(view: BankaBaverView, action: int) -> str:
    return ("Wait", "Slap", "Pounce")[action]


def deed(event: Event) -> str:
    if event.kind == "lay":
        return f"laid {pretty(event.cards[0])}"
    if event.kind == "turn_up":
        return f"turned up {pretty(event.cards[0])}, which was left over from the deal"
    if event.kind == "claim":
        return f"claimed the pile: the next player owes {counted(int(event.amount), 'card')}"
    if event.kind == "slap":
        return f"slapped the match in {event.amount:g} ms"
    if event.kind == "take":
        return f"took the pile of {counted(int(event.amount), 'card')}"
    return _DEEDS[event.kind]


def describe(view: BankaBaverView) -> list[str]:
    names, lines = names_for(view), introduction(view, "Banka bäver")
    if view.events:
        lines += ["What is new since you last chose:", *told(view.events, names, deed)]
    return [*lines, *_stacks(view, names), *_middle(view, names), whose_turn(view)]


def _stacks(view: BankaBaverView, names: Sequence[str]) -> Iterator[str]:
    yield (
        f"The game so far has seen {counted(view.cards_laid, 'card')} laid and "
        f"{counted(view.piles_taken, 'pile')} taken. A card that nobody has seen is written ??."
    )
    for seat, stack in enumerate(view.stacks):
        name, (has, is_) = names[seat], ("have", "are") if seat == view.seat else ("has", "is")
        cards = f", from the top: {in_a_row(stack)}" * bool(stack)
        standing = "gone out" if view.out[seat] else counted(len(stack), "card")
        yield f"{name} {has} {standing}{cards}."
        if view.barred[seat]:
            yield f"{name} {is_} barred until the pile is taken."
        if view.lost_turn[seat]:
            yield f"{name} {has} lost a turn, and will be passed over once."


def _middle(view: BankaBaverView, names: Sequence[str]) -> Iterator[str]:
    if view.penalty_cards:
        yield f"The penalty cards, in the order paid, are {in_a_row(view.penalty_cards)}."
    if view.pile:
        yield f"The pile, from the bottom, is {in_a_row(view.pile)}."
        yield f"{names[view.layer]} laid its top card, {pretty(view.pile[-1])}."
    else:
        yield f"The pile is empty. {names[view.layer]} laid the last card."
    if view.claimant is not None:
        owed = counted(view.owed, "card")
        yield f"{names[view.claimant]} claimed the pile, with {owed} still owed."
    if view.next_to_lay is not None:
        yield f"{names[view.next_to_lay]} will lay the next card if everyone waits."
    elif view.to_act is not None:
        yield "No more cards will be laid on this pile."


def rules_text(rules: BankaBaverRules) -> list[str]:
    choices = "wait, slap or pounce" if rules.pounce else "wait or slap"
    return [
        "In Banka bäver you try to win all 52 cards. They are dealt evenly into face-down stacks, "
        "and any that are left over start the pile, face up. In turn, each player who has a card "
        "lays their top one on the pile. The game does that for you.",
        CARD_NAMES,
        "Whoever lays a jack, queen, king or ace claims the pile. The next player with cards then "
        "owes 1, 2, 3 or 4 cards, in that order, and pays them onto the pile. If one of those is a "
        "jack, queen, king or ace, that player becomes the claimant, and the next one owes. If the "
        "payer runs out, the next player pays the rest. Once the debt is paid, the claimant takes "
        "the pile. If nobody else has a card, it goes to the claimant, or else to whoever laid "
        "last.",
        f"After each card, all players choose in secret to {choices}. The pile is a match if its "
        "top card has the rank of the card under it, or of the bottom card. The quickest slap on a "
        "match takes the pile, even during a payment, and slower ones lose nothing. A slap takes "
        f"about {_reaction_text(rules)} plus a random delay.",
        "A slap on no match is a foul, and costs a penalty card: your top card goes face down "
        "under the pile, where it counts for neither matches nor debts. A player with no card to "
        "pay is barred from choosing until the pile is taken.",
        *_pounce_text(rules),
        "Whoever takes the pile puts the penalty cards, and then the pile from its bottom, under "
        "their stack, and lays next. Nothing is shuffled. Anyone who then has no cards is out. "
        f"After {rules.max_cards:,} cards have been laid, the game ends with no winner.",
    ]


def _reaction_text(rules: BankaBaverRules) -> str:
    if isinstance(rules.reaction_ms, tuple):
        return (
            " or ".join(f"{ms:g} ms" for ms in rules.reaction_ms) + ", in the order of the seats,"
        )
    return f"{rules.reaction_ms:g} ms"


def _pounce_text(rules: BankaBaverRules) -> list[str]:
    cost = "a penalty card" if rules.early_penalty == "card" else "your next turn outside a payment"
    text = (
        "A pounce is a slap on the next card, before it is seen. If that card makes a match, the "
        "pounce beats every slap, and several pouncers draw lots. If not, it costs a penalty card. "
        f"By chance, {100 * rules.early_rate:g}% of pounces land too early: they fail, and cost "
        f"{cost}. A pounce lapses if the pile is taken first."
    )
    return [text] if rules.pounce else []
