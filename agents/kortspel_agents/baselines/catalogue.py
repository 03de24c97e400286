"""What a game's module of baselines offers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Generic

from kortspel.engine.compiling import inlined
from kortspel.engine.game import Game, Seen, State
from kortspel.engine.state import ViewRecord


@dataclass(frozen=True)
class Playouts(Generic[State, Seen]):
    """How `search` plays a game out. All but the budget are compiled functions."""

    budget: int  # deals per decision, unless the user says otherwise
    imagine: Callable[[State], None]  # make up the secrets around a view
    policy: Callable[[Seen], int]
    far_enough: Callable[[Seen, Seen], bool]  # given the views now and at the start
    value: Callable[[Seen, int], float]  # to a seat


@inlined
def _no_script(script: int, view: ViewRecord) -> int:
    return 0


@dataclass(frozen=True)
class Baselines(Generic[State, Seen]):
    names: tuple[str, ...] = ()  # weakest first
    choose: Callable[[int, Seen], int] = _no_script  # compiled; given an index into `names`
    playouts: Playouts[State, Seen] | None = None


@cache
def baselines_of(game: Game) -> Baselines:
    module = f"kortspel_agents.baselines.{game.name}"
    return import_module(module).BASELINES if find_spec(module) else Baselines()
