"""The rule options of Stop the Bus, and positions to start from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from kortspel.cards import parse_cards, refuse_repeats
from kortspel.engine.game import Rules, option
from kortspel.errors import KortspelError, listed, true_or_false, whole_number

MAX_TOKENS = MAX_TURNS = 1_000_000
POSITION_KEYS = ("hands", "table", "dealer", "tokens")


@dataclass(frozen=True, eq=False)
class StopTheBusRules(Rules):
    tokens: int = option(3, "tokens that each player starts with")
    stand_pat: bool = option(False, "whether the last swap, after a stop, may be declined")
    max_turns: int = option(20, "turns each, after which a round without a stop ends")

    def checked(self, num_players: int) -> "StopTheBusRules":
        return StopTheBusRules(
            tokens=whole_number("tokens", self.tokens, 1, MAX_TOKENS),
            stand_pat=true_or_false("stand_pat", self.stand_pat),
            max_turns=whole_number("max_turns", self.max_turns, 1, MAX_TURNS),
        )

    def write(self, view: np.void) -> None:
        view["starting_tokens"] = self.tokens
        view["stand_pat"] = self.stand_pat
        view["max_turns"] = self.max_turns


def set_up(state: np.void, position: Mapping[str, Any]) -> None:
    view = state["seen"]
    num_players = int(view["num_players"])
    if ("hands" in position) != ("table" in position):
        raise KortspelError("A position gives both hands and table, or neither.")
    if "hands" in position:
        hands = [
            sorted(parse_cards(hand, f"hands[{seat}]", 3))
            for seat, hand in enumerate(listed("hands", position["hands"], num_players))
        ]
        table = sorted(parse_cards(position["table"], "table", 3))
        refuse_repeats(card for cards in [*hands, table] for card in cards)
        state["hands"][:num_players] = hands
        view["table"] = table
    if "dealer" in position:
        view["dealer"] = whole_number("dealer", position["dealer"], 0, num_players - 1)
    if "tokens" in position:
        view["tokens"][:num_players] = [
            whole_number(f"tokens[{seat}]", tokens, 1, MAX_TOKENS)
            for seat, tokens in enumerate(listed("tokens", position["tokens"], num_players))
        ]
