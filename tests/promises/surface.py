"""The public names, signatures and flags, as lines of text."""

import dataclasses
import inspect

import gymnasium
import typer

import kortspel
import kortspel_agents
import kortspel_train
from kortspel import banka_baver, minibus, openspiel, stop_the_bus
from kortspel_agents.arena import results
from kortspel_agents.arena.exploitability import Exploitability
from kortspel_agents.run_files.history import Score
from kortspel_app.main import app
from kortspel_train.config.schema import dotted_keys
from kortspel_train.progress import Progress


def describe(name, thing):
    yield name
    if inspect.isroutine(thing):
        parameters = [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
        for place, parameter in enumerate(parameters):
            default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
            where = (
                f"#{place}"
                if parameter.kind is parameter.POSITIONAL_OR_KEYWORD
                else parameter.kind.name
            )
            yield f"{name}({parameter.name}{default}) {where}"


def members(name, thing):
    """Those that we define, leaving out what comes from a library's base class."""
    kind = thing if isinstance(thing, type) else type(thing)
    own = {
        key for base in kind.__mro__ if base.__module__.startswith("kortspel") for key in vars(base)
    }
    own |= (
        {field.name for field in dataclasses.fields(kind)}
        if dataclasses.is_dataclass(kind)
        else set()
    )
    own |= set() if thing is kind else set(getattr(thing, "__dict__", ())) - {"spec"}
    for key in sorted(key for key in own if not key.startswith("_")):
        yield from describe(f"{name}.{key}", getattr(thing, key, None))


def surface():
    games = stop_the_bus, banka_baver, minibus
    for package in (kortspel, *games, openspiel, kortspel_agents, kortspel_train):
        for name in package.__all__:
            yield from describe(f"{package.__name__}.{name}", getattr(package, name))
    for package in games:
        env = package.env()
        env.reset(seed=0)
        view = env.view("player_0")
        yield from members(f"{package.__name__} view", view)
        yield from (
            f"{package.__name__} rule {name}={value!r}" for name, value in view.rules.items()
        )
    returned = {
        "aec": env,
        "parallel": banka_baver.parallel_env(),
        "batch": banka_baver.batch(1),
        "step": banka_baver.batch(1).reset(),
        "result": kortspel.Result,
        "encoder": banka_baver.encoder(),
        "agent": kortspel_agents.load("random", "banka_baver"),
        "one seat": gymnasium.make("kortspel/StopTheBus-v0"),
        "vector": gymnasium.make_vec("kortspel/BankaBaver-v0"),
    }
    for name, thing in returned.items():
        yield from members(name, thing)
    stored = (results.Report, results.Result, results.Rating, results.Lengths, Score, Progress)
    for kind in (kortspel.Record, kortspel_train.Run, Exploitability, *stored):
        yield from members(kind.__name__, kind)
    yield from (f"config {key}" for key in dotted_keys())
    for name, command in typer.main.get_command(app).commands.items():
        yield from (
            f"kortspel {name} {option.opts[0]} {option.default!r}" for option in command.params
        )
