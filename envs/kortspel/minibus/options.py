"""The rule options of Minibus, and positions to start from."""

from collections.abc import Mapping
from dataclasses import dataclass

from kortspel.cards import RANKS, SUITS, names_in
from kortspel.engine.options import RuleOptions, option
from kortspel.engine.sets import CardSet, set_of
from kortspel.errors import KortspelError, whole_number
from kortspel.minibus.state import NUM_PLAYERS, MiniState, MiniView
from kortspel.stop_the_bus import options

FEWEST_CARDS = 10
POSITION_KEYS = ("hands", "table", "dealer")


@dataclass(frozen=True, eq=False)
class MinibusRules(RuleOptions):
    ranks: int = option(4, "how many of the highest ranks are in the deck, 3 to 13")
    suits: int = option(3, "how many of clubs, diamonds, hearts and spades are in it, 2 to 4")

    def checked(self, num_players: int) -> "MinibusRules":
        ranks = whole_number("ranks", self.ranks, 3, len(RANKS))
        suits = whole_number("suits", self.suits, 2, len(SUITS))
        if ranks * suits < FEWEST_CARDS:
            raise KortspelError(
                f"ranks={ranks} and suits={suits} make {ranks * suits} cards, but Minibus needs "
                f"{FEWEST_CARDS} or more."
            )
        return MinibusRules(ranks, suits)

    @property
    def deck(self) -> CardSet:
        """Rule 1."""
        ranks, suits = range(len(RANKS))[-self.ranks :], range(self.suits)
        return set_of(*(len(SUITS) * rank + suit for rank in ranks for suit in suits))


def deck_of(rules: RuleOptions) -> CardSet:
    assert isinstance(rules, MinibusRules)
    return rules.deck


def write_rules(rules: MinibusRules, view: MiniView) -> None:
    view.deck = deck_of(rules)
    view.starting_tokens, view.max_turns = 1, 2


def set_up(state: MiniState, position: Mapping[str, object]) -> None:
    options.set_up(state, position)
    if "hands" in position:
        held = (card for seat in range(NUM_PLAYERS) for card in state.hands[seat])
        if outside := names_in(set_of(*held, *state.seen.table) & ~state.seen.deck):
            raise KortspelError(
                f"The position holds {', '.join(outside)}, but the deck has only "
                f"{' '.join(names_in(state.seen.deck))}."
            )
