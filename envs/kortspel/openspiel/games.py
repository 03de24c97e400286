"""Our games as OpenSpiel describes them."""

from collections.abc import Mapping
from math import comb
from typing import Any, ClassVar

import numpy as np
import pyspiel
from gymnasium.spaces import Box

from kortspel.cards import NAMES, parse_cards, refuse_repeats
from kortspel.engine.encoders import get_encoder
from kortspel.engine.game import Setup, get_game
from kortspel.engine.sets import members_of
from kortspel.engine.tables import Tables
from kortspel.errors import KortspelError, one_of
from kortspel.minibus.options import deck_of
from kortspel.openspiel.states import SEED_BASE, SEED_DIGITS, MinibusState, State
from kortspel.stop_the_bus.state import HAND_SIZE

_LONGEST = 2**30 - 1  # the most that OpenSpiel can double
_RECALLING_ALL = ("features", "compact")  # in Minibus


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """A game whose parameters are the rule options, `players`, and its tensors' `encoder`."""

    name: ClassVar[str]
    state_class: ClassVar[type[State]] = State
    has_perfect_recall: ClassVar[bool] = False

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        game, given = get_game(self.name), self.defaults() | dict(params or {})
        self.setup = Setup.of(game, given["players"], {key: given[key] for key in game.rules()})
        self.encoder = one_of("encoder", given["encoder"], game.encoders)
        players = self.setup.num_players
        chance_outcomes, longest = self._prepare(given)
        # A truncated game pays nobody, so those who are out have lost to no one.
        utility_sum = 0.0 if self.game_type().utility == pyspiel.GameType.Utility.ZERO_SUM else None
        info = pyspiel.GameInfo(
            num_distinct_actions=game.num_actions,
            max_chance_outcomes=chance_outcomes,
            num_players=players,
            min_utility=-1 / (players - 1),
            max_utility=1.0,
            utility_sum=utility_sum,
            max_game_length=longest,
        )
        self._params = dict(params or {})
        super().__init__(self.game_type(), info, self._params)

    def __reduce__(self) -> tuple[type["SpielGame"], tuple[dict[str, Any]]]:
        """OpenSpiel's own copy would lack the attributes that are set in Python."""
        return type(self), (self._params,)

    def _prepare(self, given: Mapping[str, Any]) -> tuple[int, int]:
        """Gives the most outcomes of a chance node, and a game's length.

        OpenSpiel takes the length to bound both the decisions and the chance nodes.
        """
        return SEED_BASE, _LONGEST  # ties can make a game of Stop the Bus go on without bound

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        game = get_game(cls.name)
        rules = game.rules().checked(game.usual_players)  # a default gives its parameter's type
        return {"players": game.usual_players, "encoder": "features", **rules}

    @classmethod
    def game_type(cls, zero_sum: bool = True) -> Any:
        game, kinds = get_game(cls.name), pyspiel.GameType
        return kinds(
            short_name=f"kortspel_{game.name}",
            long_name=game.title,
            dynamics=kinds.Dynamics.SEQUENTIAL,
            chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
            information=kinds.Information.IMPERFECT_INFORMATION,
            utility=kinds.Utility.ZERO_SUM if zero_sum else kinds.Utility.GENERAL_SUM,
            reward_model=kinds.RewardModel.TERMINAL,
            max_num_players=game.max_players,
            min_num_players=2,
            provides_information_state_string=cls.has_perfect_recall,
            provides_information_state_tensor=cls.has_perfect_recall,
            provides_observation_string=True,
            provides_observation_tensor=True,
            parameter_specification=cls.defaults(),
        )

    def new_initial_state(self) -> State:
        return self.state_class(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: object = None) -> "_Observer":
        if params:
            raise KortspelError("An observer takes no parameters. Give the game an encoder.")
        if iig_obs_type and iig_obs_type.perfect_recall and not self.has_perfect_recall:
            raise KortspelError(
                f"{self.setup.game.title} has no information state, because its games are too long "
                "for perfect recall. Use the observation, or kortspel_minibus."
            )
        if iig_obs_type and not (
            iig_obs_type.public_info
            and iig_obs_type.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        ):
            return None  # type: ignore[return-value]  # OpenSpiel's way to say that there is none
        return _Observer(get_encoder(self.setup.game, self.encoder).space)


class StopTheBus(SpielGame):
    name = "stop_the_bus"


class BankaBaver(SpielGame):
    name = "banka_baver"

    def _prepare(self, given: Mapping[str, Any]) -> tuple[int, int]:
        decisions = self.setup.rules["max_cards"] * self.setup.num_players
        return SEED_BASE, min(max(decisions, SEED_DIGITS), _LONGEST)

    @classmethod
    def game_type(cls, zero_sum: bool = False) -> Any:
        return super().game_type(zero_sum)


class Minibus(SpielGame):
    """Minibus also takes `table`, as in "JC QD AH", to play only with those open cards."""

    name, state_class, has_perfect_recall = "minibus", MinibusState, True

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return super().defaults() | {"table": ""}

    def _prepare(self, given: Mapping[str, Any]) -> tuple[int, int]:
        if self.encoder not in _RECALLING_ALL:
            raise KortspelError(
                'In OpenSpiel, Minibus takes only "features" and "compact", which recall all.'
            )
        self.seat_column = get_encoder(self.setup.game, self.encoder).layout["seat"].start
        deck, tables = deck_of(self.setup.rules), Tables([self.setup], 1)
        tables.seed(0)
        tables.kernels.start(tables.states, tables.all_rows, True, False)
        tables.states["seen"]["dealer"] = 1
        self.before_deal = tables.states.tobytes()  # a record whose cards chance then replaces
        self.deck, self.first_cards = bytes(members_of(deck)), b""
        if given["table"]:
            table = sorted(parse_cards(given["table"].split(), "table", HAND_SIZE))
            refuse_repeats(table)
            for card in (card for card in table if not deck >> card & 1):
                raise KortspelError(f"table: this deck has no {NAMES[card]}.")
            self.first_cards = bytes(table)
        return comb(deck.bit_count(), HAND_SIZE), 4  # three deals and a lot, or three moves


class _Observer:
    def __init__(self, space: Box) -> None:
        self._row = np.zeros(space.shape, space.dtype)
        self.tensor = np.zeros(space.shape, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: State, player: int) -> None:
        state.write_observation(player, self._row)
        self.tensor[:] = self._row

    def string_from(self, state: State, player: int) -> str:
        return state.observation_text(player)


GAMES = {each.name: each for each in (StopTheBus, BankaBaver, Minibus)}


def register_games() -> None:
    for game in GAMES.values():
        pyspiel.register_game(game.game_type(), game)
