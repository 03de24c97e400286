"""The agents of Minibus."""

from kortspel.minibus.state import MiniState, MiniView
from kortspel_agents.description import GameAgents
from kortspel_agents.games.minibus import best_response, bots, nash, search
from kortspel_agents.games.stop_the_bus import cards_network, critic_inputs

AGENTS = GameAgents[MiniState, MiniView](
    baselines=bots.BASELINES,
    others={"nash": nash.Nash},
    search=search.MinibusSearch,
    best_response=best_response.BEST_RESPONSE,
    networks=(cards_network.Cards,),
    critic_inputs=critic_inputs.CRITIC_INPUTS,
)
