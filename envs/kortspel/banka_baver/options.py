"""The rule options of Banka bäver, and positions to start from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from kortspel.banka_baver.state import PILE, BankaState, BankaView
from kortspel.cards import DECK_SIZE, NAMES, parse_cards, refuse_repeats
from kortspel.engine.options import RuleOptions, option
from kortspel.engine.sets import only
from kortspel.engine.structs import fill
from kortspel.errors import (
    KortspelError,
    is_list,
    listed,
    one_of,
    real_number,
    short_repr,
    true_or_false,
    whole_number,
)

MAX_REACTION_MS = 60_000
MAX_CARDS = 1_000_000_000
POSITION_KEYS = ("stacks", "pile", "first")


@dataclass(frozen=True, eq=False)
class BankaBaverRules(RuleOptions):
    reaction_ms: float | Sequence[float] = option(
        350, "the mean of the Normal term in rule 6: one number, or one per seat"
    )
    pounce: bool = option(True, "whether the next card may be slapped blind")
    early_rate: float = option(0.05, "the chance that a pounce lands before its card")
    early_penalty: Literal["turn", "card"] = option(
        "turn", 'what an early pounce costs: a `"turn"` or a `"card"`'
    )
    max_cards: int = option(10_000, "cards laid, after which the game is truncated")

    def checked(self, num_players: int) -> "BankaBaverRules":
        reaction_ms: float | tuple[float, ...]
        if is_list(self.reaction_ms):
            per_seat = listed(
                f"reaction_ms, for {num_players} players,", self.reaction_ms, num_players
            )
            reaction_ms = tuple(_milliseconds(ms) for ms in per_seat)
        elif isinstance(self.reaction_ms, str):
            raise KortspelError(
                f"reaction_ms must be a number or a list in [ ], not "
                f"{short_repr(self.reaction_ms)}."
            )
        else:
            reaction_ms = _milliseconds(self.reaction_ms)
        one_of("early_penalty", self.early_penalty, ("turn", "card"))
        return BankaBaverRules(
            reaction_ms=reaction_ms,
            pounce=true_or_false("pounce", self.pounce),
            early_rate=real_number("early_rate", self.early_rate, 0, 1),
            early_penalty=self.early_penalty,
            max_cards=whole_number("max_cards", self.max_cards, 1, MAX_CARDS),
        )


def write_rules(rules: BankaBaverRules, view: BankaView) -> None:
    ms = rules.reaction_ms
    fill(view.reaction_ms, ms if isinstance(ms, Sequence) else [ms] * view.num_players)
    view.pounce = rules.pounce
    view.early_rate = rules.early_rate
    view.early_costs_card = rules.early_penalty == "card"
    view.max_cards = rules.max_cards


def _milliseconds(ms: object) -> float:
    return real_number("reaction_ms", ms, 0, MAX_REACTION_MS)


def set_up(state: BankaState, position: Mapping[str, object]) -> None:
    view = state.seen
    num_players = view.num_players
    pile = parse_cards(position.get("pile", []), "pile")
    if "stacks" in position:
        stacks = [
            parse_cards(stack, f"stacks[{seat}]")
            for seat, stack in enumerate(listed("stacks", position["stacks"], num_players))
        ]
        if not all(stacks):
            raise KortspelError(f"stacks[{stacks.index([])}] is empty. Every stack needs a card.")
        deck = [card for heap in [*stacks, pile] for card in heap]
        refuse_repeats(deck)
        if missing := [NAMES[card] for card in range(DECK_SIZE) if card not in deck]:
            raise KortspelError(f"stacks and pile need all 52 cards, but lack {' '.join(missing)}.")
        fill(state.deck, deck)
        fill(view.size, [len(stack) for stack in stacks])
        view.size[PILE] = len(pile)
    elif pile:
        raise KortspelError("A position with a pile needs stacks too.")
    if "first" in position:
        view.lays_after = whole_number("first", position["first"], 0, num_players - 1) - 1


def time_slap(state: BankaState, ms: float) -> None:
    state.timed_ms = _milliseconds(ms)
    state.timed = only(state.seen.to_act)
