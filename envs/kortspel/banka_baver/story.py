"""Banka bäver as people see it: the table, and each move as frames.

One move closes a window, and may then lay several cards. The pictures in between are of a table
that no view ever shows, so they are made by following the events from the view before.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from kortspel.banka_baver.state import BankaState, slots_in
from kortspel.banka_baver.view import BankaBaverView
from kortspel.banka_baver.words import deed
from kortspel.cards import NAMES, pretty
from kortspel.drawing.scene import Frame, Place, Scene, counted, joined, tags, whose
from kortspel.engine.events import Event
from kortspel.engine.game import Sight

_OPEN_CARDS = 3
_TOP_CARDS = 5  # an ace, and the four cards paid for it


def scene(view: BankaBaverView, state: BankaState | None) -> Scene:
    return Spread.of(view, state).scene()


def match_in(pile: Sequence[str]) -> tuple[str, ...]:
    """The card that the top one matches, and the top one; or nothing."""
    if len(pile) < 2:
        return ()
    top = pile[-1]
    return next(((card, top) for card in (pile[-2], pile[0]) if card[0] == top[0]), ())


def worth_a_claim(card: str) -> bool:
    return card[0] in "JQKA"


@dataclass
class Spread:
    """The cards as they lie. It can follow events as far as the taking of the pile."""

    stacks: list[list[str | None]]  # top first, and None for face down
    pile: list[str]
    dealt: int  # how many cards of the pile were left over from the deal
    penalties: int
    claimant: int | None
    owed: int
    next_to_lay: int | None
    barred: list[bool]
    lost_turn: list[bool]
    out: list[bool]
    early_costs_turn: bool

    @classmethod
    def of(cls, view: BankaBaverView, state: BankaState | None) -> "Spread":
        """The table that a view shows. If the state is given, every stack lies open."""
        stacks: list[list[str | None]] = [[None] * len(stack) for stack in view.stacks]
        if state is not None:
            stacks = [
                [NAMES[state.deck[slot]] for slot in slots_in(state.seen, seat)]
                for seat in range(view.num_players)
            ]
        return cls(
            stacks=stacks,
            pile=list(view.pile),
            dealt=0 if view.piles_taken else len(view.pile) - view.cards_laid,
            penalties=len(view.penalty_cards),
            claimant=view.claimant,
            owed=view.owed,
            next_to_lay=view.next_to_lay,
            barred=list(view.barred),
            lost_turn=list(view.lost_turn),
            out=list(view.out),
            early_costs_turn=view.rules["early_penalty"] == "turn",
        )

    def follow(self, events: Sequence[Event]) -> None:
        for event in events:
            seat = event.seat
            match event.kind:
                case "lay":
                    del self.stacks[seat][0]
                    self.pile += event.cards
                    self.owed = max(self.owed - 1, 0)
                case "claim":
                    self.claimant, self.owed = seat, int(event.amount)
                case "penalty":
                    del self.stacks[seat][0]
                    self.penalties += 1
                case "barred":
                    self.barred[seat] = True
                case "early_pounce":
                    self.lost_turn[seat] |= self.early_costs_turn
                case "passed_over":
                    self.lost_turn[seat] = False
                case "out":
                    self.out[seat] = True

    def scene(self) -> Scene:
        places = []
        for seat, stack in enumerate(self.stacks):
            notes = tags(
                claimant=seat == self.claimant,
                barred=self.barred[seat],
                lost_turn=self.lost_turn[seat] and not self.out[seat],
                out=self.out[seat],
            )
            cards = tuple(stack[: _OPEN_CARDS if any(stack) else 1])
            places.append(Place(cards, notes, active=seat == self.next_to_lay, stack=len(stack)))
        caption = [f"{counted(len(self.pile), 'card')} in the pile"] if self.pile else []
        if self.penalties:
            caption.append(counted(self.penalties, "penalty card"))
        if self.owed:
            caption.append(f"{self.owed} owed")
        middle = (*self.pile[:1], *self.pile[1:][-_TOP_CARDS:])
        return Scene(tuple(places), middle, ", ".join(caption), piled=True)


_Sight = Sight[BankaBaverView, BankaState]

_LEAST_BEATS, _LETTERS_A_BEAT = 2.2, 40  # of a frame that says why
_TAGS = {
    "wrong_slap": "foul",
    "pounce": "pounced",
    "early_pounce": "too early",
    "take": "takes the pile",
}


def tell(
    before: _Sight | None, after: _Sight, events: Sequence[Event], names: Sequence[str]
) -> list[Frame]:
    parts, frames = list(_by_card(events)) if before else [list(events)], []
    if after[0].to_act is None:
        parts.append([])  # the table as the game left it
    if before:
        spread = Spread.of(*before)
        for number, part in enumerate(parts[:-1]):
            spread.follow(part)
            if part or (number == 0 and match_in(spread.pile)):
                frames.append(_Telling(spread, part, names, after[0]).of_closed_window())
    return [*frames, _Telling(Spread.of(*after), parts[-1], names, after[0]).of_open_window()]


def _by_card(events: Sequence[Event]) -> Iterator[list[Event]]:
    """Splits the events: first those that closed the window, and then those of each new card."""
    part: list[Event] = []
    for event in events:
        if event.kind in ("passed_over", "lay") and not (part and part[-1].kind == "passed_over"):
            yield part
            part = []
        part.append(event)
    yield part


class _Telling:
    """The events about one card, and the table after them but with the pile still on it."""

    def __init__(
        self, spread: Spread, events: Sequence[Event], names: Sequence[str], view: BankaBaverView
    ) -> None:
        self._spread = spread
        self._events = events
        self._names = names
        self._viewer = view.seat
        self._early_cost = "a card" if view.rules["early_penalty"] == "card" else "a turn"
        self._match = match_in(spread.pile)
        self._race = sorted(self._of("slap"), key=lambda slap: slap.amount)

    def of_open_window(self) -> Frame:
        """The frame of a card that can still be slapped, which must not give a match away."""
        return self._frame([*self._card_laid(), *self._failed_pounces()], [], ())

    def of_closed_window(self) -> Frame:
        news, reasons, marked = [*self._failed_pounces(), *self._fouls()], [], self._match
        topics = ["match"] * bool(self._match)
        takes = self._of("take")
        won_by_hand = self._match and (self._race or self._of("pounce"))
        if self._match:
            where = "the card under it" if marked[0] == self._spread.pile[-2] else "the bottom card"
            missed = "" if won_by_hand else ", but nobody slapped"
            reasons.append(f"{pretty(marked[-1])} matched {where}, {pretty(marked[0])}{missed}.")
        if takes and not won_by_hand:
            reason, topic, marked = self._why_handed_over(takes[0].seat)
            reasons.append(reason)
            topics.append(topic)
        news += [*reasons, *self._winning_hand(), *self._pile_taken()]
        frame = self._frame(news, reasons, marked)
        if takes:
            places = tuple(
                replace(place, active=seat == takes[0].seat)
                for seat, place in enumerate(frame.scene.places)
            )
            caption = f"{counted(int(takes[0].amount), 'card')} won"
            frame = replace(frame, scene=replace(frame.scene, places=places, caption=caption))
        beats = max(_LEAST_BEATS, len(frame.news) / _LETTERS_A_BEAT)
        return replace(frame, topics=(*topics, *frame.topics), is_recap=bool(takes), beats=beats)

    def _frame(self, news: list[str], reasons: list[str], marked: tuple[str, ...]) -> Frame:
        scene = self._spread.scene()
        places = list(scene.places)
        for event in self._events:
            tag = f"{event.amount:.0f} ms" if event.kind == "slap" else _TAGS.get(event.kind)
            if tag:
                place = places[event.seat]
                places[event.seat] = replace(place, tags=(*place.tags, tag))
        topics = [event.kind for event in self._events]
        if (
            self._of("claim")
            and sum(map(worth_a_claim, self._spread.pile[self._spread.dealt :])) > 1
        ):
            topics.append("debt passed on")
        deeds = [
            f"{self._names[event.seat]} {deed(event)}."
            for event in self._events
            if event.kind != "slap"
        ]
        ending = len(self._of("take", "out"))
        split = len(deeds) - ending
        lines = (*deeds[:split], *reasons, *self._race_in_full(), *deeds[split:])
        scene = replace(scene, places=tuple(places), marked=marked)
        return Frame(scene, lines, " ".join(news), tuple(topics))

    def _of(self, *kinds: str) -> list[Event]:
        return [event for event in self._events if event.kind in kinds]

    def _who(self, events: Sequence[Event]) -> str:
        return joined([self._names[event.seat] for event in events])

    def _card_laid(self) -> Iterator[str]:
        spread = self._spread
        if passed := self._of("passed_over"):
            yield f"{self._who(passed)} lost a turn."
        for laid in self._of("lay"):
            opening = f"{self._who([laid])} laid {pretty(laid.cards[0])}"
            if spread.claimant is None:
                yield f"{opening}."
            elif not spread.owed:
                yield f"{opening}, the last card owed."
            elif not self._of("claim"):
                yield f"{opening}: {spread.owed} more to pay."
            elif spread.next_to_lay is None:
                yield f"{opening} and claimed the pile."
            else:
                debt = f"{self._names[spread.next_to_lay]} must pay {counted(spread.owed, 'card')}"
                yield f"{opening} and claimed the pile. {debt}."

    def _failed_pounces(self) -> Iterator[str]:
        if early := self._of("early_pounce"):
            yield f"{self._who(early)} pounced too early, which costs {self._early_cost}."
        if (pounces := self._of("pounce")) and not self._match:
            yield f"{self._who(pounces)} pounced on no match, which costs a card."

    def _fouls(self) -> Iterator[str]:
        if fouls := self._of("wrong_slap"):
            top = pretty(self._spread.pile[-1])
            yield f"{self._who(fouls)} slapped {top}, which was no match: that costs a card."
        if barred := self._of("barred"):
            cost = "" if self._of("take") else ", and must sit this pile out"
            yield f"{self._who(barred)} had no card to pay{cost}."

    def _why_handed_over(self, taker: int) -> tuple[str, str, tuple[str, ...]]:
        """The reason, its topic, and the cards to mark."""
        spread = self._spread
        if spread.claimant is None or spread.owed:
            return "Nobody else had a card left to lay.", "nobody left", self._match
        claim = next(card for card in reversed(spread.pile) if worth_a_claim(card))
        reason = (
            f"The debt for {whose(self._names[taker])} {pretty(claim)} was paid "
            "with no jack, queen, king or ace."
        )
        return reason, "debt paid", (claim, *self._match)

    def _winning_hand(self) -> Iterator[str]:
        if self._race:
            first, *slower = self._race
            yield f"{self._who([first])} slapped first, in {first.amount:.0f} ms."
            for late in (slap for slap in slower if slap.seat == self._viewer):
                yield f"{self._who([late])} slapped {late.amount - first.amount:.0f} ms too late."
        elif self._match and (pounces := self._of("pounce")):
            lot = f", and {self._who(self._of('take'))} won the draw" if len(pounces) > 1 else ""
            yield f"{self._who(pounces)} pounced on it{lot}."

    def _pile_taken(self) -> Iterator[str]:
        for take in self._of("take"):
            yield f"{self._who([take])} took {counted(int(take.amount), 'card')}."
        if out := self._of("out"):
            yield f"{self._who(out)} went out."

    def _race_in_full(self) -> Iterator[str]:
        if self._race:
            first, *slower = self._race
            behind = ", ".join(
                f"{slap.amount - first.amount:.0f} ms before {self._who([slap])}" for slap in slower
            )
            time = f"in {first.amount:.0f} ms"
            how = f"first, {time}: {behind}" if slower else f"alone, {time}"
            yield f"{self._who([first])} slapped {how}."
