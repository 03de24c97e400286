"""The functions that each game's package offers."""

from typing import Any

from kortspel.engine.encoders import Encoder, get_encoder
from kortspel.engine.game import Game
from kortspel.engine.tables import Tables
from kortspel.engine.view import View
from kortspel.engine.views import Views
from kortspel.errors import KortspelError
from kortspel.interfaces.aec import CardEnv
from kortspel.interfaces.batch import Batch
from kortspel.interfaces.parallel import ParallelCardEnv
from kortspel.interfaces.settings import Settings


class Makers:
    def __init__(self, game: Game) -> None:
        self._game = game

    def env(self, num_players: int = 4, **options: Any) -> CardEnv:
        """A PettingZoo AEC environment.

        Options, beside the game's rule options: `encoder="features"` (or "cards", "table", or
        your own), `reward="win"` (or "shaped"), `on_illegal="forfeit"` (or "raise") and
        `render_mode=None` (or "ansi", "human", "rgb_array").
        """
        return CardEnv(self._settings(num_players, options))

    def parallel_env(self, num_players: int = 4, **options: Any) -> ParallelCardEnv:
        """A PettingZoo Parallel environment, with the options of `env`."""
        return ParallelCardEnv(self._settings(num_players, options))

    def batch(
        self, num_tables: int = 1024, *, num_players: int = 4, threads: int = 1, **options: Any
    ) -> Batch:
        """Many tables stepped by one compiled call, with the options of `env`."""
        return Batch(self._settings(num_players, options), num_tables, threads)

    def encoder(self, name: str = "features") -> Encoder:
        """A built-in encoder: call it with a view. It has a `space` and a `layout`."""
        return get_encoder(self._game, name)

    def from_view(self, view: View, seed: int | None = None, **options: Any) -> CardEnv:
        """An AEC environment in mid-game that fits the view, its unknown cards dealt at random.

        The rules come from the view; `options` are the other options of `env`.
        """
        views = Views.of(view, self._game)
        if view.to_act is None:
            raise KortspelError("The game in this view is over, so there is nothing to play.")
        if fixed := [name for name in options if name == "num_players" or name in view.rules]:
            raise KortspelError(f"{fixed[0]} comes from the view, and cannot be changed.")
        env = self.env(view.num_players, **view.rules, **options)
        env._tables = Tables.around(views, seed)
        env._start(None)
        return env

    def _settings(self, num_players: int, options: dict[str, Any]) -> Settings:
        return Settings.of(self._game, {"num_players": num_players, **options})
