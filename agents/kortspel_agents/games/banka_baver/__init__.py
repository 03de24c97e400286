"""The agents of Banka bäver."""

from pathlib import Path

from kortspel.banka_baver.state import BankaState, BankaView
from kortspel_agents.description import GameAgents, weights_beside
from kortspel_agents.games.banka_baver import bots, networks, search, suite

AGENTS = GameAgents[BankaState, BankaView](
    baselines=bots.BASELINES,
    flat_playouts=bots.FLAT_PLAYOUTS,
    search=search.BankaSearch,
    networks=(networks.BankaCardsNetwork,),
    critic_inputs=networks.CRITIC_INPUTS,
    styles=suite.STYLES,
    trained_opponents=weights_beside(__file__),
    suites={"suite-v1": suite.SUITE_V1},
    track_steps=suite.TRACK_STEPS,
    published_scores=Path(__file__).with_name("scores"),
)
