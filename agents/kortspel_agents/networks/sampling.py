"""Draws legal actions by their logits."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.chance import uniform
from kortspel.engine.compiling import kernel
from kortspel.engine.intrinsics import lowest
from kortspel.engine.layout import Row
from kortspel.engine.sets import ActionSet, has
from kortspel.engine.structs import Array
from kortspel_agents.agent import Actions
from kortspel_agents.networks.layers import Floats


def sample_actions(
    logits: Floats, legal: NDArray[np.int64], rng_keys: NDArray[np.int64], best_only: bool = False
) -> Actions:
    """Unless `best_only`, the logits are overwritten with each action's odds against the best."""
    actions = np.empty(len(logits), np.int64)
    _sample_kernel()(logits, legal, rng_keys, best_only, actions)
    return actions


@cache
def _sample_kernel() -> Callable[
    [Array[Row], Array[ActionSet], Array[int], bool, Array[int]], None
]:
    def sample(
        logits: Array[Row],
        legal: Array[ActionSet],
        rng_keys: Array[int],
        best_only: bool,
        actions: Array[int],
    ) -> None:
        """The action is legal whatever they hold."""
        for i in range(len(actions)):
            row = logits[i]
            best = lowest(legal[i])
            for action in range(len(row)):
                best = action if has(legal[i], action) and row[action] > row[best] else best
            actions[i] = best
            if best_only:
                continue
            top, total = row[best], 0.0
            for action in range(len(row)):
                row[action] = math.exp(row[action] - top) if has(legal[i], action) else 0.0
                total += float(row[action])
            left = uniform(rng_keys[i], 0) * total
            for action in range(len(row)):
                left -= float(row[action])
                if has(legal[i], action) and left < 0:
                    actions[i] = action
                    break

    return kernel(sample)
