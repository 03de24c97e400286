"""Views in bulk: the one thing that encoders and agents are handed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeVar

from kortspel.engine.game import Game, Setup
from kortspel.engine.memory import Origin
from kortspel.engine.view import View, ViewCore
from kortspel.errors import KortspelError, short_repr
from kortspel.facade import Facade, core_of

ViewType = TypeVar("ViewType", bound=View, covariant=True, default=View)
Selection = slice | Sequence[int] | NDArray[np.integer] | NDArray[np.bool_]


def masks_of(legal: NDArray[np.int64], game: Game) -> NDArray[np.int8]:
    """The action masks for sets of legal actions."""
    bits = legal.astype("<i8", copy=False).view(np.uint8).reshape(-1, 8)
    return np.unpackbits(bits, axis=1, count=game.num_actions, bitorder="little").view(np.int8)


@dataclass(frozen=True, eq=False)
class ViewBatch:
    records: NDArray[np.void]
    legal: NDArray[np.int64]  # a set of actions each; empty unless the seat is to act
    setups: tuple[Setup, ...]
    setup_of: NDArray[np.intp]
    # Where each view was taken, for those who remember. A view that was copied has no origin.
    origin: Origin | None
    tables: NDArray[np.intp]
    games: NDArray[np.int64]  # changes when a table starts a new game

    @classmethod
    def of(cls, given: object, game: Game) -> "ViewBatch":
        """The batch behind a user's view or batch of views."""
        if isinstance(given, Views) and core_of(given).game is game:
            return core_of(given)
        view = checked_view(given, game)
        record, legal, rules, origin, table, number = core_of(view)
        return cls(
            records=np.frombuffer(bytearray(record), game.view_dtype),
            legal=np.array([legal], np.int64),
            setups=(Setup(game, view.num_players, rules),),
            setup_of=np.zeros(1, np.intp),
            origin=origin,
            tables=np.array([table], np.intp),
            games=np.array([number], np.int64),
        )

    @property
    def game(self) -> Game:
        return self.setups[0].game

    @property
    def seats(self) -> NDArray[np.int64]:
        return self.records["seat"].astype(np.int64)

    def masks(self) -> NDArray[np.int8]:
        return masks_of(self.legal, self.game)

    def take(self, rows: NDArray[np.intp]) -> "ViewBatch":
        # As bytes, which NumPy copies many times faster than records.
        as_bytes = self.records.view(np.uint8).reshape(-1, self.records.itemsize)
        return replace(
            self,
            records=as_bytes[rows].reshape(-1).view(self.records.dtype),
            legal=self.legal[rows],
            setup_of=self.setup_of[rows],
            tables=self.tables[rows],
            games=self.games[rows],
        )

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: SupportsIndex) -> Any:
        """A view, of the class that the game names."""
        setup = self.setups[self.setup_of[index]]
        record, legal = self.records[index].tobytes(), int(self.legal[index])
        place = self.origin, self.tables[index], self.games[index]
        return setup.game.view(ViewCore(record, legal, setup.rules, *place))


def checked_view(given: object, game: Game) -> View:
    if not isinstance(given, View) or type(given) is not game.view:
        raise KortspelError(
            f"Expected a view of {game.title}, as env.view(agent) gives, not {short_repr(given)}."
        )
    view: View = given
    return view


class Views(Facade[ViewBatch], Generic[ViewType]):
    """Many views, as agents and encoders take them in one call. It is a snapshot, as they are.

    `views[i]` is a view. A slice, a mask or a list of indices gives another batch.
    """

    __slots__ = ()

    @property
    def seat(self) -> NDArray[np.int64]:
        """Whose view each is."""
        return self._core.seats

    @property
    def match(self) -> NDArray[np.int64]:
        """A number for each view's match, which no other has. Outside a measurement, its table."""
        origin = self._core.origin
        return self._core.tables.astype(np.int64) + (origin.first_match if origin else 0)

    @property
    def action_mask(self) -> NDArray[np.int8]:
        """A row for each view, with 1 for its legal actions."""
        return self._core.masks()

    def __len__(self) -> int:
        return len(self._core)

    def __iter__(self) -> Iterator[ViewType]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, index: int | np.integer) -> ViewType: ...
    @overload
    def __getitem__(self, index: Selection) -> "Views[ViewType]": ...
    def __getitem__(self, index: int | np.integer | Selection) -> "ViewType | Views[ViewType]":
        rows = (
            np.arange(*index.indices(len(self))) if isinstance(index, slice) else np.asarray(index)
        )
        if rows.dtype.kind not in "iu" or isinstance(index, tuple):
            rows = np.asarray(np.arange(len(self))[index])  # only a mask needs to look at every row
        if rows.ndim > 1:
            raise IndexError(f"A batch of views has one dimension, but the index has {rows.ndim}.")
        if rows.ndim:
            return Views(self._core.take(rows))
        view: ViewType = self._core[int(rows)]
        return view

    def __repr__(self) -> str:
        return f"<{len(self):,} views of {self._core.game.title}>"
