"""What a true best response gains on an agent, at a whole table or below one drawn hand."""

from collections.abc import Sequence
from itertools import combinations, islice
from math import comb

import numpy as np

from kortspel.engine.game import Setup
from kortspel.engine.sets import members_of
from kortspel.minibus.options import deck_of
from kortspel.minibus.state import NUM_PLAYERS
from kortspel.stop_the_bus.actions import NUM_SWAPS
from kortspel.stop_the_bus.state import HAND_SIZE
from kortspel_agents.agent import AgentCore, Numbers
from kortspel_agents.description import BestResponse
from kortspel_agents.games.minibus.asking import Asker
from kortspel_agents.games.minibus.tree import (
    FirstPlayer,
    Hands,
    Tree,
    best_as_first,
    with_last_turn,
)

# To respond as the first player takes a tenth of the questions, and varies more from hand to hand.
_FIRSTS_PER_SAMPLE = 4


def cards_in_deck(setup: Setup) -> tuple[int, ...]:
    return members_of(deck_of(setup.rules))


def whole_tree(deck: Sequence[int], table: Sequence[int]) -> Tree:
    others = [card for card in deck if card not in table]
    hands = Hands(others, others)
    return Tree(table, hands, hands)


def gain_as_first(tree: Tree, own: FirstPlayer, reply: Numbers) -> float:
    """The best response's mean payoff against `reply`, less that of `own`."""
    values = tree.first_values(reply)
    as_played = with_last_turn(values.opening, (values.last_turn * own.last_turn).sum(axis=3))
    return (best_as_first(values) - float((as_played * own.opening).sum())) / tree.num_deals


def gain_as_second(tree: Tree, own: Numbers, first: FirstPlayer) -> float:
    values, _ = tree.second_values(first)
    return float(values.max(axis=2).sum() - (values * own).sum()) / tree.num_deals


def _at_table(setup: Setup, agent: AgentCore, number: int, seed: int) -> float:
    """An agent can see its seat's number, so each seat deals once."""
    deck = cards_in_deck(setup)
    table = next(islice(combinations(deck, HAND_SIZE), number, None))
    tree, gains = whole_tree(deck, table), []
    for dealer in range(1 if agent.ignores_seat else NUM_PLAYERS):
        asker = Asker(setup, agent, table, dealer, seed)
        first, reply = asker.as_first(tree.first), asker.as_second(tree.second)
        gains += [gain_as_first(tree, first, reply), gain_as_second(tree, reply, first)]
    return float(np.mean(gains))


def _on_a_draw(setup: Setup, agent: AgentCore, number: int, seed: int) -> float:
    """An agent's payoffs against itself add up to 0, so taking them away only takes away luck."""
    rng = np.random.default_rng(seed)

    def draw() -> tuple[Asker, list[int], Hands, Hands]:
        shuffled = rng.permutation(cards_in_deck(setup)).tolist()
        table, hand, rest = map(sorted, (shuffled[:3], shuffled[3:6], shuffled[6:]))
        asker = Asker(setup, agent, table, int(rng.integers(NUM_PLAYERS)), seed)
        return asker, table, Hands(hand, rest), Hands(rest, hand)

    as_first = []
    for _ in range(_FIRSTS_PER_SAMPLE):
        asker, table, own, others = draw()
        tree = Tree(table, own, others)
        as_first.append(gain_as_first(tree, asker.as_first(own), asker.as_second(others)))
    asker, table, own, others = draw()
    as_second = gain_as_second(
        Tree(table, others, own), asker.as_second(own), asker.as_first(others)
    )
    return (float(np.mean(as_first)) + as_second) / 2


def _num_tables(setup: Setup) -> int:
    return comb(len(cards_in_deck(setup)), HAND_SIZE)


def _positions_at_a_table(setup: Setup) -> int:
    others = len(cards_in_deck(setup)) - HAND_SIZE
    swaps_seen = HAND_SIZE * (others - HAND_SIZE)
    return comb(others, HAND_SIZE) * (1 + swaps_seen + NUM_SWAPS * swaps_seen)


def _positions_on_a_draw(setup: Setup) -> int:
    """About: the opponent's hands, each after every swap of the responder's."""
    hands = comb(len(cards_in_deck(setup)) - 2 * HAND_SIZE, HAND_SIZE)
    return hands * NUM_SWAPS * (_FIRSTS_PER_SAMPLE + NUM_SWAPS)


BEST_RESPONSE = BestResponse(
    _num_tables, _positions_at_a_table, _positions_on_a_draw, _at_table, _on_a_draw
)
