"""Built-in encoders and users' own, behind one interface."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from kortspel import user_code
from kortspel.engine.game import Game
from kortspel.engine.kernels import kernels_for
from kortspel.engine.layout import Candidates
from kortspel.engine.view import View
from kortspel.engine.views import Views
from kortspel.errors import KortspelError, one_of, shown


class Encoder:
    """Turns a view into a flat float32 array that lies in `space`."""

    name: str
    space: Box
    layout: dict[str, slice]
    _game: Game
    _built_in: str | None = None
    _candidates: Candidates | None = None

    def __call__(self, view: View) -> NDArray[np.float32]:
        observation: NDArray[np.float32] = self._encode(Views.of(view, self._game))[0]
        return observation

    def _encode(self, views: Views) -> NDArray[np.float32]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<encoder {self.name} of {self._game.title}>"


class _BuiltIn(Encoder):
    def __init__(self, game: Game, name: str) -> None:
        encoding = game.encoders[one_of("encoder", name, game.encoders)]
        self.name = self._built_in = name
        self.space = encoding.space()
        self.layout = dict(encoding.layout.slices)
        self._game = game
        self._candidates = encoding.candidates

    def _encode(self, views: Views) -> NDArray[np.float32]:
        observations = np.empty((len(views), *self.space.shape), np.float32)
        kernels_for(self._game, self.name).encode(views.records, observations)
        return observations


class _UsersOwn(Encoder):
    def __init__(self, game: Game, own: Any, name: str) -> None:
        space = getattr(own, "space", None)
        if not callable(own) or not isinstance(space, Box) or len(space.shape) != 1:
            raise KortspelError(
                f"{shown(own)} is not an encoder. Give one of {', '.join(game.encoders)}, or an "
                "object that is called with a view and has a flat gymnasium Box as its `space`."
            )
        self.name = name
        self.space = Box(space.low.astype(np.float32), space.high.astype(np.float32))
        self.layout = dict(getattr(own, "layout", {"observation": slice(0, space.shape[0])}))
        self._game = game
        self._own = own

    def _encode(self, views: Views) -> NDArray[np.float32]:
        observations = np.empty((len(views), *self.space.shape), np.float32)
        for i in range(len(views)):
            try:
                observation = np.asarray(self._own(views[i]), np.float32)
            except Exception as error:
                problem = user_code.describe(error)
                raise KortspelError(f"Encoder {self.name} raised {problem}") from error
            if observation.shape != self.space.shape:
                raise KortspelError(
                    f"Encoder {self.name} gave shape {observation.shape}, "
                    f"but its space has {self.space.shape}."
                )
            observations[i] = observation
        if not np.isfinite(observations).all():
            raise KortspelError(f"Encoder {self.name} gave NaN or infinity.")
        return observations


def get_encoder(game: Game, wanted: Any) -> Encoder:
    """From a built-in's name, `module:attribute`, or the user's own object."""
    if isinstance(wanted, Encoder):
        if wanted._game is not game:
            raise KortspelError(f"{wanted!r} cannot encode {game.title}.")
        return wanted
    if not isinstance(wanted, str):
        kind = wanted if hasattr(wanted, "__qualname__") else type(wanted)
        if isinstance(wanted, type):
            wanted = user_code.call(wanted, kind.__qualname__)
        return _UsersOwn(game, wanted, f"{kind.__module__}:{kind.__qualname__}")
    if not user_code.is_reference(wanted):
        return _BuiltIn(game, wanted)
    own = user_code.look_up(wanted)
    if isinstance(own, type) or not hasattr(own, "space"):
        own = user_code.call(own, wanted)
    return _UsersOwn(game, own, wanted)
