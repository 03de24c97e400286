"""Stop the Bus in words: its moves, its events, a view and the rules."""

from collections.abc import Iterator, Sequence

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
from kortspel.stop_the_bus.actions import KEEP, asks_to_stop, slots_swapped
from kortspel.stop_the_bus.options import StopTheBusRules
from kortspel.stop_the_bus.ranking import name_hand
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
