"""`greedy`, and how `search` plays Stop the Bus out."""

import numpy as np

from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.sets import has
from kortspel.stop_the_bus.hidden import resample
from kortspel.stop_the_bus.ranking import SHARE_BEATEN, strength
from kortspel.stop_the_bus.rules import (
    bus_has_stopped,
    legal_action_mask,
    pot_share,
    strongest_swap,
)
from kortspel.stop_the_bus.state import AND_STOP, KEEP, BusState, BusView
from kortspel_agents.description import Bots, FlatPlayouts

_STRONG = int(np.searchsorted(SHARE_BEATEN, 0.8))


@compiled
def _greedy(view: BusView) -> int:
    hand = view.hand
    swap, best = strongest_swap(hand, view.table)
    held = strength(hand[0], hand[1], hand[2])
    stopped = bus_has_stopped(view)
    if has(legal_action_mask(view), KEEP) and best <= held and (held >= _STRONG or stopped):
        return KEEP
    return swap + AND_STOP if best >= _STRONG and not stopped else swap


@inlined
def _choose(number: int, view: BusView, rng_key: int) -> int:
    return _greedy(view)


@inlined
def _round_over(view: BusView, start: BusView) -> bool:
    return view.turns == 0


BASELINES = Bots[BusView](("greedy",), _choose)
FLAT_PLAYOUTS = FlatPlayouts[BusState, BusView](200, resample, _greedy, _round_over, pot_share)
