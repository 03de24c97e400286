"""The search of Stop the Bus, on the smaller deck."""

from kortspel_agents.agent import Turns
from kortspel_agents.games.stop_the_bus.beliefs import CardSets
from kortspel_agents.games.stop_the_bus.search import BusSearch


class MinibusSearch(BusSearch):
    def decks(self, turns: Turns) -> CardSets:
        return turns.views.records["deck"].astype("int64")
