"""What agents need of High Card: one bot."""

from kortspel.engine.compiling import inlined
from kortspel_agents.description import Bots, GameAgents


@inlined
def _choose(number, view, rng_key):
    return int(view.number < 50)


AGENTS = GameAgents(baselines=Bots(("sensible",), _choose))
