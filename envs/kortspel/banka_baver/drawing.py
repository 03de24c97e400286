"""Banka bäver for people: what lies on the table."""

from collections.abc import Sequence
from dataclasses import dataclass

from kortspel.banka_baver.heaps import slots_in
from kortspel.banka_baver.state import BankaState
from kortspel.banka_baver.view import BankaBaverView
from kortspel.cards import NAMES
from kortspel.drawing.scene import Place, Scene, counted, tags
from kortspel.engine.events import Event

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
        """With the state, every stack lies open."""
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
