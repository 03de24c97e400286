"""The agents of Stop the Bus."""

from pathlib import Path

from kortspel.stop_the_bus.state import BusState, BusView
from kortspel_agents.description import GameAgents, weights_beside
from kortspel_agents.games.stop_the_bus import bots, networks, search, suite

AGENTS = GameAgents[BusState, BusView](
    baselines=bots.BASELINES,
    flat_playouts=bots.FLAT_PLAYOUTS,
    search=search.BusSearch,
    networks=(networks.BusCardsNetwork, networks.Relational),
    critic_inputs=networks.CRITIC_INPUTS,
    styles=suite.STYLES,
    trained_opponents=weights_beside(__file__),
    suites={"suite-v1": suite.SUITE_V1},
    track_steps=suite.TRACK_STEPS,
    published_scores=Path(__file__).with_name("scores"),
)
