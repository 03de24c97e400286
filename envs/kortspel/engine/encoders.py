"""Built-in encoders and users' own, behind one interface."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol, TypeAlias, TypeVar

import numpy as np
from gymnasium.spaces import Box

from kortspel import user_code
from kortspel.engine.game import Game
from kortspel.engine.kernels import kernels_for
from kortspel.engine.layout import Candidates, Observations, new_observations
from kortspel.engine.memory import Copies, Memories
from kortspel.engine.view import View
from kortspel.engine.views import ViewBatch, Views
from kortspel.errors import KortspelError, one_of, short_repr

OwnEncoder = Callable[[View], object]
Encoded = TypeVar("Encoded", bound=View, contravariant=True)


class UsersEncoder(Protocol[Encoded]):
    @property
    def space(self) -> Box: ...
    def __call__(self, view: Encoded, /) -> object: ...


EncoderLike: TypeAlias = str | UsersEncoder[Encoded] | Callable[[], UsersEncoder[Encoded]]


class Encoder:
    """Turns a view into a flat array when you call it. A batch of views gives one row for each.

    Attributes:
        name: The name that the option `encoder` takes.
        space: The Gymnasium box in which one observation lies.
        layout: The slice of each named part.
    """

    game: Game
    name: str
    space: Box
    layout: dict[str, slice]
    built_in: str | None = None  # its name, if it is compiled
    candidates: Candidates | None = None
    remembers = False
    cards: Sequence[int] = ()  # the columns at which a card starts
    tokens: Sequence[int] = ()  # the columns that hold tokens

    def encode(self, views: ViewBatch) -> Observations:
        raise NotImplementedError

    def __call__(self, view: View | Views[View]) -> Observations:
        observations = self.encode(ViewBatch.of(view, self.game))
        return observations if isinstance(view, Views) else observations.reshape(-1)

    def __repr__(self) -> str:
        return f"<encoder {self.name} of {self.game.title}>"


class _BuiltIn(Encoder):
    def __init__(self, game: Game, name: str) -> None:
        encoding = game.encoders[one_of("encoder", name, game.encoders)]
        self.game = game
        self.name = self.built_in = name
        self.space = encoding.space()
        self.layout = dict(encoding.layout.slices)
        self.candidates = encoding.candidates
        parts = [(self.layout[part.name].start, part) for part in encoding.layout.parts]
        self.cards = [start + at for start, part in parts for at in part.cards]
        self.tokens = [
            start + at for start, part in parts if part.tokens for at in range(part.size)
        ]

    def encode(self, views: ViewBatch) -> Observations:
        observations = new_observations(len(views), self.space)
        kernels_for(self.game, self.name).encode(views.records, observations)
        return observations


class _UsersOwn(Encoder):
    def __init__(
        self, game: Game, own: object, name: str, factory: Callable[[], OwnEncoder] | None
    ) -> None:
        space = getattr(own, "space", None)
        if not callable(own) or not isinstance(space, Box) or len(space.shape) != 1:
            raise KortspelError(
                f"{short_repr(own)} is not an encoder. Give one of {', '.join(game.encoders)}, or "
                "an object that is called with a view and has a flat gymnasium Box as its `space`."
            )
        self.game = game
        self.name = name
        self.space = Box(space.low.astype(np.float32), space.high.astype(np.float32))
        self.layout = dict(getattr(own, "layout", {"observation": slice(0, space.shape[0])}))
        self._copies: Copies[OwnEncoder] = Copies(name, own, factory)
        self.remembers = self._copies.needed
        # By table and seat: the game and move last seen, and the observation then.
        self._last: Memories[dict[tuple[int, int], tuple[tuple[int, int], Observations]]]
        self._last = Memories()

    def encode(self, views: ViewBatch) -> Observations:
        observations = new_observations(len(views), self.space)
        if views.origin and self._copies.needed:
            self._encode_with_memory(views, observations)
        else:
            for i in range(len(views)):
                observations[i] = self._call(lambda: self._copies.original, views[i])
        for row in np.flatnonzero(~np.isfinite(observations).all(axis=1))[:1]:
            raise KortspelError(f"Encoder {self.name} gave NaN or infinity, for {views[row]!r}.")
        return observations

    def _encode_with_memory(self, views: ViewBatch, observations: Observations) -> None:
        """A copy sees each position once, however often that is observed."""
        assert views.origin
        find, last = self._copies.for_one_call(views.origin), self._last.at(views.origin, dict)
        columns = views.tables, views.seats, views.games, views.records["moves"]
        for i, (table, seat, game, move) in enumerate(np.stack(columns, axis=1).tolist()):
            if (table, seat) not in last or last[table, seat][0] != (game, move):
                seed = hash((table, seat, game)) % 2**32  # the same in every run
                seen = self._call(partial(find, table, seat, game, seed), views[i])
                last[table, seat] = (game, move), seen
            observations[i] = last[table, seat][1]

    def _call(self, find: Callable[[], OwnEncoder], view: View) -> Observations:
        try:
            observation = np.array(find()(view), np.float32)
        except Exception as error:
            problem = user_code.describe(error)
            raise KortspelError(f"Encoder {self.name} raised {problem}") from error
        if observation.shape != self.space.shape:
            raise KortspelError(
                f"Encoder {self.name} gave shape {observation.shape}, "
                f"but its space has {self.space.shape}."
            )
        return observation


def get_encoder(game: Game, wanted: object) -> Encoder:
    """The encoder for a built-in's name, a `module:attribute`, or the user's own object."""
    if isinstance(wanted, Encoder):
        if wanted.game is not game:
            raise KortspelError(f"{wanted!r} cannot encode {game.title}.")
        return wanted
    if isinstance(wanted, str):
        if not user_code.is_reference(wanted):
            return _BuiltIn(game, wanted)
        name, found = wanted, user_code.look_up(wanted)
        factory = found if isinstance(found, type) or not hasattr(found, "space") else None
    else:
        kind = wanted if hasattr(wanted, "__qualname__") else type(wanted)
        name, found = f"{kind.__module__}:{kind.__qualname__}", wanted
        factory = found if isinstance(found, type) else None
    own = found if factory is None else user_code.call(factory, name)
    return _UsersOwn(game, own, name, factory)
