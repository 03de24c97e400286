"""What a game's module of opponents offers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Generic

from kortspel.engine.game import Game, Seen

HELD_OUT = "heldout-"  # how a name starts if no method may train, select or tune against it


@dataclass(frozen=True)
class Population(Generic[Seen]):
    styles: tuple[str, ...]  # the scripted ones
    choose: Callable[[int, Seen, int], int]  # compiled; given an index into `styles`, and chance
    trained: tuple[str, ...]  # each has a file in weights/GAME


@cache
def population_of(game: Game) -> Population | None:
    module = f"{__package__}.{game.name}"
    return import_module(module).POPULATION if find_spec(module) else None


def population_names(game: Game) -> list[str]:
    population = population_of(game)
    return [*population.styles, *population.trained] if population else []
