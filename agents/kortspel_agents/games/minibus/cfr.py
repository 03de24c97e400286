"""An equilibrium of one table, by CFR+ (Tammelin, 2014)."""

from collections.abc import Callable
from functools import cache
from itertools import count

import numpy as np

from kortspel.engine.compiling import kernel
from kortspel.stop_the_bus.actions import NUM_SWAPS
from kortspel_agents.agent import Numbers
from kortspel_agents.games.minibus.best_response import gain_as_first, gain_as_second
from kortspel_agents.games.minibus.tree import NUM_ACTIONS, FirstPlayer, Tree, with_last_turn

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
