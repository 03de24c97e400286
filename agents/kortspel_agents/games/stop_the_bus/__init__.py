"""The agents of Stop the Bus."""

from pathlib import Path

from kortspel.stop_the_bus.state import BusState, BusView
from kortspel_agents.description import GameAgents, weights_beside
from kortspel_agents.games.stop_the_bus import (
    bots,
    cards_network,
    critic_inputs,
    population,
    relational_network,
    search,
    suites,
)

AGENTS = GameAgents[BusState, BusView](
    baselines=bots.BASELINES,
    flat_playouts=bots.FLAT_PLAYOUTS,
    search=search.BusSearch,
    networks=(cards_network.Cards, relational_network.Relational),
    critic_inputs=critic_inputs.CRITIC_INPUTS,
    styles=population.STYLES,
    trained_opponents=weights_beside(__file__),
    suites={"suite-v1": suites.SUITE_V1},
    track_steps=suites.TRACK_STEPS,
    published_scores=Path(__file__).with_name("scores"),
)
