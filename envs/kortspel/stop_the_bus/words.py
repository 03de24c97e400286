"""Stop the Bus in words: its moves, its events, a view, the rules, and lessons for a newcomer."""

from collections.abc import Iterator, Sequence

from kortspel.cards import pretty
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
from kortspel.stop_the_bus.options import StopTheBusRules
from kortspel.stop_the_bus.ranking import name_hand
from kortspel.stop_the_bus.state import KEEP, asks_to_stop, slots_swapped
from kortspel.stop_the_bus.view import StopTheBusView

RANKING_TEXT = (
    "The hands, best first, are three of a kind, a running flush (three ranks in a row, in one "
    "suit), a run (three ranks in a row), a flush (one suit), a pair, and high card. An ace is "
    "only high, so A-2-3 is no run. Two hands of one kind are compared card by card from the top, "
    "and a pair before its odd card. Suits never break a tie."
)
_DEEDS = {
    "deal": "dealt a new round",
    "keep": "kept the hand",
    "stop": "stopped the bus",
    "lose_token": "had the worst hand and lost a token",
    "spared": "tied with everyone on the last token, and kept it",
    "out": "went out",
}


def name_move(view: StopTheBusView, action: int) -> str:
    if action == KEEP:
        return "Stop as you are" if view.stopper is None else "Stand pat"
    given, taken = cards_swapped(view, action)
    return f"Swap {pretty(given)} for {pretty(taken)}" + ", and stop" * asks_to_stop(action)


def cards_swapped(view: StopTheBusView, action: int) -> tuple[str, str]:
    hand_slot, table_slot = slots_swapped(action)
    return view.hand[hand_slot], view.table[table_slot]


def hand_after(view: StopTheBusView, action: int) -> tuple[str, ...]:
    given, taken = (None, "") if action == KEEP else cards_swapped(view, action)
    return tuple(taken if card == given else card for card in view.hand)


def event_lines(events: Sequence[Event], names: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{names[event.seat]} {_deed(event)}." for event in events)


def _deed(event: Event) -> str:
    if event.kind == "swap":
        return f"took {pretty(event.cards[1])} and left {pretty(event.cards[0])}"
    if event.kind == "show":
        return f"showed {name_hand(event.cards)} ({in_a_row(event.cards)})"
    if event.kind == "turn_up":
        return f"turned up {in_a_row(event.cards)} in the middle"
    return _DEEDS[event.kind]


def describe(view: StopTheBusView, title: str = "Stop the Bus") -> list[str]:
    """`events` and `history` end alike, so the longer holds both."""
    names, events = names_for(view), max(view.events, view.history, key=len)
    news = len(events) - len(view.events)
    lines = introduction(view, title)
    if news:
        lines += ["Earlier in this round:", *told(events[:news], names, _deed)]
    if view.events:
        lines += ["What is new since you last chose:", *told(view.events, names, _deed)]
    return [*lines, *_position(view, names), whose_turn(view)]


def _position(view: StopTheBusView, names: Sequence[str]) -> Iterator[str]:
    yield f"{names[view.dealer]} dealt this round, which has had {counted(view.turns, 'turn')}."
    for seat, (tokens, known) in enumerate(zip(view.tokens, view.known, strict=True)):
        has, holds = ("have", "hold") if seat == view.seat else ("has", "holds")
        seen = f", and everyone knows that {'you' if seat == view.seat else 'this player'} {holds}"
        standing = counted(tokens, "token") if tokens else "gone out"
        yield f"{names[seat]} {has} {standing}{f'{seen} {in_a_row(known)}' * bool(known)}."
    if view.hand:
        yield f"Your hand is {in_a_row(view.hand)}, which is {name_hand(view.hand)}."
    yield f"The middle holds {in_a_row(view.table)}."
    yield f"{'Nobody' if view.stopper is None else names[view.stopper]} stopped the bus this round."


def rules_text(rules: StopTheBusRules) -> list[str]:
    last_turn = (
        "They may swap, or stand pat and keep their hand."
        if rules.stand_pat
        else "They must swap, even if that spoils their hand."
    )
    return [
        f"Stop the Bus is played in rounds. Everyone starts with {counted(rules.tokens, 'token')}. "
        "In each round the worst hand loses one, and the last player with a token wins.",
        CARD_NAMES,
        "For each round all 52 cards are shuffled. Every player who is still in gets three, and "
        "three lie face up in the middle. The player to the dealer's left starts, and the deal "
        "passes left after each round.",
        "On your turn you swap one of your cards for one in the middle, and everyone sees both. "
        "With the swap you may also stop the bus. On your first turn of a round you may instead "
        "stop as you are, without a swap.",
        f"After a stop, each other player has one last turn. {last_turn} Then comes the showdown. "
        f"It also comes when everyone has had {counted(rules.max_turns, 'turn')} without a stop.",
        "At the showdown all hands are shown, and everyone who shares the worst hand loses a "
        "token, unless that would leave nobody with one. A player with no token is out.",
        RANKING_TEXT,
    ]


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
