"""What the games' descriptions in plain text share."""

from collections.abc import Callable, Iterable, Sequence

from kortspel.cards import pretty
from kortspel.drawing.scene import counted, joined
from kortspel.engine.events import Event
from kortspel.engine.view import View

CARD_NAMES = (
    "The ranks are 2 to 10, jack (J), queen (Q), king (K) and ace (A), and the suits are ♣, ♦, ♥ "
    "and ♠. Players are numbered from 0. Play goes to the left, which is the next number up, and "
    "from the last player to player 0."
)


def names_for(view: View) -> list[str]:
    return ["You" if seat == view.seat else f"Player {seat}" for seat in range(view.num_players)]


def in_a_row(cards: Iterable[str | None]) -> str:
    return " ".join(pretty(card) if card else "??" for card in cards)


def introduction(view: View, title: str) -> list[str]:
    options = joined([f"{name} = {value}" for name, value in view.rules.items()])
    return [
        f"This is {title} for {view.num_players} players, and you are player {view.seat}.",
        f"The rule options are {options}.",
    ]


def whose_turn(view: View) -> str:
    if view.to_act is None:
        return "The game is over."
    return "It is your turn." if view.to_act == view.seat else f"It is player {view.to_act}'s turn."


def told(events: Sequence[Event], names: Sequence[str], deed: Callable[[Event], str]) -> list[str]:
    """A line for each event."""
    return [
        f"- {counted(int(event.amount), 'earlier event')} can no longer be told."
        if event.kind == "gap"
        else f"- {names[event.seat]} {deed(event)}."
        for event in events
    ]
