"""`nash`, which solves each table by CFR+ (Tammelin, 2014) when it first meets it."""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import count, permutations

import numpy as np

from kortspel.cards import DECK_SIZE, SUITS
from kortspel.engine.compiling import kernel
from kortspel.engine.events import card_of
from kortspel.engine.game import Game, Setup
from kortspel.engine.sets import members_of
from kortspel.engine.state import NOBODY
from kortspel.engine.views import ViewBatch
from kortspel.errors import KortspelError
from kortspel.minibus.state import LAST_TURN, OPENING, REPLY
from kortspel.stop_the_bus.state import AND_STOP, HAND_SIZE, KEEP, NUM_SWAPS
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns
from kortspel_agents.games.minibus.best_response import (
    cards_in_deck,
    gain_as_first,
    gain_as_second,
    whole_tree,
)
from kortspel_agents.games.minibus.tree import (
    NUM_ACTIONS,
    Cards,
    FirstPlayer,
    Hands,
    Tree,
    with_last_turn,
)
from kortspel_agents.networks.sampling import sample_actions

EXPLOITABILITY = 0.0005  # at which a table counts as solved
_CHECK_EVERY = 20


@cache
def _match_regrets() -> Callable[..., None]:
    def match_regrets(
        values: Numbers, regrets: Numbers, policy: Numbers, expected: Numbers
    ) -> None:
        """A row for each position. `expected` gets its value under the policy as it was."""
        for row in range(len(values)):
            mean = total = 0.0
            for action in range(values.shape[1]):
                mean += policy[row, action] * values[row, action]
            expected[row] = mean
            for action in range(values.shape[1]):
                regrets[row, action] = max(regrets[row, action] + values[row, action] - mean, 0.0)
                total += regrets[row, action]
            for action in range(values.shape[1] if total else 0):
                policy[row, action] = regrets[row, action] / total

    return kernel(match_regrets)


class _Decisions:
    """One turn's positions, with the actions along the last axis."""

    def __init__(self, *shape: int) -> None:
        self.policy, self._regrets = np.full(shape, 1 / shape[-1]), np.zeros(shape)
        self._sum = 1e-30 * self.policy  # so that a position that is never reached has a policy

    def learn(self, values: Numbers) -> Numbers:
        expected = np.empty(values.shape[:-1])
        by_row = (each.reshape(expected.size, -1) for each in (values, self._regrets, self.policy))
        _match_regrets()(*by_row, expected.reshape(-1))
        return expected

    def add_to_average(self, weight: Numbers | float) -> None:
        self._sum += weight * self.policy

    def average(self) -> Numbers:
        return np.asarray(self._sum / self._sum.sum(axis=-1, keepdims=True))


def solve(tree: Tree, exploitability: float = EXPLOITABILITY) -> tuple[FirstPlayer, Numbers]:
    """The first player's policy and the second's."""
    hands, swaps = len(tree.first), tree.first.num_swaps
    opening, reply = _Decisions(hands, NUM_ACTIONS), _Decisions(hands, swaps, NUM_ACTIONS)
    last_turn = _Decisions(hands, NUM_SWAPS, swaps, NUM_SWAPS)
    for iteration in count(1):
        values = tree.first_values(reply.policy)
        opening.learn(with_last_turn(values.opening, last_turn.learn(values.last_turn)))
        reply.learn(tree.second_values(FirstPlayer(opening.policy, last_turn.policy))[0])

        weight = float(iteration) ** 2  # the early iterations are the worst
        opening.add_to_average(weight)
        reply.add_to_average(weight)
        last_turn.add_to_average(weight * opening.policy[:, :NUM_SWAPS, None, None])
        if iteration % _CHECK_EVERY == 0:
            first, second = FirstPlayer(opening.average(), last_turn.average()), reply.average()
            gains = gain_as_first(tree, first, second) + gain_as_second(tree, second, first)
            if gains / 2 <= exploitability:
                break
    return first, second


MAX_CARDS = 15
_TURN_UP, _OPENING_SWAP, _REPLY_SWAP = 1, 2, 3  # their places in a game's log
_TABLES_KEPT = 256


class Nash(AgentCore):
    ignores_seat = True

    def __init__(self, game: Game) -> None:
        super().__init__(game, "nash")

    def check_setup(self, setup: Setup) -> None:
        if (cards := len(cards_in_deck(setup))) > MAX_CARDS:
            raise KortspelError(
                f"nash would take hours to solve a deck of {cards} cards. The limit is {MAX_CARDS}."
            )

    def choose(self, turns: Turns) -> Actions:
        return sample_actions(self.logits(turns), turns.views.legal, turns.rng_keys)

    def probabilities(self, turns: Turns) -> Numbers:
        views, records = turns.views, turns.views.records
        found = views.masks().astype(np.float64)  # which is right for a forced swap
        groups = np.column_stack(
            [records["deck"], records["log"][:, _TURN_UP] >> 8, records["turns"]]
        )
        open_rows = np.flatnonzero(records["stopper"] == NOBODY)
        kinds, kind_of_row = np.unique(groups[open_rows], axis=0, return_inverse=True)
        for kind, (deck, _, turn) in enumerate(kinds.tolist()):
            rows = open_rows[kind_of_row.ravel() == kind]
            self.check_setup(views.setups[views.setup_of[rows[0]]])
            found[rows] = _look_up(views.take(rows), deck, turn)
        return found


@cache
def _renaming(deck: int, table: tuple[int, ...]) -> Cards:
    """Each card's name under the order of suits that makes the table's cards the lowest."""
    cards, suits = np.arange(DECK_SIZE), len({card % len(SUITS) for card in members_of(deck)})
    orders = (np.array([*order, *range(suits, len(SUITS))]) for order in permutations(range(suits)))
    renamings = (cards - cards % len(SUITS) + order[cards % len(SUITS)] for order in orders)
    lowest: Cards = min(renamings, key=lambda renaming: sorted(renaming[list(table)]))
    return lowest


@lru_cache(_TABLES_KEPT)
def _solution(deck: int, table: tuple[int, ...]) -> tuple[Hands, FirstPlayer, Numbers]:
    tree = whole_tree(members_of(deck), table)
    return tree.first, *solve(tree)


def _look_up(views: ViewBatch, deck: int, turn: int) -> Numbers:
    """The policy for views of one table and turn. All but `hand` and `table` are renamed."""
    log, hand, table = views.records["log"], views.records["hand"], views.records["table"]
    turned_up = tuple(card_of(int(log[0, _TURN_UP]), slot) for slot in range(HAND_SIZE))
    rename = _renaming(deck, turned_up)
    hands, first, replies = _solution(deck, tuple(sorted(rename[list(turned_up)].tolist())))

    def swap_at(place: int) -> tuple[Cards, Cards]:
        return rename[card_of(log[:, place], 0)], rename[card_of(log[:, place], 1)]  # type: ignore[arg-type]

    def number_of(held: Cards) -> Cards:
        order = hands.sets.argsort()
        return order[np.searchsorted(hands.sets, held, sorter=order)]

    held, on_table = ((1 << rename[cards]).sum(axis=1) for cards in (hand, table))
    policy = np.zeros((len(views), NUM_ACTIONS))
    if turn == OPENING:
        policy = first.opening[number_of(held)]
    else:
        given, taken = swap_at(_OPENING_SWAP if turn == REPLY else _REPLY_SWAP)
        table_before = on_table ^ (1 << given | 1 << taken)
        seen = hands.first_swap[given] + _slot(taken, table_before)
        if turn == LAST_TURN:
            given, taken = swap_at(_OPENING_SWAP)
            dealt, dealt_table = (each ^ (1 << given | 1 << taken) for each in (held, table_before))
            opening = HAND_SIZE * _slot(given, dealt) + _slot(taken, dealt_table)
            policy[:, AND_STOP:KEEP] = first.last_turn[number_of(dealt), opening, seen]
        else:
            policy = replies[number_of(held), seen]

    hand_slots, table_slots = (
        _slot(rename[hand], held[:, None]),
        _slot(rename[table], on_table[:, None]),
    )
    swaps = (HAND_SIZE * hand_slots[:, :, None] + table_slots[:, None, :]).reshape(-1, NUM_SWAPS)
    actions = np.column_stack([swaps, swaps + AND_STOP, np.full(len(views), KEEP)])
    return np.take_along_axis(policy, actions, axis=1)


def _slot(cards: Cards, among: Cards) -> Cards:
    return np.asarray(np.bitwise_count(among & (1 << cards) - 1), np.int64)
