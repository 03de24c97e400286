"""Banka bäver in words: its moves, its events, a view, the rules, and lessons for a newcomer."""

from collections.abc import Iterator, Sequence

from kortspel.banka_baver.options import BankaBaverRules
from kortspel.banka_baver.view import BankaBaverView
from kortspel.cards import DECK_SIZE, pretty
from kortspel.drawing.scene import OPENING, Lesson, counted, picture
from kortspel.engine.describing import (
    CARD_NAMES,
    in_a_row,
    introduction,
    names_for,
    told,
    whose_turn,
)
from kortspel.engine.events import Event
from kortspel.engine.game import Setup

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


DELIBERATE_FOUL = "deliberate foul"  # the topic of a hint or a tip, and not of a frame
_MATCHES = (
    picture("3C 9S 7H* 7S*", "Same rank as the card under it"),
    picture("5D* 2C 8H 5S*", "Same rank as the bottom card"),
)
_DEBTS = (
    picture("JS", "1 card"),
    picture("QH", "2 cards"),
    picture("KC", "3 cards"),
    picture("AD", "4 cards"),
)


def lessons(setup: Setup) -> list[Lesson]:
    return [
        Lesson(
            OPENING,
            "The goal: win all 52 cards",
            "The players' cards go onto the pile in turn, yours too, all by themselves. Your "
            "job is to watch the pile, and to slap it at the right moment.",
        ),
        Lesson(OPENING, "Slap when the top card matches", "", _MATCHES),
        *_leftovers(setup),
        Lesson(
            "match",
            "A match",
            "The first hand down on a match takes the whole pile, and slower hands lose nothing. "
            "Once the chance has passed, the two cards are ringed.",
        ),
        Lesson(
            "slap",
            "The race",
            "Everyone who slapped is tagged with their time since the card showed. The "
            "quickest “takes the pile”, puts it under their stack, and lays next.",
        ),
        Lesson(
            "claimant",
            "A debt",
            "Whoever lays a jack, queen, king or ace is the “claimant”. The next player must "
            "pay cards onto the pile: 1 for a jack, 2 for a queen, 3 for a king, 4 for an ace.",
            _DEBTS,
        ),
        Lesson(
            "debt passed on",
            "The debt is passed on",
            "A payer who turns up a jack, queen, king or ace stops paying and becomes the "
            "claimant. Now the player after them must pay.",
        ),
        Lesson(
            "debt paid",
            "The debt is paid",
            "When every card owed turns out to be a plain one, the claimant “takes the pile”. "
            "A match can still be slapped during a payment, even on its last card.",
        ),
        Lesson(
            "foul",
            "A foul",
            "Slapping when there is no match is a “foul”. It costs a penalty card, which goes "
            "face down under the pile, to whoever takes it.",
        ),
        Lesson(
            DELIBERATE_FOUL,
            "A foul on purpose",
            "A foul pays your top card, so the one under it comes up sooner. If you remember a "
            "jack, queen, king or ace there, that can win the whole pile, penalty card and all.",
        ),
        *_pounces(setup),
        Lesson(
            "barred",
            "Barred",
            "A player who has no card to pay a penalty with is “barred”: no slapping until "
            "this pile is taken.",
        ),
        Lesson(
            "nobody left",
            "Nobody left to lay",
            "A payer who runs out leaves the rest of the debt to the next player. If nobody "
            "else has a card, the pile goes to the claimant, or else to whoever laid last.",
        ),
        Lesson(
            "out",
            "Out",
            "With no cards you may still slap your way back in. But whoever has none when a "
            "pile is taken is “out”.",
        ),
        Lesson(
            "no winner",
            "A game that does not end",
            f"When {setup.rules['max_cards']:,} cards have been laid, the game stops with no "
            "winner.",
        ),
    ]


def _leftovers(setup: Setup) -> list[Lesson]:
    text = "What could not be dealt evenly lies face up, and starts the first pile."
    return [Lesson(OPENING, "Cards left over", text)] if DECK_SIZE % setup.num_players else []


def _pounces(setup: Setup) -> list[Lesson]:
    rules = setup.rules
    if not rules["pounce"]:
        return []
    pounce = Lesson(
        OPENING,
        "The pounce, if you dare",
        "Pounce is a slap on the next card, before you have seen it. On a match it beats every "
        "slap. On anything else it costs a card. You can win without it.",
    )
    pounced = Lesson(
        "pounced",
        "A pounce",
        "A player tagged “pounced” slapped the card blind, as it landed. Piles are never "
        "shuffled, so a good memory can tell when a match is coming.",
    )
    if not rules["early_rate"]:
        return [pounce, pounced]
    early = f"By chance, {100 * rules['early_rate']:g}% of pounces land “too early”, and fail."
    if rules["early_penalty"] == "card":
        cost = Lesson("too early", "Too early: a card", f"{early} That costs a penalty card.")
    else:
        cost = Lesson(
            "too early",
            "Too early: a lost turn",
            f"{early} The player is tagged “lost turn”, and is passed over once when no debt "
            "is being paid.",
        )
    return [pounce, pounced, cost]
