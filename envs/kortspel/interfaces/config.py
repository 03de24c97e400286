"""The keyword options that all environments share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from kortspel.engine.encoders import Encoder, get_encoder
from kortspel.engine.game import Game, Setup
from kortspel.errors import KortspelError, check_options, is_list, one_of

Reward = Literal["win", "shaped"]
OnIllegal = Literal["forfeit", "raise"]
RenderMode = Literal["ansi", "human", "rgb_array"]


def defaults_of(game: Game) -> dict[str, object]:
    return {
        "num_players": game.usual_players,
        "encoder": "features",
        "reward": "win",
        "on_illegal": "forfeit",
        "render_mode": None,
    }


@dataclass(frozen=True)
class EnvConfig:
    setups: tuple[Setup, ...]
    encoder: Encoder
    shaped: bool
    on_illegal: str
    render_mode: str | None

    @classmethod
    def of(cls, game: Game, options: Mapping[str, object], mixed: bool = False) -> "EnvConfig":
        """Checks the options.

        With `mixed`, `num_players` may be a list for each game to draw from.
        """
        defaults = defaults_of(game)
        check_options("option", options, [*defaults, *game.rules()])
        given = defaults | dict(options)
        rules = {name: value for name, value in given.items() if name not in defaults}
        players, mode = given["num_players"], given["render_mode"]
        sizes = list(players) if mixed and is_list(players) else [players]
        if not sizes:
            raise KortspelError("num_players must not be an empty list.")
        return cls(
            setups=tuple(Setup.of(game, size, rules) for size in sizes),
            encoder=get_encoder(game, given["encoder"]),
            shaped=one_of("reward", given["reward"], get_args(Reward)) == "shaped",
            on_illegal=one_of("on_illegal", given["on_illegal"], get_args(OnIllegal)),
            render_mode=None if mode is None else one_of("render_mode", mode, get_args(RenderMode)),
        )

    @property
    def setup(self) -> Setup:
        return self.setups[0]

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(sorted({setup.num_players for setup in self.setups}))

    @property
    def game(self) -> Game:
        return self.setup.game


def not_reset() -> KortspelError:
    return KortspelError("There is no game yet. Call reset() first.")


def game_over() -> KortspelError:
    return KortspelError("The game is over. Call reset() to start another.")


class _FixedOption:
    """Stands where an attribute of that name would, and refuses to be set."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, env: object, kind: type) -> "_FixedOption":
        if env is not None:
            raise AttributeError(f"{kind.__name__} has no attribute {self._name!r}")
        return self

    def __set__(self, env: object, value: object) -> None:
        raise fixed_option(self._name)


def fixed_option(name: str) -> KortspelError:
    if name == "opponent":
        return KortspelError("Setting opponent would change nothing. Set opponents.")
    return KortspelError(f"{name} is fixed when the env is made. Make a new one with {name}=...")


def fix_options(kind: type, game: Game, *others: str) -> None:
    """Let setting an option on this class of env raise, unless the class has that attribute.

    A `__setattr__` would do the same, but would slow every step.
    """
    for name in {*defaults_of(game), *game.rules(), *others} - {"render_mode"}:
        if not hasattr(kind, name):
            setattr(kind, name, _FixedOption(name))
