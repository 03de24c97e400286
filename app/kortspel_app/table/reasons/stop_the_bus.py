"""Why a move of Stop the Bus is better.

Each deal on which the better move saves a token is put down to one cause, and the commonest cause
is the reason.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from kortspel.cards import NAMES, pretty
from kortspel.drawing.scene import joined
from kortspel.engine.describing import in_a_row
from kortspel.stop_the_bus.ranking import KINDS, RANKING, name_hand, strength
from kortspel.stop_the_bus.state import KEEP, asks_to_stop
from kortspel.stop_the_bus.view import StopTheBusView
from kortspel.stop_the_bus.words import CARD_LEFT, cards_swapped, hand_after
from kortspel_app.table.playouts import Playout, Reason, Tried, commonest, how_often, share

_LEAST_SHARE = 0.3  # of the saved deals, for a cause to be the reason
_LEAST_CHANCE = 0.05  # of anything that a reason tells of


def _strength(cards: Iterable[str]) -> int:
    return strength(*(NAMES.index(card) for card in cards))


def _kind(cards: Iterable[str]) -> int:
    return RANKING[_strength(cards)][0]


def _a_kind(kind: int) -> str:
    return {"high card": "a higher card", "three of a kind": "three of a kind"}.get(
        KINDS[kind], f"a {KINDS[kind]}"
    )


@dataclass(frozen=True)
class _Round:
    """The rest of the round, after the user's move."""

    is_lost: bool
    hands: Mapping[int, tuple[str, ...]]  # at the showdown
    takers: Mapping[str, int]  # who first took each card
    drawn: tuple[str, ...]  # the cards that the user took later

    @classmethod
    def of(cls, playout: Playout, action: int) -> "_Round":
        swaps = [event for event in playout.events if event.kind == "swap"][action != KEEP :]
        return cls(
            is_lost=playout.standing < 1,
            hands={event.seat: event.cards for event in playout.events if event.kind == "show"},
            takers={swap.cards[1]: swap.seat for swap in reversed(swaps)},
            drawn=tuple(swap.cards[1] for swap in swaps if swap.seat == 0),
        )


class _Move:
    def __init__(self, view: StopTheBusView, tried: Tried) -> None:
        self.action, self.risk = tried.action, 1 - tried.mean
        self.hand = hand_after(view, tried.action)
        self.middle = sorted({*view.hand, *view.table} - set(self.hand), key=NAMES.index)
        self.stops = view.stopper is None and asks_to_stop(tried.action)
        self.told = f"That {'keeps' if self.action == KEEP else 'makes'} {name_hand(self.hand)}"
        self.rounds = [_Round.of(playout, tried.action) for playout in tried.playouts]

    def final(self, ending: _Round) -> tuple[str, ...]:
        return ending.hands.get(0, self.hand)


def strongest_moves(view: StopTheBusView) -> list[int]:
    """The strongest hand with a stop, and the strongest without one."""
    sides = (
        [a for a in view.legal_actions if (view.stopper is None and asks_to_stop(a)) == stops]
        for stops in (False, True)
    )
    return [
        max(side, key=lambda action: _strength(hand_after(view, action))) for side in sides if side
    ]


def why_strongest(
    view: StopTheBusView, tried: Tried, others: Mapping[int, Tried], names: Sequence[str]
) -> Reason:
    move, rivals = _Move(view, tried), [a for a in strongest_moves(view) if a != tried.action]
    is_strongest = all(_strength(hand_after(view, a)) <= _strength(move.hand) for a in rivals)
    opening = move.told + ", the best hand that you can have now" * is_strongest + "."
    if not rivals:
        return Reason(f"{opening} Your risk of losing a token is {move.risk:.0%}.")
    comparison = Contrast(view, tried, others[rivals[0]], names, is_hint=True)
    return Reason(f"{opening} {comparison.stopping_or_not()} {comparison.risks()}")


class Contrast:
    def __init__(
        self, view: StopTheBusView, better: Tried, worse: Tried, names: Sequence[str], is_hint: bool
    ) -> None:
        self._view, self._names, self._is_hint = view, names, is_hint
        self._better, self._worse = _Move(view, better), _Move(view, worse)
        self._this, self._other = "The better move", "Your move"
        if is_hint:
            self._this, self._other = "This move", self._naming(self._worse)

    def _naming(self, move: _Move) -> str:
        if move.action == KEEP:
            return "Stopping with your hand as it is" if move.stops else "Keeping your hand"
        given, taken = map(pretty, cards_swapped(self._view, move.action))
        return f"Swapping {given} for {taken}" + " with a stop" * move.stops

    def reason(self) -> Reason | None:
        pairs = zip(self._better.rounds, self._worse.rounds, strict=True)
        saved = [self._cause(good, bad) for good, bad in pairs if bad.is_lost and not good.is_lost]
        for cause, deals in Counter(saved).most_common():
            if deals >= _LEAST_SHARE * len(saved) and (found := self._telling(cause)):
                return found._replace(text=self._as_hint(found.text)) if self._is_hint else found
        return None

    def _as_hint(self, text: str) -> str:
        return f"{self._better.told}. {text} {self.risks()}"

    def risks(self) -> str:
        same_swap = (
            self._better.stops != self._worse.stops and self._better.hand == self._worse.hand
        )
        other = (
            ("going on", "stopping")[self._worse.stops]
            if same_swap
            else self._other[0].lower() + self._other[1:]
        )
        own, others = self._better.risk, self._worse.risk
        if abs(own - others) < 0.02:
            return f"It is close: your risk of losing a token is about {own:.0%} either way."
        return f"Your risk of losing a token is {own:.0%}, against {others:.0%} after {other}."

    def _cause(self, good: _Round, bad: _Round) -> str | None:
        """A card that was left for an opponent, or else a word."""
        better, worse = self._better, self._worse
        gains = _strength(better.final(good)) > _strength(worse.final(bad))
        if gains and _strength(better.hand) > _strength(worse.hand) and not good.drawn:
            return "stronger"
        if gains and good.drawn and _strength(better.final(good)) > _strength(better.hand):
            return "draws"
        for card in (card for card in worse.middle if card not in better.middle):
            taker = bad.takers.get(card, 0)
            if (
                taker
                and taker in good.hands
                and taker in bad.hands
                and _strength(bad.hands[taker]) > _strength(good.hands[taker])
            ):
                return card
        if better.stops != worse.stops:
            return "timing"
        return "stronger" if gains and _strength(better.hand) > _strength(worse.hand) else None

    def _telling(self, cause: str | None) -> Reason | None:
        match cause:
            case None:
                return None
            case "stronger":
                return Reason(self._stronger())
            case "draws":
                return Reason(text) if (text := self._draws()) else None
            case "timing":
                return Reason(self.stopping_or_not())
        return self._left(cause)

    def _stronger(self) -> str:
        better, worse = self._better.hand, self._worse.hand
        if name_hand(better) != name_hand(worse):
            weak, strong = name_hand(worse), name_hand(better)
            return f"{self._other} leaves you only {weak}, which is weaker than {strong}."
        high, low = (
            in_a_row(sorted(hand, key=NAMES.index, reverse=True)) for hand in (better, worse)
        )
        return f"Both are {name_hand(better)}, but the lower cards count too: {high} beats {low}."

    def _left(self, card: str) -> Reason | None:
        rounds = self._worse.rounds
        taker = commonest(each.takers[card] for each in rounds if each.takers.get(card))
        taken = [each for each in rounds if each.takers.get(card) == taker]
        if (chance := len(taken) / len(rounds)) < _LEAST_CHANCE:
            return None
        kind = commonest(_kind(each.hands[taker]) for each in taken if taker in each.hands)
        who, known = self._names[taker], [pretty(each) for each in self._view.known[taker]]
        who += f", who holds {joined(known)}," if known else ""
        fate = "keeps it in your hand" if card in self._view.hand else "takes it away"
        return Reason(
            f"{self._other} leaves {pretty(card)} in the middle. {who} takes it "
            f"{how_often(chance)}, most often to make {_a_kind(kind)}. {self._this} {fate}.",
            CARD_LEFT,
        )

    def _draws(self) -> str | None:
        """What the hand becomes when the user gets another turn."""
        move = self._better
        kinds = [_kind(move.final(each)) for each in move.rounds]
        if share(kind > _kind(move.hand) for kind in kinds) < _LEAST_CHANCE:
            return None
        offers = {
            card: max(_kind({*move.hand, card} - {given}) for given in move.hand)
            for card in move.middle
        }
        wanted = commonest(kind for kind in kinds if kind > _kind(move.hand))
        chance = how_often(share(kind >= wanted for kind in kinds))
        if (offered := max(offers.values())) >= wanted:
            cards = " or ".join(pretty(card) for card in move.middle if offers[card] == offered)
            at_least = "that" if offered == wanted else _a_kind(wanted)
            return (
                f"It sets up your next swap: {cards} from the middle would then give you "
                f"{_a_kind(offered)}. You end with {at_least} or better {chance}."
            )
        return (
            f"It keeps {in_a_row(move.hand)} for another swap, with whatever the others leave. You "
            f"end with {_a_kind(wanted)} or better {chance}."
        )

    def stopping_or_not(self) -> str:
        stopping, going_on = (self._better, self._worse)[:: 1 if self._better.stops else -1]
        opponents = [
            name for name, left in zip(self._names, self._view.tokens, strict=True) if left
        ][1:]
        who = opponents[0] if len(opponents) == 1 else "each of the others"
        if self._better.stops:
            spoilt = share(
                _strength(going_on.final(each)) < _strength(going_on.hand)
                for each in going_on.rounds
            )
            warning = f" Going on forces another swap, which hurts you {how_often(spoilt)}."
            return (
                f"A stop gives {who} just one more swap, starting from {in_a_row(stopping.middle)}."
                + warning * (spoilt > 0.2)
            )
        return self._draws() or (
            f"After a stop you are stuck with {name_hand(stopping.hand)}, while {who} gets one "
            f"more swap, starting from {in_a_row(stopping.middle)}."
        )
