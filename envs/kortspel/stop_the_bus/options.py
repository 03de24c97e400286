"""The rule options of Stop the Bus, and positions to start from."""

from collections.abc import Mapping
from dataclasses import dataclass

from kortspel.cards import ALL_CARDS, parse_cards, refuse_repeats
from kortspel.engine.options import RuleOptions, option
from kortspel.engine.structs import fill
from kortspel.errors import KortspelError, listed, true_or_false, whole_number
from kortspel.stop_the_bus.state import BusState, BusView

MAX_TOKENS = MAX_TURNS = 1_000_000
POSITION_KEYS = ("hands", "table", "dealer", "tokens")


@dataclass(frozen=True, eq=False)
class StopTheBusRules(RuleOptions):
    tokens: int = option(3, "tokens that each player starts with")
    stand_pat: bool = option(False, "whether the last swap, after a stop, may be declined")
    max_turns: int = option(20, "turns each, after which a round without a stop ends")

    deck = ALL_CARDS

    def checked(self, num_players: int) -> "StopTheBusRules":
        return StopTheBusRules(
            tokens=whole_number("tokens", self.tokens, 1, MAX_TOKENS),
            stand_pat=true_or_false("stand_pat", self.stand_pat),
            max_turns=whole_number("max_turns", self.max_turns, 1, MAX_TURNS),
        )


def write_rules(rules: StopTheBusRules, view: BusView) -> None:
    view.starting_tokens = rules.tokens
    view.stand_pat = rules.stand_pat
    view.max_turns = rules.max_turns


def set_up(state: BusState, position: Mapping[str, object]) -> None:
    view = state.seen
    num_players = view.num_players
    if ("hands" in position) != ("table" in position):
        raise KortspelError("A position gives both hands and table, or neither.")
    if "hands" in position:
        hands = [
            sorted(parse_cards(hand, f"hands[{seat}]", 3))
            for seat, hand in enumerate(listed("hands", position["hands"], num_players))
        ]
        table = sorted(parse_cards(position["table"], "table", 3))
        refuse_repeats(card for cards in [*hands, table] for card in cards)
        for seat, hand in enumerate(hands):
            fill(state.hands[seat], hand)
        fill(view.table, table)
    if "dealer" in position:
        view.dealer = whole_number("dealer", position["dealer"], 0, num_players - 1)
    if "tokens" in position:
        for seat, tokens in enumerate(listed("tokens", position["tokens"], num_players)):
            view.tokens[seat] = whole_number(f"tokens[{seat}]", tokens, 1, MAX_TOKENS)
