"""The tables and opponents under the Gymnasium envs and the Stable-Baselines3 VecEnv."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple, TypeVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from kortspel.engine import chance
from kortspel.engine.actions import forfeit_or_raise, not_allowed, refusal
from kortspel.engine.game import Game, get_game
from kortspel.engine.layout import Observations, check_observation_memory
from kortspel.engine.state import MAX_PLAYERS, NOBODY
from kortspel.engine.tables import MAX_TABLES, Rows, Tables
from kortspel.engine.view import View
from kortspel.errors import (
    KortspelError,
    check_options,
    checked_seed,
    is_list,
    listed,
    one_of,
    whole_number,
)
from kortspel.interfaces.config import EnvConfig, defaults_of, game_over, not_reset
from kortspel.interfaces.table import METADATA, Rendered, render
from kortspel_agents.agent import Actions, AgentCore, Flags, held_out_behind, members_of_all
from kortspel_agents.interfaces.seat_kernels import SeatKernels, seat_kernels
from kortspel_agents.lineup import CALLER, Lineup
from kortspel_agents.loading import resolve_all, warn_of_held_out
from kortspel_agents.policies.scripted import Scripted, scripted_names
from kortspel_agents.stored.checkpoint import OwnCode


class Pool:
    """The opponents from which each other seat is drawn when a game starts."""

    wants_results = False  # whether to call `report`

    def __init__(self, agents: list[AgentCore], as_given: object = None) -> None:
        self.agents, self._chances = members_of_all(agents)
        self.as_given = as_given  # what an env's `opponents` attribute shows

    @classmethod
    def of(cls, wanted: object, settings: EnvConfig) -> "Pool":
        """A pool from a user's agent or list of them. None is the game's strongest bot."""
        if wanted is None:
            best = scripted_names(settings.game)[-1]
            return cls([Scripted(settings.game, best)], best)
        # A tuple, since appending to a list that was read back would change nothing.
        wanted = tuple(wanted) if is_list(wanted) else wanted
        agents = resolve_all(wanted, settings.game, OwnCode(settings.encoder))
        warn_of_held_out(held_out_behind(agents), stacklevel=2)
        return cls(agents, wanted)

    def shares(self) -> Sequence[float]:
        return self._chances

    def pick(self, draws: NDArray[np.int64]) -> NDArray[np.intp]:
        """An index into `agents` for each table's and seat's draw."""
        if len(self.agents) == 1:
            return np.zeros(draws.shape, np.intp)
        return chance.pick(self.shares(), draws)

    def report(self, opponents: NDArray[np.int64], outlasted: Flags) -> None:
        """Learn, for seats in games just ended, whether they outlasted the learner."""


class Group(NamedTuple):
    pool: Pool
    lineup: Lineup


class Opponents:
    """Each table's pool of opponents. A game is finished by the opponents that began it.

    Every pool has a lineup of its own, so it plays just as it would in an env made with it, and
    is let go of once no table needs it.
    """

    def __init__(self, tables: Tables, pool: Pool) -> None:
        self._tables = tables
        self._groups: dict[int, Group] = {}
        self._group_now = np.zeros(len(tables), np.intp)
        self._group_next = np.zeros(len(tables), np.intp)
        self.change(tables.all_rows, pool)

    def next_at(self, row: int) -> Group:
        return self._groups[self._group_next[row]]

    def change(self, rows: Rows, pool: Pool) -> None:
        """Gives these tables the pool, from their next games on."""
        for agent in pool.agents:
            agent.warn_of_other_rules(self._tables.setups[0])
        number = next(number for number in count() if number not in self._groups)
        self._groups[number] = Group(pool, Lineup(self._tables, pool.agents))
        self._group_next[rows] = number
        self._drop_unused()

    def sit_down(self, rows: Rows, seats: NDArray[np.int64], draws: NDArray[np.int64]) -> None:
        """Fill the seats around the learner's, with one of `draws` for each."""
        if len(self._groups) > 1 and (self._group_now[rows] != self._group_next[rows]).any():
            self._group_now[rows] = self._group_next[rows]
            self._drop_unused()
        fill_seats = seat_kernels(self._tables.game).fill_seats
        for (pool, lineup), own in self._by_group(rows):
            drawn = pool.pick(draws[own])
            fill_seats(self._tables.states, rows[own], seats, drawn, lineup.seated, lineup.watched)

    def play(self, rows: Rows, actions: Actions | None) -> None:
        """Make the learner's moves, if any, and the opponents' until it is the learner's turn."""
        for (_, lineup), own in self._by_group(rows):
            lineup.play(rows[own], None if actions is None else actions[own])

    def report(self, rows: Rows, terminated: Flags) -> None:
        """Tell the pools which seats outlasted the learner, where its episode has terminated."""
        for (pool, lineup), own in self._by_group(rows):
            if pool.wants_results:
                over = rows[own][terminated[own]]
                still_in = (
                    self._tables.public("playing")[over, None] >> np.arange(MAX_PLAYERS) & 1 == 1
                )
                seated = lineup.seated[over]
                pool.report(seated[seated != CALLER], still_in[seated != CALLER])

    def _by_group(self, rows: Rows) -> list[tuple[Group, slice | Flags]]:
        """Each group that is playing at some of `rows`, and which of them those are."""
        if len(self._groups) == 1:
            return [(next(iter(self._groups.values())), slice(None))]
        numbers = self._group_now[rows]
        return [(self._groups[number], numbers == number) for number in np.unique(numbers).tolist()]

    def _drop_unused(self) -> None:
        in_use = np.union1d(self._group_now, self._group_next).tolist()
        self._groups = {number: self._groups[number] for number in in_use}


Options = Mapping[str, object] | None
Value = TypeVar("Value")


class UnknownOptionError(KortspelError, TypeError):
    """An unknown option. It is also a TypeError, by which TorchRL learns what an env lacks."""


def _option_names(game: Game) -> list[str]:
    return [*defaults_of(game), "opponents", "seat", *game.rules()]


def by_value(rows: Rows, values: Sequence[Value]) -> list[tuple[Value, Rows]]:
    """Each distinct object among the rows' values, with the rows that have it."""
    groups: dict[int, tuple[Value, list[int]]] = {}
    for row, value in zip(rows.tolist(), values, strict=True):
        groups.setdefault(id(value), (value, []))[1].append(row)
    return [(value, np.array(own, np.intp)) for value, own in groups.values()]


class OneSeat:
    """Tables with one learner each. An episode ends when the game does, or the learner is out."""

    def __init__(
        self,
        settings: EnvConfig,
        size: int,
        pool: Pool,
        seat: object = None,
        setup_shares: Sequence[float] | None = None,
    ) -> None:
        size = whole_number("num_envs", size, 1, MAX_TABLES)
        check_observation_memory("num_envs", size, settings.encoder.space)
        fewest = min(setup.num_players for setup in settings.setups)
        self.settings = settings
        self.fixed_options = {"opponent", *_option_names(settings.game)} - {
            "opponents",
            "render_mode",
        }
        self.observation_space = settings.encoder.space
        self.action_space: spaces.Discrete[np.int64] = spaces.Discrete(settings.game.num_actions)
        self.state_space = settings.game.whole_state.space()
        self.tables = Tables(settings.setups, size, setup_shares)
        self.opponents = Opponents(self.tables, pool)
        self.render_modes = np.full(size, settings.render_mode, object)
        self.seats = np.full(size, NOBODY)
        self.ended = np.zeros(size, np.bool_)
        self.episode_returns = np.zeros(size)
        self.episode_lengths = np.zeros(size, np.int64)
        self._draws_each_step = settings.render_mode == "human"  # at some table, maybe
        self._stranded = False  # an opponent failed, and left a table in mid-turn
        self._episodes = self.ended, self.episode_returns, self.episode_lengths
        self._fixed_seat = NOBODY if seat is None else whole_number("seat", seat, 0, fewest - 1)
        self._legal = np.ones(size, np.int64)
        self._masks = np.zeros((size, settings.game.num_actions), np.int8)

    @classmethod
    def of(cls, game: str, size: int, options: Mapping[str, object]) -> "OneSeat":
        """Tables from a user's keyword options."""
        found_game, options = get_game(game), dict(options)
        known = _option_names(found_game)
        for name in options:
            try:
                check_options("option", [name], known)
            except KortspelError as error:
                message = f"The env got an unexpected keyword argument {name!r}. {error}"
                raise UnknownOptionError(message) from None
        opponents, seat = options.pop("opponents", None), options.pop("seat", None)
        settings = EnvConfig.of(found_game, options, mixed=True)
        return cls(settings, size, Pool.of(opponents, settings), seat)

    @property
    def _kernels(self) -> SeatKernels:
        return seat_kernels(self.settings.game)  # not kept, since a kernel cannot be pickled

    @property
    def lineup(self) -> Lineup:
        """The lineup of the first table's pool, which all share unless some were given another."""
        return self.opponents.next_at(0).lineup

    def table_seeds(self, seed: object) -> list[int | None]:
        """A seed for each table, from one seed or a list of them. None lets a table carry on."""
        if is_list(seed):
            given = listed("seed", seed, len(self.tables))
            return [None if each is None else checked_seed(each) for each in given]
        if seed is None:
            return [None] * len(self.tables)
        first = checked_seed(seed)
        return [first, *chance.derive(first, chance.TABLE, self.tables.all_rows[1:]).tolist()]

    def reset(self, seed: int | None, options: Options) -> None:
        self.reset_at(self.tables.all_rows, self.table_seeds(seed), [options] * len(self.tables))

    def reset_at(self, rows: Rows, seeds: Sequence[int | None], options: Sequence[Options]) -> None:
        """Start a game at these tables, each with its own seed. Bad input changes nothing."""
        tables = self.tables
        is_plain = seeds.count(None) == options.count(None) == len(rows)
        if is_plain and tables.seeded and not self._stranded:
            self.deal(rows)
            return
        next_seeds = tables.states["next_seed"].copy() if tables.seeded else self._fresh_seeds()
        for row, seed in zip(rows.tolist(), seeds, strict=True):
            if seed is not None:
                next_seeds[row] = seed
        positions = []  # set up at spare tables first, since that is what checks them
        for given, where in by_value(rows, options):
            if given is not None:
                spare = Tables(tables.setups, len(where))
                spare.seed_each(next_seeds[where])
                if spare.reset(None, given):
                    positions.append((where, spare.states))

        dealt = rows if tables.seeded else tables.all_rows  # no table is left without a game
        tables.seed_each(next_seeds)
        tables.deal(dealt)
        for where, states in positions:
            tables.states[where] = states
        if len(rows) == len(tables):
            self._stranded = False
        self._sit_down(dealt)

    def _fresh_seeds(self) -> NDArray[np.uint64]:
        return np.array(self.table_seeds(checked_seed(None)), np.uint64)

    def deal(self, rows: Rows) -> None:
        if len(rows):
            self.tables.deal(rows)
            self._sit_down(rows)

    def _sit_down(self, rows: Rows) -> None:
        states, draws = self.tables.states, np.empty((len(rows), MAX_PLAYERS), np.int64)
        self._kernels.draw_seats(states, rows, self._fixed_seat, self.seats, *self._episodes, draws)
        self.opponents.sit_down(rows, self.seats, draws)
        self._play(rows, None)

    def _play(self, rows: Rows, actions: Actions | None) -> None:
        if self._stranded:
            raise KortspelError("An opponent failed in mid-turn. Call reset() to start anew.")
        self._stranded = True
        self.opponents.play(rows, actions)
        self._stranded = False

    def step(self, rows: Rows, actions: Actions) -> tuple[NDArray[np.float64], Flags, Flags]:
        """Rewards, terminations and truncations at `rows`."""
        self.need_a_game()
        if self._kernels.all_may_move(rows, actions, self._legal, self.ended):
            self._play(rows, actions)
        elif self.ended[rows].any():
            raise game_over()
        else:
            fouls = not_allowed(actions, self._legal[rows])
            self._refuse_or_warn(rows[fouls], actions[fouls])
            self._play(np.delete(rows, fouls), np.delete(actions, fouls))
            self.ended[rows[fouls]] = True
        size, shaped = len(rows), self.settings.shaped
        found = np.empty(size), np.empty(size, np.bool_), np.empty(size, np.bool_)
        if self._kernels.settle(
            self.tables.states, rows, self.seats, shaped, *self._episodes, *found
        ):
            self.opponents.report(rows, found[1])
        return found

    def _refuse_or_warn(self, rows: Rows, actions: Actions) -> None:
        outside = np.flatnonzero((actions < 0) | (actions >= self.action_space.n))
        first = outside[0] if len(outside) else 0
        table = rows[first] if len(self.tables) > 1 else None
        message = refusal(actions[first], self.view(rows[first]), table)
        if len(outside):
            raise KortspelError(message)
        forfeit_or_raise(self.settings.on_illegal, message)

    def observe(self, rows: Rows) -> Observations:
        """The observations of these rows. It also brings their masks up to date."""
        observations, legal = self.tables.encode(rows, self.seats[rows], self.settings.encoder)
        self._kernels.note_masks(rows, legal, self.ended, self._legal, self._masks)
        return observations

    def show(self, rows: Rows) -> Observations:
        """Observe, and draw the tables that render in the terminal after every step."""
        if self._draws_each_step:
            for row in rows[self.render_modes[rows] == "human"]:
                self.render(row)
        return self.observe(rows)

    def masks(self, rows: int | slice = slice(None)) -> NDArray[np.int8]:
        self.need_a_game()
        return self._masks[rows].copy()

    def view(self, row: int) -> View:
        self.need_a_game()
        return self.tables.view(row, self.seats[row])

    def state(self) -> NDArray[np.float32]:
        self.need_a_game()
        return self.tables.whole_states()

    def render(self, row: int) -> Rendered:
        return render(self.render_modes[row], self.settings.game, self.view(row), None)

    def set_render_mode(self, rows: Rows, mode: str | None) -> None:
        if mode is not None:
            one_of("render_mode", mode, METADATA["render_modes"])
        self.render_modes[rows] = mode
        self._draws_each_step |= mode == "human"

    def need_a_game(self) -> None:
        if not self.tables.seeded:
            raise not_reset()
