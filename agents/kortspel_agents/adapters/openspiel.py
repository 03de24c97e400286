"""An OpenSpiel policy as an agent. OpenSpiel is imported only where the user has one."""

import sys
from typing import Any

import numpy as np

from kortspel.engine.game import Game, Setup
from kortspel.errors import KortspelError
from kortspel.user_code import describe
from kortspel_agents.adapters.own_code import UsersCode
from kortspel_agents.agent import ChoiceError, Numbers, Turns, normalised
from kortspel_agents.search.determinizations import Determinizations


def is_openspiel_policy(candidate: object) -> bool:
    is_policy = "pyspiel" in sys.modules and hasattr(candidate, "action_probabilities")
    return is_policy and not isinstance(candidate, type) and not hasattr(candidate, "act")


class OpenSpielPolicy(UsersCode):
    """An OpenSpiel policy. It is shown states that fit each view, with hidden cards dealt anew."""

    tables_at_once = 128

    def __init__(self, policy: Any, game: Game, name: str) -> None:
        super().__init__(game, name)
        self._policy = policy
        self.ignores_seat = game.name == "minibus"  # whose players OpenSpiel numbers by their turn
        self._encoder = "features"
        if own := getattr(policy, "game", None):
            if (short_name := own.get_type().short_name) != f"kortspel_{game.name}":
                raise KortspelError(
                    f"{name} is a policy for {short_name}, not for kortspel_{game.name}."
                )
            if table := own.get_parameters().get("table"):
                raise KortspelError(
                    f"{name} is a policy for the table {table} alone, but it would meet all "
                    "others. Train it without the parameter table, or measure it in OpenSpiel."
                )
            self._encoder = own.encoder
            self.own_rules, self.own_sizes = own.setup.rules, (own.setup.num_players,)

    def _answers(self, turns: Turns) -> Numbers:
        views, masks = turns.views, turns.views.masks()
        games = [self._game_for(setup) for setup in views.setups]
        dealt = Determinizations.from_views(views, np.arange(len(views)))
        dealt.deal(turns.rng_keys)
        found = masks.astype(np.float64)  # which is right where only one action is legal
        for row in np.flatnonzero(masks.sum(axis=1) > 1).tolist():
            game = games[views.setup_of[row]]
            try:
                state = game.state_class(game, dealt.states[row].tobytes())
                answer = dict(self._policy.action_probabilities(state))
                found[row] = 0
                found[row, list(answer)] = list(answer.values())
            except Exception as error:
                raise ChoiceError(f"Agent {self.name} raised {describe(error)}", row) from error
        return normalised(self.name, found, views)

    def _game_for(self, setup: Setup) -> Any:
        from kortspel.openspiel.games import GAMES

        if self.game.name not in GAMES:
            raise KortspelError(f"{self.game.title} is not among our games in OpenSpiel.")
        return GAMES[self.game.name](
            {"players": setup.num_players, "encoder": self._encoder, **setup.rules}
        )

    def users_objects(self) -> list[object]:
        return [self._policy]

    def method(self) -> dict[str, object]:
        return {"kind": type(self._policy).__qualname__}
