"""The keyword options that all environments share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kortspel.drawing.rendering import METADATA
from kortspel.engine.encoders import Encoder, get_encoder
from kortspel.engine.game import Game, Setup
from kortspel.errors import KortspelError, is_list, one_of
from kortspel.hints import check_options

REWARDS = ("win", "shaped")
DEFAULTS: dict[str, Any] = {
    "num_players": 4,
    "encoder": "features",
    "reward": "win",
    "on_illegal": "forfeit",
    "render_mode": None,
}


@dataclass(frozen=True)
class Settings:
    setups: tuple[Setup, ...]
    encoder: Encoder
    shaped: bool
    on_illegal: str
    render_mode: str | None

    @classmethod
    def of(cls, game: Game, options: Mapping[str, Any], mixed: bool = False) -> "Settings":
        """With `mixed`, `num_players` may be a list, for each game to draw from."""
        check_options("option", options, [*DEFAULTS, *game.rules()])
        given = DEFAULTS | dict(options)
        rules = {name: value for name, value in given.items() if name not in DEFAULTS}
        sizes = given["num_players"]
        sizes = list(sizes) if mixed and is_list(sizes) else [sizes]
        if not sizes:
            raise KortspelError("num_players must not be an empty list.")
        if given["render_mode"] is not None:
            one_of("render_mode", given["render_mode"], METADATA["render_modes"])
        return cls(
            setups=tuple(Setup.of(game, size, rules) for size in sizes),
            encoder=get_encoder(game, given["encoder"]),
            shaped=one_of("reward", given["reward"], REWARDS) == "shaped",
            on_illegal=one_of("on_illegal", given["on_illegal"], ("forfeit", "raise")),
            render_mode=given["render_mode"],
        )

    @property
    def setup(self) -> Setup:
        return self.setups[0]

    @property
    def game(self) -> Game:
        return self.setup.game


def not_reset() -> KortspelError:
    return KortspelError("There is no game yet. Call reset() first.")


def game_over() -> KortspelError:
    return KortspelError("The game is over. Call reset() to start another.")
