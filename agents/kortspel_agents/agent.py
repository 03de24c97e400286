"""What every agent is: something that chooses for a batch of views."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.chance import DRAW_LIMIT
from kortspel.engine.game import Game, Setup
from kortspel.engine.view import View
from kortspel.engine.views import Views
from kortspel.errors import KortspelError, checked_seed

Actions = NDArray[np.int64]
NOT_SCRIPTED = -1


@dataclass(frozen=True)
class Turns:
    """Decisions that wait for one agent."""

    views: Views
    luck: NDArray[np.int64]  # a stream of chance for each
    tables: NDArray[np.intp]
    games: NDArray[np.int64]  # changes when a table starts a new game
    memory: dict[Any, Any]  # the agent's own, for as long as it sits at these tables


class ChoiceError(KortspelError):
    """An agent failed at one of its turns."""

    def __init__(self, message: str, turn: int = 0) -> None:
        super().__init__(message)
        self.turn = turn


class Agent:
    """Get one from `load` or `from_policy`."""

    _script = NOT_SCRIPTED  # else its number in the game's compiled loop
    _tables_at_once = 2048

    def __init__(self, game: Game, name: str) -> None:
        self.name = name
        self._game = game
        self._games = 0
        self._memory: dict[Any, Any] = {}
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        """Begin a new game, and seed the choices that `act` makes."""
        self._rng = np.random.default_rng(checked_seed(seed))
        self._games += 1

    def act(self, view: View) -> int:
        """Choose an action for `env.view(env.agent_selection)`."""
        return int(self._choose(self._turn(view))[0])

    def probabilities(self, view: View) -> NDArray[np.float64]:
        """The chance of each action. An agent that cannot tell gives 1 to one that it chose."""
        return self._probabilities(self._turn(view))

    def _turn(self, view: View) -> Turns:
        views = Views.of(view, self._game)
        if not views.legal[0]:
            raise KortspelError(f"player_{view.seat} is not to act, so there is nothing to choose.")
        self._meet(view._setup)
        luck = self._rng.integers(DRAW_LIMIT, size=1)
        return Turns(views, luck, np.zeros(1, np.intp), np.array([self._games]), self._memory)

    def _choose(self, turns: Turns) -> Actions:
        """Legal actions, one per turn."""
        raise NotImplementedError

    def _probabilities(self, turn: Turns) -> NDArray[np.float64]:
        chances = np.zeros(self._game.num_actions)
        chances[self._choose(turn)[0]] = 1.0
        return chances

    def _meet(self, setup: Setup) -> None:
        """Warn if these rules are not the agent's own."""

    def _provenance(self) -> dict[str, Any]:
        """What, beside its name, is needed to repeat its results."""
        return {}

    def __repr__(self) -> str:
        return f"<agent {self.name} for {self._game.title}>"
