"""Many tables of one game, and what every interface does with them."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kortspel.engine import chance
from kortspel.engine.encoders import Encoder
from kortspel.engine.game import Setup
from kortspel.engine.kernels import kernels_for
from kortspel.engine.layout import Observations, new_observations
from kortspel.engine.memory import Origin
from kortspel.engine.sets import has
from kortspel.engine.state import StateRecord
from kortspel.engine.steps import payoff
from kortspel.engine.structs import Structs
from kortspel.engine.view import View
from kortspel.engine.views import ViewBatch
from kortspel.errors import KortspelError, checked_seed, is_list, nearest, short_repr

MAX_TABLES = 1_000_000

Rows = NDArray[np.intp]
Position = dict[str, object]


def _plain(value: object, depth: int = 2) -> object:
    """A copy in JSON's types, so that a record does not follow the caller's later changes."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if depth and is_list(value):
        return [_plain(each, depth - 1) for each in value]
    return value


class Tables:
    """Many tables of one game. Each new game draws a setup, in proportion to `shares`."""

    def __init__(
        self,
        setups: Sequence[Setup],
        size: int,
        shares: Sequence[float] | None = None,
        view: NDArray[np.void] | None = None,
    ) -> None:
        """If a view's record is given, every table holds it and awaits `resample`."""
        self.setups = tuple(setups)
        self.game = self.setups[0].game
        self.kernels = kernels_for(self.game, None)
        self._shares = shares or [1.0] * len(setups)
        # As bytes, which NumPy copies many times faster than records.
        self._blanks = np.stack([setup.blank_state().view(np.uint8) for setup in setups])
        first = self._blanks[0].copy()
        if view is not None:
            first.view(self.game.state.dtype)["seen"] = view
        self.states: NDArray[np.void] = np.tile(first, size).view(self.game.state.dtype)
        self.setup_of = np.zeros(size, np.intp)
        self.games = np.zeros(size, np.int64)  # how many each table has started
        self.all_rows: Rows = np.arange(size)
        self.origin = Origin()
        self.seeded = False

    def __len__(self) -> int:
        return len(self.states)

    def state(self, row: int) -> StateRecord:
        state: StateRecord = Structs(self.game.state, self.states)[row]
        return state

    def public(self, field: str) -> NDArray[np.integer]:
        """One field of the views, at every table."""
        return np.asarray(self.states["seen"][field])

    def seed(self, seed: int | None) -> None:
        """Table 0 plays the game of this seed next. None carries on, or starts from entropy."""
        if seed is not None or not self.seeded:
            seed = checked_seed(seed)
            seeds = np.full(len(self), seed, np.uint64)
            if len(self) > 1:
                seeds[1:] = chance.derive(seed, chance.TABLE, self.all_rows[1:])
            self.seed_each(seeds)

    def seed_each(self, seeds: NDArray[np.integer]) -> None:
        self.states["next_seed"] = seeds
        self.seeded = True

    def deal(self, rows: Rows) -> None:
        """Start the next game at these tables."""
        if len(self.setups) > 1:
            seeds = self.states["next_seed"][rows]
            self.setup_of[rows] = chance.pick(self._shares, chance.derive(seeds, chance.SETUP, 0))
            as_bytes = self.states.view(np.uint8).reshape(len(self), -1)
            as_bytes[rows] = self._blanks[self.setup_of[rows]]
            self.states["next_seed"][rows] = seeds
        np.add.at(self.games, rows, 1)
        self.kernels.start(self.states, rows, True, True)

    def resample(self, seed: int | None) -> None:
        """Go on from the view that each table holds, with the hidden cards dealt at random."""
        self.seed(seed)
        self.kernels.resample(self.states)

    def reset(self, seed: int | None, options: Mapping[str, object] | None) -> Position:
        """Start a game everywhere. Returns the position in `options`; a bad one changes nothing."""
        position = self._position_in(options)
        if not position:
            self.seed(seed)
            self.deal(self.all_rows)
            return position
        if len(self.setups) > 1:
            raise KortspelError("A position needs one number of players, not a mix.")
        assert self.game.set_up
        self.game.set_up(Structs(self.game.state, self.setups[0].blank_state())[0], position)
        self.seed(seed)
        self.games += 1
        self.kernels.start(self.states, self.all_rows, True, False)
        for row in range(len(self)):
            self.game.set_up(self.state(row), position)
        self.kernels.start(self.states, self.all_rows, False, True)
        return position

    def _position_in(self, options: Mapping[str, object] | None) -> Position:
        if options is None:
            return {}
        if not isinstance(options, Mapping):
            raise KortspelError(f"options must be a dict, not {short_repr(options)}.")
        known = self.game.position_keys
        for key in options:
            if key not in known and (meant := nearest(key, known, likeness=0.75)):
                raise KortspelError(f"Unknown option {key!r}. Did you mean {meant!r}?")
        return {key: _plain(options[key]) for key in known if options.get(key) is not None}

    def observe(self, rows: Rows, seats: ArrayLike) -> ViewBatch:
        records = np.empty(len(rows), self.game.view_dtype)
        legal = np.empty(len(rows), np.int64)
        self.kernels.copy_views(self.states, rows, np.asarray(seats, np.intp), records, legal)
        setup_of, games = self.setup_of[rows], self.games[rows]
        return ViewBatch(records, legal, self.setups, setup_of, self.origin, rows, games)

    def encode(
        self, rows: Rows, seats: ArrayLike, encoder: Encoder
    ) -> tuple[Observations, NDArray[np.int64]]:
        """Observations and legal sets. A built-in encoder needs no copy of the views."""
        if not encoder.built_in:
            views = self.observe(rows, seats)
            return encoder.encode(views), views.legal
        observations = np.empty((len(rows), *encoder.space.shape), encoder.space.dtype)
        legal, kernels = np.empty(len(rows), np.int64), kernels_for(self.game, encoder.built_in)
        kernels.observe_many(self.states, rows, np.asarray(seats, np.intp), observations, legal)
        return observations, legal

    def view(self, row: int, seat: int) -> View:
        view: View = self.observe(np.array([row], np.intp), [seat])[0]
        return view

    def whole_states(self) -> NDArray[np.float32]:
        encoded = new_observations(len(self), self.game.whole_state.space())
        self.kernels.encode_states(self.states, encoded)
        return encoded

    def payoffs(self, row: int, offender: int | None = None) -> tuple[float, ...]:
        """The payoffs of a finished game, or of one that `offender` forfeits now."""
        view = self.state(row).seen
        seats, winner, playing = view.num_players, view.winner, view.playing
        payoffs = [payoff(seat, winner, playing, seats) for seat in range(seats)]
        if offender is not None:
            payoffs[offender] = -1.0
            others = [seat for seat in range(seats) if has(playing, seat) and seat != offender]
            each = -sum(payoffs) / len(others)
            for seat in others:
                payoffs[seat] = each
        return tuple(payoffs)
