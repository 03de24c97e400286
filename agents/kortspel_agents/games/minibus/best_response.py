"""Asks an agent for its policy at a table of Minibus, and finds what a best response gains."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations, islice
from math import comb

import numpy as np

from kortspel.engine import chance
from kortspel.engine.compiling import kernel
from kortspel.engine.game import Setup
from kortspel.engine.intrinsics import copy_record, lowest
from kortspel.engine.memory import Origin
from kortspel.engine.sets import ActionSet, members_of, minus, only, without_lowest
from kortspel.engine.steps import make_move
from kortspel.engine.structs import Array, fill
from kortspel.engine.tables import Tables
from kortspel.engine.views import ViewBatch
from kortspel.errors import KortspelError
from kortspel.minibus.options import deck_of
from kortspel.minibus.rules import legal_action_mask, step
from kortspel.minibus.state import LAST_TURN, NUM_PLAYERS, OPENING, REPLY, MiniState, MiniView
from kortspel.stop_the_bus.ranking import in_order
from kortspel.stop_the_bus.rules import observe
from kortspel.stop_the_bus.state import AND_STOP, HAND_SIZE, KEEP, NUM_SWAPS, swap_action
from kortspel_agents.agent import AgentCore, Flags, Numbers, Turns
from kortspel_agents.description import BestResponse
from kortspel_agents.games.minibus.tree import (
    NUM_ACTIONS,
    Cards,
    FirstPlayer,
    Hands,
    Tree,
    best_as_first,
    with_last_turn,
)

_ASKED_AT_ONCE = 1024  # so that their views and observations stay in the processor's cache
_STOPS = slice(AND_STOP, KEEP)
_NEVER = 1e-8  # an opening that is less likely than this changes no figure by more than rounding


@cache
def _views_kernel() -> Callable[..., None]:
    def reach_positions(
        states: Array[MiniState],
        turn: int,
        hands: Cards,
        givable: Array[int],
        positions: Cards,
        views: Array[MiniView],
        legal: Array[ActionSet],
    ) -> None:
        """A position is a hand, its opening and the swap seen. `states[0]` has just been dealt."""
        state, view = states[1], states[1].seen
        for i in range(len(positions)):
            copy_record(state, states[0])
            hand, opening, seen = hands[positions[i, 0]], positions[i, 1], positions[i, 2]
            seat, given = (
                view.dealer if turn == REPLY else 1 - view.dealer,
                givable[seen // HAND_SIZE],
            )
            free = minus(view.deck, only(given))
            for slot in range(HAND_SIZE):
                state.hands[seat][slot] = hand[slot]
                free = minus(free, only(hand[slot]) | only(view.table[slot]))
            other = state.hands[1 - seat]  # any two cards will do beside the one that it gives
            other[0], other[1], other[2] = in_order(
                given, lowest(free), lowest(without_lowest(free))
            )
            if turn == LAST_TURN:
                make_move(step, state, opening)
            if turn != OPENING:
                slot = int(other[1] == given) + 2 * int(other[2] == given)
                make_move(step, state, swap_action(slot, seen % HAND_SIZE, False))
            copy_record(views[i], observe(state, seat))
            legal[i] = legal_action_mask(view)

    return kernel(reach_positions)


class Asker:
    def __init__(
        self, setup: Setup, agent: AgentCore, table: Sequence[int], dealer: int, seed: int
    ) -> None:
        self._setup, self._members = setup, agent.members()
        self._rng, self._origin = np.random.default_rng(seed), Origin()
        tables = Tables([setup], 2)
        tables.seed(0)
        tables.kernels.start(tables.states, tables.all_rows, True, False)
        dealt = tables.state(0).seen
        assert isinstance(dealt, MiniView)
        dealt.dealer = dealer
        fill(dealt.table, table)
        tables.kernels.start(tables.states, tables.all_rows, False, True)
        self._states = tables.states

    def as_first(self, hands: Hands) -> FirstPlayer:
        """At the last turn, a mixture's members count by their chance of having opened that way."""
        policies = [self._as_first(member, hands) for member in self._members]
        if len(policies) == 1:
            return policies[0]
        openings = [
            w * own.opening for w, own in zip(self._members.values(), policies, strict=True)
        ]
        reach = [opening[:, :NUM_SWAPS, None, None] for opening in openings]
        last_turn = sum(r * own.last_turn for r, own in zip(reach, policies, strict=True))
        return FirstPlayer(np.sum(openings, axis=0), last_turn / np.maximum(sum(reach), _NEVER**2))

    def _as_first(self, agent: AgentCore, hands: Hands) -> FirstPlayer:
        opening = self._ask(agent, OPENING, hands, np.ones((len(hands), 1, 1), np.bool_))[:, 0, 0]
        reached = (opening[:, :NUM_SWAPS, None] > _NEVER) & _may_see(hands)
        return FirstPlayer(opening, self._ask(agent, LAST_TURN, hands, reached, _STOPS))

    def as_second(self, hands: Hands) -> Numbers:
        replies = (
            weight * self._ask(member, REPLY, hands, _may_see(hands))[:, 0]
            for member, weight in self._members.items()
        )
        return np.asarray(sum(replies))

    def _ask(
        self, agent: AgentCore, turn: int, hands: Hands, wanted: Flags, actions: slice = slice(None)
    ) -> Numbers:
        """The policy by hand, opening, swap seen and action. It is 0 where nothing is wanted."""
        policy = np.zeros((*wanted.shape, len(range(NUM_ACTIONS)[actions])))
        positions = np.ascontiguousarray(np.argwhere(wanted))
        for first in range(0, len(positions), _ASKED_AT_ONCE):
            some = positions[first : first + _ASKED_AT_ONCE]
            views = self._views(turn, hands, some)
            policy[*some.T] = (found := self._probabilities(agent, views))[:, actions]
            may_be_draws = not first and (found.max(axis=1) == 1).all()
            if may_be_draws and not np.allclose(found, self._probabilities(agent, views)):
                raise KortspelError(
                    f"{agent.name} chooses at random and tells only its move. A best response "
                    "would know each draw in advance, so the figure would be too high. Give it a "
                    "method probabilities(view), or let its function return probabilities. Load "
                    "an AGENT+search with deterministic=True."
                )
        return policy

    def _probabilities(self, agent: AgentCore, views: ViewBatch) -> Numbers:
        rng_keys = self._rng.integers(chance.DRAW_LIMIT, size=len(views))
        return agent.probabilities(Turns(views, rng_keys))

    def _views(self, turn: int, hands: Hands, positions: Cards) -> ViewBatch:
        records, legal = (
            np.empty(len(positions), MiniView.dtype),
            np.empty(len(positions), np.int64),
        )
        _views_kernel()(self._states, turn, hands.cards, hands.givable, positions, records, legal)
        rows = np.arange(len(positions))
        return ViewBatch(records, legal, (self._setup,), 0 * rows, self._origin, rows, rows)


def _may_see(hands: Hands) -> Flags:
    """Which swaps each hand can see, since the opponent cannot give a card of that hand."""
    return np.asarray(hands.sets[:, None, None] >> hands.givable.repeat(HAND_SIZE) & 1 == 0)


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
    """Roughly the opponent's hands, each after every swap of the responder's."""
    hands = comb(len(cards_in_deck(setup)) - 2 * HAND_SIZE, HAND_SIZE)
    return hands * NUM_SWAPS * (_FIRSTS_PER_SAMPLE + NUM_SWAPS)


BEST_RESPONSE = BestResponse(
    _num_tables, _positions_at_a_table, _positions_on_a_draw, _at_table, _on_a_draw
)
