"""What each game's public functions do. Each is handed its caller's arguments, by name."""

from collections.abc import Callable, Mapping
from typing import Any

from kortspel.engine.game import Game, Setup
from kortspel.engine.tables import Tables
from kortspel.engine.view import View
from kortspel.engine.views import ViewBatch, checked_view
from kortspel.errors import KortspelError, is_list
from kortspel.interfaces.aec import CardEnv
from kortspel.interfaces.batch import Batch, checked_size
from kortspel.interfaces.config import EnvConfig
from kortspel.interfaces.parallel import ParallelCardEnv
from kortspel.interfaces.table import Table

Given = Mapping[str, Any]


def env(game: Game, arguments: Given) -> CardEnv[Any]:
    return CardEnv(Table(EnvConfig.of(game, _options(arguments))))


def parallel_env(game: Game, arguments: Given) -> ParallelCardEnv[Any]:
    return ParallelCardEnv(Table(EnvConfig.of(game, _options(arguments))))


def batch(game: Game, arguments: Given) -> Batch[Any]:
    config = EnvConfig.of(game, _options(arguments, "num_tables", "threads"))
    tables = Tables(config.setups, checked_size(config, arguments["num_tables"]))
    return Batch(config, tables, arguments["threads"])


def from_view(game: Game, arguments: Given) -> CardEnv[Any]:
    view = arguments["view"]
    config = config_around(game, view, _options(arguments, "view", "seed"))
    tables = _tables_around(config, view, 1)
    tables.resample(arguments["seed"])
    return CardEnv(Table(config, tables))


def batch_around(
    config: EnvConfig, view: View, num_tables: int, threads: int, resample: Callable[[Tables], None]
) -> Batch[Any]:
    tables = _tables_around(config, view, checked_size(config, num_tables))
    resample(tables)
    return Batch(config, tables, threads)


def config_around(game: Game, view: View, options: Mapping[str, object]) -> EnvConfig:
    """For games that go on from a view, under its rules."""
    if checked_view(view, game).to_act is None:
        raise KortspelError("The game in this view is over, so there is nothing to play.")
    if fixed := [name for name in options if name == "num_players" or name in view.rules]:
        raise KortspelError(f"{fixed[0]} comes from the view, and cannot be changed.")
    return EnvConfig.of(game, {"num_players": view.num_players, **view.rules, **options})


def _tables_around(config: EnvConfig, view: View, size: int) -> Tables:
    return Tables(config.setups, size, view=ViewBatch.of(view, config.game).records)


def _options(arguments: Given, *others: str) -> dict[str, object]:
    named = {name: arguments[name] for name in arguments if name not in ("options", *others)}
    return {**named, **arguments.get("options", {})}


def rules_text(game: Game, options: Mapping[str, object]) -> str:
    """An option with a value for each seat tells how many play, if `num_players` does not."""
    assert game.rules_text
    rules = dict(options)
    by_seat = (len(value) for value in rules.values() if is_list(value))
    players = rules.pop("num_players", next(by_seat, game.usual_players))
    return "\n\n".join(game.rules_text(Setup.of(game, players, rules).rules))
