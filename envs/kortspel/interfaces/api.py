"""The public functions of a game, written once for all games."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import wraps
from typing import Any, Generic, Never, ParamSpec, TypeVar, cast

from kortspel.engine.encoders import Encoder, EncoderLike, get_encoder
from kortspel.engine.game import Game, Setup
from kortspel.engine.options import RuleOptions
from kortspel.engine.tables import Tables
from kortspel.engine.view import View
from kortspel.engine.views import ViewBatch, checked_view
from kortspel.errors import KortspelError, is_list
from kortspel.interfaces.aec import CardEnv
from kortspel.interfaces.batch import Batch, checked_size
from kortspel.interfaces.config import EnvConfig, OnIllegal, RenderMode, Reward
from kortspel.interfaces.parallel import ParallelCardEnv
from kortspel.interfaces.table import Table
from kortspel.registry import GAMES

Rules = ParamSpec("Rules")
GameView = TypeVar("GameView", bound=View)
Function = TypeVar("Function", bound=Callable[..., object])

_POSITIONAL = ("view", "num_tables", "seed", "name")


class GameApi(Generic[Rules, GameView]):
    """A game's package publishes these methods as its functions. They take its rule options."""

    def __init__(
        self, game: Game[Any, Any, Any, GameView], rules: Callable[Rules, RuleOptions]
    ) -> None:
        self.game, self._rules = game, rules

    def publish(self, method: Function) -> Function:
        """The method as a function whose signature and help list the game's rule options."""
        signature, text = inspect.signature(method), inspect.getdoc(method) or ""
        parameters = [each for each in signature.parameters.values() if each.name != "_"]
        if "_" in signature.parameters:
            others = parameters.pop().replace(name="options", annotation=Never)
            parameters += [*inspect.signature(self._rules).parameters.values(), others]
            text += "".join(
                f"\n    {f.name}: {f.metadata['meaning']}" for f in fields(self.game.rules)
            )
        for place, each in enumerate(parameters):
            if each.name == "num_players":
                each = each.replace(default=self.game.usual_players)
            is_keyword = place and each.name not in _POSITIONAL and each.kind != each.VAR_KEYWORD
            parameters[place] = each.replace(kind=each.KEYWORD_ONLY) if is_keyword else each
        signature = signature.replace(parameters=parameters)

        @wraps(method)
        def function(*given: object, **named: object) -> object:
            arguments = signature.bind(*given, **named)
            arguments.apply_defaults()
            return method(*arguments.args, **arguments.kwargs)

        function.__module__, function.__qualname__ = GAMES[self.game.name].package, method.__name__
        function.__doc__ = text.replace("{encoders}", ", ".join(self.game.encoders))
        vars(function)["__signature__"] = signature
        return cast(Function, function)

    def env(
        self,
        num_players: int = 4,
        encoder: EncoderLike[GameView] = "features",
        reward: Reward = "win",
        on_illegal: OnIllegal = "forfeit",
        render_mode: RenderMode | None = None,
        *_: Rules.args,
        **rules: Rules.kwargs,
    ) -> CardEnv[GameView]:
        """A PettingZoo AEC environment. An observation holds `observation` and `action_mask`.

        Args:
            num_players: From 2 to 16. Minibus has 2.
            encoder: A built-in encoder's name, `module:attribute`, or your own encoder.
            reward: "win" pays at going out and at the end, and "shaped" along the way.
            on_illegal: A masked action either loses the game ("forfeit") or is an error ("raise").
            render_mode: How `render` draws the table.
        """
        options = _options(encoder, reward, on_illegal=on_illegal, render_mode=render_mode, **rules)
        return CardEnv(Table(EnvConfig.of(self.game, options | {"num_players": num_players})))

    def parallel_env(
        self,
        num_players: int = 4,
        encoder: EncoderLike[GameView] = "features",
        reward: Reward = "win",
        on_illegal: OnIllegal = "forfeit",
        render_mode: RenderMode | None = None,
        *_: Rules.args,
        **rules: Rules.kwargs,
    ) -> ParallelCardEnv[GameView]:
        """A PettingZoo Parallel environment, in which a step is a window.

        Args:
            num_players: From 2 to 16. The options that are not listed here are as in `env`.
        """
        options = _options(encoder, reward, on_illegal=on_illegal, render_mode=render_mode, **rules)
        return ParallelCardEnv(
            Table(EnvConfig.of(self.game, options | {"num_players": num_players}))
        )

    def batch(
        self,
        num_tables: int = 1024,
        num_players: int = 4,
        threads: int = 1,
        encoder: EncoderLike[GameView] = "features",
        reward: Reward = "win",
        *_: Rules.args,
        **rules: Rules.kwargs,
    ) -> Batch[GameView]:
        """Many tables, stepped by one compiled call. The other options are as in `env`.

        Args:
            num_tables: From 1 to 1,000,000.
            threads: How many threads share a step. The games do not depend on it.
        """
        config = EnvConfig.of(
            self.game, _options(encoder, reward, num_players=num_players, **rules)
        )
        return Batch(config, Tables(config.setups, checked_size(config, num_tables)), threads)

    def encoder(self, name: str = "features") -> Encoder:
        """A built-in encoder, to call with a view or a batch of views.

        Args:
            name: One of {encoders}.
        """
        return get_encoder(self.game, name)

    def from_view(
        self,
        view: GameView,
        seed: int | None = None,
        encoder: EncoderLike[GameView] = "features",
        reward: Reward = "win",
        on_illegal: OnIllegal = "forfeit",
        render_mode: RenderMode | None = None,
        **options: Never,
    ) -> CardEnv[GameView]:
        """An AEC environment in mid-game that fits a view. The other options are as in `env`.

        Args:
            view: Gives the position, its past and the rules.
            seed: Deals the hidden cards, and draws all later chance.
        """
        given = _options(encoder, reward, on_illegal=on_illegal, render_mode=render_mode, **options)
        config, tables = self._around(view, 1, given)
        tables.resample(seed)
        return CardEnv(Table(config, tables))

    def batch_from_view(
        self,
        view: GameView,
        num_tables: int = 1024,
        seed: int | None = None,
        *,
        threads: int = 1,
        encoder: EncoderLike[GameView] = "features",
        reward: Reward = "win",
        **options: Never,
    ) -> Batch[GameView]:
        """Many tables that fit a view, ready to step. The other options are as in `batch`.

        Args:
            view: Gives the position, its past and the rules.
            num_tables: From 1 to 1,000,000.
            seed: Deals the hidden cards, evenly among those that fit, and draws all later chance.
        """
        config, tables = self._around(view, num_tables, _options(encoder, reward, **options))
        tables.resample(seed)
        return Batch(config, tables, threads)

    def rules_text(self, **rule_options: object) -> str:
        """The rules in plain paragraphs, to go before `view.describe()` in a prompt.

        Args:
            **rule_options: As `env` takes them. For those of a view, give `**view.rules`.
        """
        assert self.game.rules_text
        by_seat = (len(value) for value in rule_options.values() if is_list(value))
        players = rule_options.pop("num_players", next(by_seat, self.game.usual_players))
        return "\n\n".join(self.game.rules_text(Setup.of(self.game, players, rule_options).rules))

    def _around(
        self, view: View, size: int, options: Mapping[str, object]
    ) -> tuple[EnvConfig, Tables]:
        """Tables that hold the view, under its rules. Their hidden cards are yet to be dealt."""
        if checked_view(view, self.game).to_act is None:
            raise KortspelError("The game in this view is over, so there is nothing to play.")
        if fixed := [name for name in options if name == "num_players" or name in view.rules]:
            raise KortspelError(f"{fixed[0]} comes from the view, and cannot be changed.")
        config = EnvConfig.of(self.game, {"num_players": view.num_players, **view.rules, **options})
        record = ViewBatch.of(view, self.game).records
        return config, Tables(config.setups, checked_size(config, size), view=record)


def _options(encoder: object, reward: object, **others: object) -> dict[str, object]:
    return {"encoder": encoder, "reward": reward, **others}
