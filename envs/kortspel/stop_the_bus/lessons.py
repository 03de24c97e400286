"""The rules of Stop the Bus, for a newcomer."""

from kortspel.drawing.lessons import OPENING, Lesson, picture
from kortspel.drawing.scene import counted
from kortspel.engine.game import Setup

CARD_LEFT = "card left"  # the topic of a hint or a tip, and not of a frame
_HANDS = (
    picture("8C 8D 8S", "Three of a kind"),
    picture("5H 6H 7H", "Running flush"),
    picture("9C TD JS", "Run"),
    picture("2D 9D KD", "Flush"),
    picture("4C QH QS", "Pair"),
    picture("3S 7H AC", "High card"),
)


def lessons(setup: Setup) -> list[Lesson]:
    rules = setup.rules
    if rules["stand_pat"]:
        last_turn = Lesson(
            "last turn",
            "The last swap, or standing pat",
            "After a stop you get one more turn. At this table you may swap, or stand pat and "
            "keep the hand that you have.",
        )
    else:
        last_turn = Lesson(
            "last turn",
            "The last swap is compulsory",
            "After a stop you get one more turn, and must swap with the middle, even if that "
            "spoils your hand. Look for the swap that does the least harm.",
        )
    return [
        Lesson(
            OPENING,
            "The goal: never hold the worst hand",
            f"Everyone starts with {counted(rules['tokens'], 'token')}, the red chips. In each "
            "round the worst hand loses one. The last player with a token wins.",
        ),
        Lesson(OPENING, "The hands, best first", "", _HANDS),
        Lesson(
            OPENING,
            "A turn: swap, and perhaps stop",
            "Each player swaps a card for one in the middle. One who feels safe may also stop the "
            "bus, which ends the round. On your first turn you may stop with no swap.",
        ),
        Lesson(
            "dealer",
            "The dealer",
            "Each round has a new “dealer”, who gives everyone three cards and lays three in the "
            "middle. The next player starts, and play goes clockwise.",
        ),
        Lesson(
            "open cards",
            "Why an opponent's card lies open",
            "Everyone sees a card being taken from the middle, so it stays face up to spare your "
            "memory. Your opponents know the cards that you take, too.",
        ),
        Lesson(
            "stopped",
            "The bus has stopped",
            "The player tagged “stopped” is done. Everyone else gets one last turn, and then "
            "all show their hands.",
        ),
        last_turn,
        Lesson(
            "showdown",
            "The showdown",
            "All hands are shown. The worst is tagged “loses”, and pays a token. The best hand "
            "wins nothing: it is enough not to be last.",
        ),
        Lesson(
            "high card",
            "High card",
            "Cards that make nothing are named for the highest. Ace is high. Every other kind "
            "of hand beats this.",
        ),
        Lesson(
            "pair", "A pair", "Two cards of one rank. It beats high card, and loses to a flush."
        ),
        Lesson("flush", "A flush", "Three cards of one suit. It beats a pair, and loses to a run."),
        Lesson(
            "run",
            "A run",
            "Three ranks in a row. It beats a flush. Q-K-A is the best, and an ace is never low: "
            "A-2-3 is no run.",
        ),
        Lesson(
            "running flush",
            "A running flush",
            "A run in one suit. Only three of a kind beats it.",
        ),
        Lesson(
            "three of a kind",
            "Three of a kind",
            "Three cards of one rank: the best kind of hand. Three aces beat everything.",
        ),
        Lesson(
            "deciding card",
            "The deciding card",
            "Hands of one kind are compared card by card from the top, a pair before its odd "
            "card. The cards that decided it are ringed.",
            (picture("4C 9H* KS", "This beats"), picture("7D 8S* KH", "this")),
        ),
        Lesson(
            "tie",
            "A tie",
            "Suits never break a tie. Everyone who is tied for the worst hand loses a token.",
        ),
        Lesson(
            "spared",
            "A tie on the last tokens",
            "If a tie would leave nobody with a token, nobody loses one.",
        ),
        Lesson(
            CARD_LEFT,
            "Mind the card that you leave",
            "The next player picks from the cards that you leave in the middle. A weaker hand is "
            "often worth it, if that keeps from them the card that they need.",
        ),
        Lesson("out", "Out", "A player with no token left is out. The others play on."),
        Lesson(
            "turn limit",
            "If nobody stops",
            f"When everyone has had {counted(rules['max_turns'], 'turn')} and nobody has "
            "stopped, the showdown comes at once.",
        ),
    ]
