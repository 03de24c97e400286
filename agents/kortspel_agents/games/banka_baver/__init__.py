"""The agents of Banka bäver."""

from pathlib import Path

from kortspel.banka_baver.state import BankaState, BankaView
from kortspel_agents.description import GameAgents, weights_beside
from kortspel_agents.games.banka_baver import (
    bots,
    cards_network,
    critic_inputs,
    population,
    search,
    suites,
)

AGENTS = GameAgents[BankaState, BankaView](
    baselines=bots.BASELINES,
    flat_playouts=bots.FLAT_PLAYOUTS,
    search=search.BankaSearch,
    networks=(cards_network.Cards,),
    critic_inputs=critic_inputs.CRITIC_INPUTS,
    styles=population.STYLES,
    trained_opponents=weights_beside(__file__),
    suites={"suite-v1": suites.SUITE_V1},
    track_steps=suites.TRACK_STEPS,
    published_scores=Path(__file__).with_name("scores"),
)
