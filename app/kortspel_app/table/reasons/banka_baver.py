"""Why a move of Banka bäver is better: who then takes the pile, and with which card."""

from collections.abc import Sequence
from dataclasses import dataclass

from kortspel.banka_baver.rules import POUNCE, SLAP, WAIT
from kortspel.banka_baver.story import match_in
from kortspel.banka_baver.view import BankaBaverView
from kortspel.banka_baver.words import DELIBERATE_FOUL
from kortspel.cards import pretty
from kortspel.drawing.scene import counted
from kortspel_app.table.playouts import Playout, Reason, Tried, commonest, how_often, share

_MOST_FOULS = 2  # in a plan that a newcomer can follow
_LEAST_GAIN = 0.2  # in the chance of taking the pile, for that to be the reason
_MOST_OPEN = 0.05  # of the playouts may end before the pile does, for its chances to be stated


@dataclass(frozen=True)
class _Pile:
    """How the pile on the table ended in one playout."""

    taker: int | None  # None if the playout ended first
    size: int
    means: str  # "slap", "pounce" or "claim"
    card: str | None  # that was slapped, or that claimed; None if it is on the pile already
    own_cards: str  # what left the user's stack, in order: "l" for one laid, "p" for a penalty

    @classmethod
    def of(cls, playout: Playout) -> "_Pile":
        laid = claim = None
        means, own_cards = "claim", ""
        for event in playout.events:
            if event.seat == 0 and event.kind in ("lay", "penalty"):
                own_cards += event.kind[0]
            match event.kind:
                case "lay":
                    laid, means = event.cards[0], "claim"
                case "claim":
                    claim = laid
                case "slap" | "pounce":
                    means = event.kind
                case "penalty":
                    means = "claim"  # the pounce has failed
                case "take":
                    card = claim if means == "claim" else laid
                    return cls(event.seat, int(event.amount), means, card, own_cards)
        return cls(None, 0, means, None, own_cards)


def _piles(tried: Tried) -> list[_Pile]:
    return [_Pile.of(playout) for playout in tried.playouts]


def _won(piles: Sequence[_Pile]) -> float:
    return share(pile.taker == 0 for pile in piles)


def _coming(view: BankaBaverView) -> str | None:
    """The next card, if it has been seen before."""
    return None if view.next_to_lay is None else view.stacks[view.next_to_lay][0]


def _matching(pile: Sequence[str]) -> str:
    if match := match_in(pile):
        where = "the card under it" if match[0] == pile[-2] else "the bottom card"
        return f"{pretty(match[1])} matches {where}, {pretty(match[0])}."
    return f"{pretty(pile[-1])} is no match."


def tell_move(view: BankaBaverView, action: int, was_played: bool) -> tuple[str, str]:
    is_match = bool(match_in(view.pile))
    if action == POUNCE:
        if not (coming := _coming(view)):
            return "Pounce", "Nobody has seen the next card."
        return "Pounce", f"The next card has been seen before. {_matching([*view.pile, coming])}"
    if action == SLAP:
        name = "Slap" if is_match else "A foul" if was_played else "Foul on purpose"
    else:
        name = "Wait" if not is_match else "A miss" if was_played else "Let the match go"
    return name, _matching(view.pile)


def why_plain(view: BankaBaverView, move: Tried) -> Reason:
    if move.action == WAIT:
        cost = "your top card" if view.stacks[0] else "your right to slap this pile"
        return Reason(f"{_matching(view.pile)} A slap would cost you {cost}.")
    size = counted(len(view.pile) + len(view.penalty_cards), "card")
    chance = how_often(_won(_piles(move)))
    return Reason(
        f"{_matching(view.pile)} A slap as quick as the others' wins these {size} {chance}."
    )


def why_better(
    view: BankaBaverView, better: Tried, worse: Tried, names: Sequence[str], is_hint: bool
) -> Reason | None:
    good, bad = _piles(better), _piles(worse)
    if any(share(pile.taker is None for pile in piles) > _MOST_OPEN for piles in (good, bad)):
        return None
    if _won(good) < _won(bad) + _LEAST_GAIN:
        return None if is_hint or match_in(view.pile) else _nothing_gained(view, better, worse)
    won = [pile for pile in good if pile.taker == 0]
    own_cards = commonest(pile.own_cards for pile in won)
    is_foul = better.action != WAIT and _pays(view, better.action, own_cards)
    if is_foul:
        opening, subject = _foul(view, better.action, own_cards), "You then take"
    elif "p" in own_cards:
        return None  # its point is a later foul, which has a tip of its own
    else:
        opening = tell_move(view, better.action, was_played=False)[1] * is_hint
        subject = f"If you {('wait', 'slap', 'pounce')[better.action]}, you take"
    if opening is None:
        return None
    size = counted(round(sum(pile.size for pile in won) / len(won)), "card")
    gain = f"{subject} the pile of about {size} {how_often(_won(good))}{_by(view, won)}."
    text = f"{opening} {gain} {_otherwise(view, worse.action, bad, names, is_hint)}"
    return Reason(text.strip(), DELIBERATE_FOUL if is_foul else None)


def _laid_first(view: BankaBaverView, action: int) -> int:
    """A pounce on one's own card is paid for with the card after it."""
    return int(action == POUNCE and view.next_to_lay == 0)


def _pays(view: BankaBaverView, action: int, own_cards: str) -> bool:
    return own_cards[_laid_first(view, action) :].startswith("p")


def _foul(view: BankaBaverView, action: int, own_cards: str) -> str | None:
    """Which card the penalty brings up. None for a plan too long to tell, or about unseen cards."""
    first, fouls = _laid_first(view, action), own_cards.count("p")
    *paid, brought_up = view.stacks[0][first : first + fouls + 1]
    if fouls > _MOST_FOULS or not own_cards[first:].startswith("p" * fouls + "l"):
        return None
    if len(paid) < fouls or not (brought_up or all(paid)):
        return None
    how = "A foul pays" if action == SLAP else "The pounce is meant to fail, and pays"
    cards = [pretty(card) if card else "an unseen card" for card in paid]
    again = "".join(f", and a foul on the next card pays {card}" for card in cards[1:])
    coming = f"your {pretty(brought_up)}" if brought_up else "a card that nobody has seen"
    return f"{how} {cards[0]} from the top of your stack{again}. That brings up {coming}."


def _by(view: BankaBaverView, piles: Sequence[_Pile]) -> str:
    """The card that mostly decides these piles, if the user could know it."""
    card, means = commonest((pile.card, pile.means) for pile in piles)
    is_known = any(card in stack for stack in view.stacks)
    if not (card and is_known) or 2 * sum(pile.card == card for pile in piles) < len(piles):
        return ""
    if means == "claim":
        return f", by claiming it with {pretty(card)}"
    return f", by a {means} when {pretty(card)} comes and matches"


def _otherwise(
    view: BankaBaverView, action: int, piles: Sequence[_Pile], names: Sequence[str], is_hint: bool
) -> str:
    when = "After your move" if not is_hint else "If you slap" if action == SLAP else "If you wait"
    lost = [pile for pile in piles if pile.taker]
    if not lost or _won(piles) >= _LEAST_GAIN or len(lost) < len(piles) / 2:
        return f"{when}, you take it {how_often(_won(piles))}."
    taker = commonest(pile.taker for pile in lost)
    theirs = [pile for pile in lost if pile.taker == taker]
    if taker is None or 4 * len(theirs) < 3 * len(lost):
        return f"{when}, one of the others takes it {how_often(len(lost) / len(piles))}."
    return (
        f"{when}, {names[taker]} takes it {how_often(len(theirs) / len(piles))}{_by(view, theirs)}."
    )


def _nothing_gained(view: BankaBaverView, better: Tried, worse: Tried) -> Reason | None:
    """A foul or a pounce that only cost a card."""
    bad, stack = _piles(worse), view.stacks[0][_laid_first(view, worse.action) :]
    if better.action != WAIT or not stack or _won(bad) > _won(_piles(better)) + _LEAST_GAIN:
        return None
    if share(_pays(view, worse.action, pile.own_cards) for pile in bad) < 0.5:
        return None
    card = f", {pretty(stack[0])}" if stack[0] else ""
    what = "A foul" if worse.action == SLAP else "A pounce on no match"
    return Reason(f"{what} costs your top card{card}. Here it hardly helps you to win the pile.")
