"""The seed of a measurement, where the user gives none."""

import hashlib
import os
import weakref
from collections.abc import Iterable
from contextlib import suppress

import cloudpickle

from kortspel.errors import checked_seed
from kortspel_agents.agent import AgentCore

# By the id of a user's object, its digest when it was first dealt the games of seed 0.
_FIRST_DIGESTS: dict[int, bytes] = {}


def seed_for(agents: Iterable[AgentCore], seed: int | None) -> int:
    """By default 0. An object that has changed since it met those deals may have noted them."""
    objects = [each for agent in agents for each in agent.users_objects()]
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
    try:
        return hashlib.sha256(cloudpickle.dumps(own)).digest()
    except Exception:  # then nothing says that it has not changed
        return os.urandom(16)
