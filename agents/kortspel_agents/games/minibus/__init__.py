"""The agents of Minibus."""

from pathlib import Path

from kortspel.minibus.state import MiniState, MiniView
from kortspel_agents.description import GameAgents
from kortspel_agents.games.minibus import best_response, bots, nash
from kortspel_agents.games.stop_the_bus import networks

AGENTS = GameAgents[MiniState, MiniView](
    baselines=bots.BASELINES,
    others={"nash": nash.Nash},
    search=bots.MinibusSearch,
    best_response=best_response.BEST_RESPONSE,
    networks=(networks.BusCardsNetwork,),
    critic_inputs=networks.CRITIC_INPUTS,
    published_scores=Path(__file__).with_name("curves"),
)
