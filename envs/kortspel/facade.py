"""Keeps what the engine needs from an object apart from what users are promised.

A view, an encoder, an env or an agent that users hold is a facade with the public members alone.
It wraps a core, whose members the engine uses freely and may change.
"""

from typing import Generic, Protocol, TypeVar

Core = TypeVar("Core", covariant=True)


class Facade(Generic[Core]):
    __slots__ = ("_core",)

    def __init__(self, core: Core) -> None:
        self._core = core


class _HasCore(Protocol[Core]):
    @property
    def _core(self) -> Core: ...


def core_of(facade: _HasCore[Core]) -> Core:
    return facade._core  # noqa: SLF001  (the one way in)
