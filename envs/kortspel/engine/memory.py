"""What an agent or an encoder remembers, kept apart for each table and seat."""

import copy
import hashlib
import inspect
import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from kortspel.errors import KortspelError
from kortspel.user_code import describe

Memory = TypeVar("Memory")
Own = TypeVar("Own")


class Origin:
    """Stands for one set of tables, without giving a way to their secrets."""

    first_match = 0  # the number of the match at table 0
    holds_matches = False  # whether each table's games are one match, of more than one game


class Memories(Generic[Memory]):
    """One memory for each set of tables, which lasts as long as they do."""

    def __init__(self) -> None:
        self._by_origin: WeakKeyDictionary[Origin, Memory] = WeakKeyDictionary()

    def at(self, origin: Origin, new: Callable[[], Memory]) -> Memory:
        if origin not in self._by_origin:
            self._by_origin[origin] = new()
        return self._by_origin[origin]

    def __getstate__(self) -> tuple[dict[Origin, Memory]]:
        return (dict(self._by_origin),)

    def __setstate__(self, state: tuple[dict[Origin, Memory]]) -> None:
        self._by_origin = WeakKeyDictionary(state[0])


@dataclass
class Seated(Generic[Own]):
    """The copy of a user's object that sits at one table and seat."""

    own: Own
    game: int
    copied_from: bytes  # a digest of the original at that time


class Copies(Generic[Own]):
    """A user's object with a `reset` method has a memory, so each table and seat gets its own.

    One that came from a class or a factory is made anew for each. Any other is copied, and is
    copied again at the start of a game if the original has changed since, but never in a match.
    """

    def __init__(self, name: str, original: Own, factory: Callable[[], Own] | None) -> None:
        self.name, self.original, self._factory = name, original, factory
        self._seated: Memories[dict[tuple[int, int], Seated[Own]]] = Memories()

    @property
    def needed(self) -> bool:
        return callable(getattr(self.original, "reset", None))

    def for_one_call(self, origin: Origin) -> Callable[[int, int, int, int], Own]:
        """A function from table, seat, game and a seed for `reset` to the copy that sits there."""
        seated = self._seated.at(origin, dict)
        digest = b""

        def find(table: int, seat: int, game: int, seed: int) -> Own:
            nonlocal digest
            found = seated.get((table, seat))
            if found and found.game == game:
                return found.own
            is_fixed = self._factory or origin.holds_matches
            digest = digest or (b"fixed" if is_fixed else _digest(self.original))
            own = found.own if found and found.copied_from == digest else self._new_copy()
            if self.needed:
                _reset(own, seed)
            seated[table, seat] = Seated(own, game, digest)
            return own

        return find

    def _new_copy(self) -> Own:
        if self._factory:
            return self._factory()
        try:
            return copy.deepcopy(self.original)
        except Exception as error:
            raise KortspelError(
                f"{self.name} has a reset method or plays a match, so each seat needs a copy of "
                f"it, but copying gave {describe(error)}. Give its class instead, or define "
                f"__deepcopy__"
            ) from error


def _reset(own: object, seed: int) -> None:
    reset = getattr(own, "reset")  # noqa: B009
    reset(*[seed][: len(inspect.signature(reset).parameters)])


class _StatePickler(pickle.Pickler):
    """Takes code by its identity, as `deepcopy` does. What it writes is never read back."""

    def persistent_id(self, value: object) -> int | None:
        return id(value) if isinstance(value, type | FunctionType | ModuleType) else None


def _digest(own: object) -> bytes:
    digest = hashlib.sha256()
    try:
        _StatePickler(SimpleNamespace(write=digest.update)).dump(own)
    except Exception:  # then nothing says that it has not changed
        return os.urandom(16)
    return digest.digest()
