"""One of our agents as an OpenSpiel policy."""

from typing import Any

from open_spiel.python.policy import Policy

from kortspel.errors import KortspelError, short_repr
from kortspel.facade import Facade, core_of
from kortspel.openspiel.states import State


class _AgentPolicy(Policy):  # type: ignore[misc]
    def __init__(self, agent: Any, game: Any) -> None:
        super().__init__(game, list(range(game.num_players())))
        self._agent = agent

    def action_probabilities(self, state: State, player_id: int | None = None) -> dict[int, float]:
        view = state.view(state.current_player() if player_id is None else player_id)
        probabilities = self._agent.probabilities(view).tolist()
        return {action: probabilities[action] for action in view.legal_actions}


def as_policy(agent: Any, game: Any) -> Any:
    """An agent as an `open_spiel.python.policy.Policy`, for OpenSpiel's own algorithms.

    Args:
        agent: What `kortspel_agents.load` or `from_policy` gives. It is asked about positions in
            any order, so it must have no memory.
        game: What `pyspiel.load_game` gives for one of our games.
    """
    if not hasattr(agent, "probabilities"):
        raise KortspelError(
            f"{short_repr(agent)} is not an agent. Give what kortspel_agents.load returns."
        )
    if isinstance(agent, Facade) and core_of(agent).remembers:
        raise KortspelError(
            f"{core_of(agent).name} has a memory, but OpenSpiel asks about positions in any order."
        )
    return _AgentPolicy(agent, game)
