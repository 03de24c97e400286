"""The rules, the table size and the seed of a measurement, where the user names none."""

import weakref
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from types import FunctionType
from typing import TypeVar

import numpy as np

from kortspel.engine.game import Game, Setup
from kortspel.errors import KortspelError, checked_seed
from kortspel.user_code import digest_of, is_users_module
from kortspel_agents.agent import AgentCore, members_of_all

Value = TypeVar("Value")

# By the id of a user's object, its digest when it was first dealt the games of seed 0.
_FIRST_DIGESTS: dict[int, bytes] = {}


def setup_for(
    game: Game,
    agents: Sequence[AgentCore],
    num_players: int | None,
    rules: Mapping[str, object],
    usual_players: int | None = None,
) -> Setup:
    """What the user names, and otherwise what the agents were trained with."""
    own_rules, agents = {}, members_of_all(agents)[0]
    for option in (option for option in game.rules() if option not in rules):
        values = {agent.own_rules[option]: agent.name for agent in agents if agent.own_rules}
        if values:
            own_rules[option] = _agreed(option, values, f"--rule {option}=...")
    if num_players is None:
        sizes = {agent.own_sizes[0]: agent.name for agent in agents if len(agent.own_sizes) == 1}
        usual = usual_players or game.usual_players
        num_players = _agreed("num_players", sizes, "--players") if sizes else usual
    return Setup.of(game, num_players, {**own_rules, **rules})


def _agreed(option: str, agents_by_value: Mapping[Value, str], flag: str) -> Value:
    (value, agent), *others = agents_by_value.items()
    for other_value, other in others:
        raise KortspelError(
            f"{agent} was trained with {option}={value!r}, and {other} with {other_value!r}. "
            f"Say which to play: {flag} on the command line, or {option}=... in Python."
        )
    return value


def seed_for(agents: Iterable[AgentCore], seed: int | None) -> int:
    """The given seed, or 0, or a new one for an object that may have noted the deals of 0."""
    objects = [each for agent in agents for each in agent.users_objects()]
    classes = (type(each) for each in list(objects) if not isinstance(each, FunctionType))
    objects += classes  # whose notes outlive all their instances
    if seed is None:
        seed = None if any(map(_has_changed, objects)) else 0
    for each in objects if seed == 0 else ():
        if id(each) not in _FIRST_DIGESTS:
            with suppress(TypeError):  # it has __slots__
                weakref.finalize(each, _FIRST_DIGESTS.pop, id(each))
                _FIRST_DIGESTS[id(each)] = _digest(each)
    return checked_seed(seed)


def _has_changed(own: object) -> bool:
    return id(own) in _FIRST_DIGESTS and _FIRST_DIGESTS[id(own)] != _digest(own)


def _digest(own: object) -> bytes:
    """For a class or a function, it is of the data that it holds, or names in its module."""
    if not isinstance(own, type | FunctionType):
        return digest_of(own)
    is_class = isinstance(own, type)
    attributes = (pair for base in getattr(own, "__mro__", ()) for pair in vars(base).items())
    held = [each for name, each in attributes if not name.startswith("__")]
    functions = [getattr(each, "__func__", each) for each in held] if is_class else [own]
    held += [
        function.__globals__.get(name)
        for function in functions
        if isinstance(function, FunctionType) and is_users_module(function.__globals__)
        for name in function.__code__.co_names
    ]
    notes = [each for each in held if isinstance(each, dict | list | set | np.ndarray)]
    return digest_of(notes if is_class else (own, notes))
