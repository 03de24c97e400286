"""`greedy`, which makes its strongest swap and stops at once."""

from kortspel.engine.compiling import inlined
from kortspel.minibus.state import MiniView
from kortspel.stop_the_bus.actions import AND_STOP
from kortspel.stop_the_bus.rules import bus_has_stopped, strongest_swap
from kortspel_agents.description import Bots


@inlined
def _greedy(number: int, view: MiniView, rng_key: int) -> int:
    swap, _ = strongest_swap(view.hand, view.table)
    return swap if bus_has_stopped(view) else swap + AND_STOP


BASELINES = Bots[MiniView](("greedy",), _greedy)
