"""Which track of the score's protocol an agent is on."""

from kortspel_agents.agent import AgentCore
from kortspel_agents.description import agents_of
from kortspel_agents.policies.trained import Trained

_BY_ENCODER = {
    "features": "features",
    "features-v1": "features",
    "features-v2": "features",
    "cards-v1": "bare cards",
    "compact": "bare cards",
    "events": "memory",
}


def track_of(agent: AgentCore) -> str | None:
    """None for all but a checkpoint that is known to be within a track's rules and budget."""
    if not isinstance(agent, Trained):
        return None
    checkpoint = agent.checkpoint
    track, steps = _BY_ENCODER.get(checkpoint.encoder.name), checkpoint.total_steps
    if track is None or steps is None or checkpoint.met_held_out:
        return None
    overrun = max(checkpoint.training.last_rollout - 1, 0)
    return track if steps - overrun <= agents_of(agent.game).track_steps[track] else None
