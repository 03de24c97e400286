"""From a name in the population to the agent, and which held-out ones an agent has met."""

import warnings
from collections.abc import Iterable

from kortspel.engine.game import Game
from kortspel.errors import is_list
from kortspel_agents.agent import AgentCore
from kortspel_agents.description import agents_of
from kortspel_agents.policies.scripted import Scripted
from kortspel_agents.policies.trained import Trained
from kortspel_agents.stored.checkpoint import Checkpoint


def member(game: Game, name: str) -> AgentCore:
    if path := agents_of(game).trained_opponents.get(name):
        return Trained(Checkpoint.shipped(path, game), name)
    return Scripted(game, name)


def held_out_behind(agents: Iterable[AgentCore]) -> tuple[str, ...]:
    """The held-out opponents that these agents are, or have learnt from."""
    marks = (agent.provenance().get("met_held_out") for agent in agents)
    return tuple(sorted({str(name) for mark in marks if is_list(mark) for name in mark}))


def warn_of_held_out(names: tuple[str, ...], stacklevel: int) -> None:
    if names:
        warnings.warn(
            f"Held out for scoring: {', '.join(names)}. An agent that is trained or selected "
            "against such an opponent, or learns from one that was, has no fair held-out score, "
            "and is on no track.",
            stacklevel=stacklevel + 1,
        )
