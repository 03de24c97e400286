"""`greedy`, and how `search` plays Stop the Bus out."""

from typing import Any

import numpy as np

from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.intrinsics import int64
from kortspel.engine.state import NOBODY, ViewRecord, has
from kortspel.stop_the_bus.ranking import SHARE_BEATEN, strength
from kortspel.stop_the_bus.rules import AND_STOP, KEEP, fill_in, legal, share
from kortspel_agents.baselines.catalogue import Baselines, Playouts

_STRONG = int(np.searchsorted(SHARE_BEATEN, 0.8))


@compiled
def _greedy(view: ViewRecord) -> Any:
    hand = view.hand
    best, best_swap = -1, 0
    for given, (a, b) in enumerate(((hand[1], hand[2]), (hand[0], hand[2]), (hand[0], hand[1]))):
        for taken in range(3):
            after = int64(strength(a, b, view.table[taken]))
            best_swap = 3 * given + taken if after > best else best_swap
            best = max(best, after)

    held = strength(hand[0], hand[1], hand[2])
    stopped = view.stopper != NOBODY
    if has(legal(view), KEEP) and best <= held and (held >= _STRONG or stopped):
        return KEEP
    return best_swap + AND_STOP * (best >= _STRONG and not stopped)


@inlined
def _choose(script: int, view: ViewRecord) -> Any:
    return _greedy(view)


@inlined
def _round_over(view: ViewRecord, start: ViewRecord) -> Any:
    return view.turns == 0


BASELINES = Baselines(
    names=("greedy",),
    choose=_choose,
    playouts=Playouts(200, fill_in, _greedy, _round_over, share),
)
