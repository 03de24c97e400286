"""The whole game below one table's three cards, and what each action in it is worth.

The first player decides at the *opening* and the *last turn*, and the second at the *reply*. After
the opening, a player knows its own hand and the opponent's swap, which is numbered as three times
the given card's place in `Hands.givable`, plus the slot taken. So a policy is these arrays:

- opening: by hand and action
- reply: by hand, swap seen, and action
- last turn: by hand, own opening swap, swap seen, and action less AND_STOP
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kortspel.cards import DECK_SIZE
from kortspel.engine.compiling import compiled, inlined, kernel
from kortspel.engine.intrinsics import scratch
from kortspel.engine.structs import Array
from kortspel.stop_the_bus.ranking import in_order, strength, strongest_with
from kortspel.stop_the_bus.state import AND_STOP, HAND_SIZE, KEEP, NUM_SWAPS, slots_swapped
from kortspel_agents.agent import Numbers

Cards = NDArray[np.int64]
Three = tuple[int, int, int]  # in card order

NUM_ACTIONS, _NUM_STOPS, _SIX = KEEP + 1, NUM_SWAPS + 1, 2 * HAND_SIZE
# Where a deal's outcomes start for stops at the reply and at the last turn, and how many there are.
_AT_REPLY = _NUM_STOPS
_AT_LAST_TURN = _AT_REPLY + NUM_SWAPS * _NUM_STOPS
_NUM_OUTCOMES = _AT_LAST_TURN + NUM_SWAPS**3


class Hands:
    """Some hands that one player may hold, and the cards that its opponent may give away."""

    def __init__(self, cards: Sequence[int], givable: Sequence[int]) -> None:
        """Every hand of three among `cards`."""
        self.cards: Cards = np.array(list(combinations(cards, HAND_SIZE)))
        self.sets: Cards = (1 << self.cards).sum(axis=1)
        self.givable: Cards = np.array(givable)
        self.num_swaps = HAND_SIZE * len(givable)
        self.first_swap = np.zeros(DECK_SIZE, np.int64)  # by the card given
        self.first_swap[self.givable] = range(0, self.num_swaps, HAND_SIZE)

    def __len__(self) -> int:
        return len(self.cards)


class FirstPlayer(NamedTuple):
    """The first player's probabilities, or the values of its actions."""

    opening: Numbers
    last_turn: Numbers


class Tree:
    """Every deal in which one of the first player's hands meets one of the second's.

    Values are sums over the opponent's hands, weighted by the opponent's moves so far.
    """

    def __init__(self, table: Sequence[int], first: Hands, second: Hands) -> None:
        self.table, self.first, self.second = table, first, second
        deals = np.ascontiguousarray(np.argwhere(first.sets[:, None] & second.sets == 0))
        outcomes = np.empty((len(deals), _NUM_OUTCOMES), np.int8)
        _kernels().settle(np.array(table), first.cards, second.cards, deals, outcomes)
        self.num_deals = len(deals)
        self._arrays = (
            deals,
            outcomes,
            first.cards,
            second.cards,
            first.first_swap,
            second.first_swap,
        )

    def first_values(self, reply: Numbers) -> FirstPlayer:
        """An opening's value lacks what the last turn then adds."""
        hands, swaps = len(self.first), self.first.num_swaps
        values = FirstPlayer(
            np.zeros((hands, NUM_ACTIONS)), np.zeros((hands, NUM_SWAPS, swaps, NUM_SWAPS))
        )
        _kernels().for_first(*self._arrays, reply, *values)
        return values

    def second_values(self, first: FirstPlayer) -> tuple[Numbers, float]:
        """The values of the replies, and of all the games that end before a reply."""
        values = np.zeros((len(self.second), self.second.num_swaps, NUM_ACTIONS))
        return values, _kernels().for_second(*self._arrays, *first, values)


def best_as_first(values: FirstPlayer) -> float:
    return float(with_last_turn(values.opening, values.last_turn.max(axis=3)).max(axis=1).sum())


def with_last_turn(opening: Numbers, last_turn: Numbers) -> Numbers:
    """The openings' whole values, given the value of each position at the last turn."""
    whole = opening.copy()
    whole[:, :NUM_SWAPS] += last_turn.sum(axis=2)
    return whole


@inlined
def _three(cards: Array[int]) -> Three:
    return int(cards[0]), int(cards[1]), int(cards[2])


@inlined
def _swapped(hand: Three, table: Three, swap: int) -> tuple[Three, Three]:
    given, taken = slots_swapped(swap)
    return (
        in_order(hand[0 if given else 1], hand[1 if given == 2 else 2], table[taken]),
        in_order(table[0 if taken else 1], table[1 if taken == 2 else 2], hand[given]),
    )


@compiled
def _write_stops(
    hand: Three, table: Three, other: Three, sign: int, row: Array[int], at: int, stops: int
) -> None:
    """Rules 4 and 5: the payoff of each way to stop. A tie is worth the mean of its lot."""
    answers = scratch(_SIX, np.int64)  # the other's strength if it takes each card
    for slot in range(HAND_SIZE):
        answers[slot] = strongest_with(other[0], other[1], other[2], hand[slot])
        answers[HAND_SIZE + slot] = strongest_with(other[0], other[1], other[2], table[slot])
    x, y, z = answers[3], answers[4], answers[5]
    for stop in range(stops):
        own, answer = strength(hand[0], hand[1], hand[2]), max(x, y, z)
        if stop < NUM_SWAPS:
            given, taken = slots_swapped(stop)
            own = strength(hand[0 if given else 1], hand[1 if given == 2 else 2], table[taken])
            answer = max(answers[given], x if taken else y, y if taken == 2 else z)
        row[at + stop] = sign * (int(own > answer) - int(own < answer))


@inlined
def _seen(hand: Array[int], first_swap: Array[int], swap: int) -> int:
    """The number by which the other player knows this hand's swap."""
    given, taken = slots_swapped(swap)
    return first_swap[hand[given]] + taken


class _TreeKernels(NamedTuple):
    settle: Callable[..., None]
    for_first: Callable[..., None]
    for_second: Callable[..., float]


@cache
def _kernels() -> _TreeKernels:
    def settle(
        table: Cards, firsts: Cards, seconds: Cards, deals: Cards, outcomes: NDArray[np.int8]
    ) -> None:
        """For each deal, the first player's payoff from every way that it can go."""
        for deal in range(len(deals)):
            first, second = _three(firsts[deals[deal, 0]]), _three(seconds[deals[deal, 1]])
            row = outcomes[deal]
            _write_stops(first, _three(table), second, 1, row, 0, _NUM_STOPS)
            for opening in range(NUM_SWAPS):
                opened, left = _swapped(first, _three(table), opening)
                _write_stops(
                    second, left, opened, -1, row, _AT_REPLY + opening * _NUM_STOPS, _NUM_STOPS
                )
                for reply in range(NUM_SWAPS):
                    replied, last = _swapped(second, left, reply)
                    at = _AT_LAST_TURN + (opening * NUM_SWAPS + reply) * NUM_SWAPS
                    _write_stops(opened, last, replied, 1, row, at, NUM_SWAPS)

    def for_first(
        deals: Cards,
        outcomes: NDArray[np.int8],
        firsts: Cards,
        seconds: Cards,
        seen_by_first: Array[int],
        seen_by_second: Array[int],
        replies: Numbers,
        openings: Numbers,
        last_turns: Numbers,
    ) -> None:
        for deal in range(len(deals)):
            first, second, row = deals[deal, 0], deals[deal, 1], outcomes[deal]
            for stop in range(_NUM_STOPS):
                openings[first, AND_STOP + stop] += row[stop]
            for opening in range(NUM_SWAPS):
                seen, ended = _seen(firsts[first], seen_by_second, opening), 0.0
                for stop in range(_NUM_STOPS):
                    ended += (
                        replies[second, seen, AND_STOP + stop]
                        * row[_AT_REPLY + opening * _NUM_STOPS + stop]
                    )
                openings[first, opening] += ended
                for reply in range(NUM_SWAPS):
                    reach = replies[second, seen, reply]
                    if reach:
                        seen_back = _seen(seconds[second], seen_by_first, reply)
                        at = _AT_LAST_TURN + (opening * NUM_SWAPS + reply) * NUM_SWAPS
                        for stop in range(NUM_SWAPS):
                            last_turns[first, opening, seen_back, stop] += reach * row[at + stop]

    def for_second(
        deals: Cards,
        outcomes: NDArray[np.int8],
        firsts: Cards,
        seconds: Cards,
        seen_by_first: Array[int],
        seen_by_second: Array[int],
        openings: Numbers,
        last_turns: Numbers,
        replies: Numbers,
    ) -> float:
        unasked = 0.0
        for deal in range(len(deals)):
            first, second, row = deals[deal, 0], deals[deal, 1], outcomes[deal]
            for stop in range(_NUM_STOPS):
                unasked -= openings[first, AND_STOP + stop] * row[stop]
            for opening in range(NUM_SWAPS):
                reach = openings[first, opening]
                if not reach:
                    continue
                seen = _seen(firsts[first], seen_by_second, opening)
                for stop in range(_NUM_STOPS):
                    replies[second, seen, AND_STOP + stop] -= (
                        reach * row[_AT_REPLY + opening * _NUM_STOPS + stop]
                    )
                for reply in range(NUM_SWAPS):
                    seen_back, later = _seen(seconds[second], seen_by_first, reply), 0.0
                    at = _AT_LAST_TURN + (opening * NUM_SWAPS + reply) * NUM_SWAPS
                    for stop in range(NUM_SWAPS):
                        later += last_turns[first, opening, seen_back, stop] * row[at + stop]
                    replies[second, seen, reply] -= reach * later
        return unasked

    return _TreeKernels(kernel(settle), kernel(for_first), kernel(for_second))
