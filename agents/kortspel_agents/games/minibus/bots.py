"""The agents that Minibus takes from Stop the Bus: `greedy`, and the search."""

from kortspel.engine.compiling import inlined
from kortspel.minibus.state import MiniView
from kortspel.stop_the_bus.rules import bus_has_stopped, strongest_swap
from kortspel.stop_the_bus.state import AND_STOP
from kortspel_agents.agent import Turns
from kortspel_agents.description import Bots
from kortspel_agents.games.stop_the_bus.beliefs import CardSets
from kortspel_agents.games.stop_the_bus.search import BusSearch


@inlined
def _greedy(number: int, view: MiniView, rng_key: int) -> int:
    swap, _ = strongest_swap(view.hand, view.table)
    return swap if bus_has_stopped(view) else swap + AND_STOP


BASELINES = Bots[MiniView](("greedy",), _greedy)


class MinibusSearch(BusSearch):
    def decks(self, turns: Turns) -> CardSets:
        return turns.views.records["deck"].astype("int64")
