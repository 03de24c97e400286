"""Flat observations with named parts."""

from collections import namedtuple
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from kortspel.engine.compiling import inlined
from kortspel.errors import KortspelError

MAX_OBSERVATION_BYTES = 2**31

MAX_BYTE = 255

Row: TypeAlias = NDArray[Any]  # one observation: of float32, or of uint8 if it is compact
Observations: TypeAlias = NDArray[Any]  # a row for each
Source = TypeVar("Source", contravariant=True)


def check_observation_memory(name: str, num_tables: int, space: Box) -> None:
    if (needed := num_tables * space.low.nbytes) > MAX_OBSERVATION_BYTES:
        raise KortspelError(
            f"{name}={num_tables:,} needs {needed / 2**30:.1f} GiB for one step's observations. "
            f"The limit is {MAX_OBSERVATION_BYTES // 2**30} GiB."
        )


def new_observations(rows: int, space: Box) -> Observations:
    check_observation_memory("rows", rows, space)
    return np.empty((rows, *space.shape), space.dtype)


class Starts(Protocol):
    def __getattr__(self, part: str) -> int: ...


class Part(NamedTuple):
    name: str
    size: int
    meaning: str
    cards: Sequence[int] = ()  # where in it a card starts, as its rank and then its suit
    tokens: bool = False  # whether its numbers are names for an embedding, rather than amounts
    high: int | None = None  # in a compact encoder, where each entry is a whole number up to this


class Layout:
    """Parts laid end to end. `at.<name>` is where one starts, and compiled code can read it."""

    def __init__(self, *parts: Part) -> None:
        self.parts = parts
        self.slices: dict[str, slice] = {}
        self.size = 0
        for part in parts:
            self.slices[part.name] = slice(self.size, self.size + part.size)
            self.size += part.size
        starts = {name: where.start for name, where in self.slices.items()}
        # A named tuple's fields are constants to the compiler, but unknown to the type checker.
        self.at: Starts = namedtuple("Starts", starts)(**starts)  # type: ignore[assignment]


class Candidates(NamedTuple):
    """An observation that ends in `number` descriptions of `size` numbers, one per choice.

    A network scores each candidate `scores` times. Action `a` takes entry `actions[a]` of the
    flattened (candidate, score) grid.
    """

    number: int
    size: int
    scores: int
    actions: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Encoding(Generic[Source]):
    """A built-in encoder: a compiled function that writes into a row of zeros, and its layout."""

    layout: Layout
    write: Callable[[Source, Row], None]
    low: float = 0.0
    candidates: Candidates | None = None

    def space(self) -> Box:
        if highs := [part.high for part in self.layout.parts if part.high is not None]:
            sizes = [part.size for part in self.layout.parts]
            return Box(0, np.repeat(highs, sizes).astype(np.uint8), dtype=np.uint8)
        return Box(self.low, 1.0, (self.layout.size,), np.float32)


@inlined
def squashed(amount: float, half: float) -> float:
    """An amount without bound as 0 to 1, where `half` gives 0.5."""
    return amount / (amount + half)
