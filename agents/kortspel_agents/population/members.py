"""From a name in the population to the agent, and which held-out ones an agent has met."""

import warnings
from collections.abc import Iterable
from pathlib import Path

from kortspel.engine.game import Game
from kortspel.errors import is_list
from kortspel_agents.agent import AgentCore
from kortspel_agents.checkpoint import Checkpoint
from kortspel_agents.population.catalogue import population_of
from kortspel_agents.population.styled import Styled
from kortspel_agents.trained import Trained


def member(game: Game, name: str) -> AgentCore:
    population = population_of(game)
    assert population
    if name in population.styles:
        return Styled(game, name, population.styles.index(name))
    return Trained(Checkpoint.load(weights_file(game, name), game), name)


def weights_file(game: Game, name: str) -> Path:
    return Path(__file__).parent / "weights" / game.name / f"{name}.safetensors"


def held_out_behind(agents: Iterable[AgentCore]) -> tuple[str, ...]:
    """The held-out opponents that these agents are, or have learnt from."""
    marks = (agent.provenance().get("met_held_out") for agent in agents)
    return tuple(sorted({str(name) for mark in marks if is_list(mark) for name in mark}))


def warn_of_held_out(names: tuple[str, ...], stacklevel: int) -> None:
    if names:
        warnings.warn(
            f"Held out for scoring: {', '.join(names)}. An agent that is trained or selected "
            "against such an opponent, or learns from one that was, has no fair held-out score.",
            stacklevel=stacklevel + 1,
        )
