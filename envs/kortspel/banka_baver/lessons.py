"""The rules of Banka bäver, for a newcomer."""

from kortspel.cards import DECK_SIZE
from kortspel.drawing.lessons import OPENING, Lesson, picture
from kortspel.engine.game import Setup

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
