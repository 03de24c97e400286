"""The batched core under the Gymnasium envs and the Stable-Baselines3 VecEnv."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from kortspel.drawing.rendering import render
from kortspel.engine import chance
from kortspel.engine.actions import forfeit_or_raise, not_allowed, refusal
from kortspel.engine.state import MAX_PLAYERS, NOBODY
from kortspel.engine.tables import MAX_TABLES, Rows, Tables, check_observation_memory
from kortspel.engine.view import View
from kortspel.errors import KortspelError, whole_number
from kortspel.interfaces.settings import Settings, not_reset
from kortspel.registry import get_game
from kortspel_agents.agent import Actions, Agent
from kortspel_agents.baselines.scripted import scripted_names
from kortspel_agents.lineup import CALLER, Lineup
from kortspel_agents.loading import resolve_all

Flags = NDArray[np.bool_]


class Pool:
    """The opponents from which each other seat is drawn when a game starts."""

    def __init__(self, agents: list[Agent]) -> None:
        self.agents = agents

    def shares(self) -> Sequence[float]:
        return [1.0] * len(self.agents)

    def report(self, opponents: NDArray[np.int64], outlasted: Flags) -> None:
        """Learn, for seats in games just ended, whether they outlasted the learner."""


class OneSeat:
    """Tables with one learner each. An episode ends when the game does, or the learner is out."""

    def __init__(
        self,
        settings: Settings,
        size: int,
        pool: Pool,
        seat: int | None = None,
        setup_shares: Sequence[float] | None = None,
    ) -> None:
        size = whole_number("num_envs", size, 1, MAX_TABLES)
        check_observation_memory("num_envs", size, settings.encoder.space.shape[0])
        fewest = min(setup.num_players for setup in settings.setups)
        self.settings = settings
        self.observation_space = settings.encoder.space
        self.action_space: spaces.Discrete[np.int64] = spaces.Discrete(settings.game.num_actions)
        self.tables = Tables(settings.setups, size, setup_shares)
        self.lineup = Lineup(self.tables, pool.agents)
        self.seats = self.lineup.watched
        self.ended = np.zeros(size, np.bool_)
        self._pool = pool
        self._stranded = False  # an opponent failed, and left a table in mid-turn
        self._fixed_seat = None if seat is None else whole_number("seat", seat, 0, fewest - 1)
        self._legal = np.ones(size, np.int64)
        self._masks = np.zeros((size, settings.game.num_actions), np.int8)
        for agent in pool.agents:
            agent._meet(settings.setup)

    @classmethod
    def of(cls, game: str, size: int, options: Mapping[str, Any]) -> "OneSeat":
        """From a user's keyword options."""
        options = dict(options)
        opponents, seat = options.pop("opponents", None), options.pop("seat", None)
        settings = Settings.of(get_game(game), options, mixed=True)
        if opponents is None:
            opponents = scripted_names(settings.game)[-1]
        agents = resolve_all(opponents, settings.game, settings.encoder)
        return cls(settings, size, Pool(agents), seat)

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        self.tables.reset(seed, options)
        self._stranded = False
        self._sit_down(self.tables.all_rows)

    def deal(self, rows: Rows) -> None:
        if len(rows):
            self.tables.deal(rows)
            self._sit_down(rows)

    def _sit_down(self, rows: Rows) -> None:
        seeds = self.tables.states["seed"][rows, None]
        draws = chance.derive(seeds, chance.SEATING, np.arange(MAX_PLAYERS + 1))
        sizes = self.tables.public("num_players")[rows]
        self.seats[rows] = draws[:, -1] % sizes if self._fixed_seat is None else self._fixed_seat
        seated = chance.pick(self._pool.shares(), draws[:, :-1])
        self.lineup.seated[rows] = np.where(np.arange(MAX_PLAYERS) < sizes[:, None], seated, CALLER)
        self.lineup.seated[rows, self.seats[rows]] = CALLER
        self.lineup.games[rows] += 1
        self.ended[rows] = False
        self._play(rows, None)

    def _play(self, rows: Rows, actions: Actions | None) -> None:
        if self._stranded:
            raise KortspelError("An opponent failed in mid-turn. Call reset() to start anew.")
        self._stranded = True
        self.lineup.play(rows, actions)
        self._stranded = False

    def step(self, rows: Rows, actions: Actions) -> tuple[NDArray[np.float64], Flags, Flags]:
        """Rewards, terminations and truncations at `rows`, none of which has ended."""
        self.need_a_game()
        tables, seats = self.tables, self.seats[rows]
        fair = np.ones(len(rows), np.bool_)
        if len(fouls := not_allowed(actions, self._legal[rows])):
            self._object(rows[fouls], actions[fouls])
            fair[fouls] = False
        self._play(rows[fair], actions[fair])

        rewards = np.empty(len(rows))
        paid = tables.states["paid"][rows[fouls], seats[fouls]]
        tables.kernels.collect(tables.states, rows, seats, self.settings.shaped, rewards)
        rewards[fouls] = -1.0 - paid
        playing = tables.public("playing")[rows]
        terminated = (playing >> seats & 1 == 0) | (tables.public("winner")[rows] != NOBODY) | ~fair
        truncated = (tables.public("to_act")[rows] == NOBODY) & ~terminated
        self.ended[rows] = terminated | truncated
        tables.public("to_act")[rows[fouls]] = NOBODY
        if terminated.any():
            seated = self.lineup.seated[rows[terminated]]
            still_in = playing[terminated, None] >> np.arange(MAX_PLAYERS) & 1 == 1
            self._pool.report(seated[seated != CALLER], still_in[seated != CALLER])
        return rewards, terminated, truncated

    def _object(self, rows: Rows, actions: Actions) -> None:
        outside = np.flatnonzero((actions < 0) | (actions >= self.action_space.n))
        first = outside[0] if len(outside) else 0
        table = rows[first] if len(self.tables) > 1 else None
        message = refusal(actions[first], self.view(rows[first]), table)
        if len(outside):
            raise KortspelError(message)
        forfeit_or_raise(self.settings.on_illegal, message)

    def observe(self, rows: Rows) -> NDArray[np.float32]:
        """Also brings the masks of these rows up to date."""
        views = self.tables.look(rows, self.seats[rows])
        # Trainers cannot sample from an empty mask, even where the episode is over.
        views.legal[self.ended[rows]] = 1
        self._legal[rows] = views.legal
        self._masks[rows] = views.masks()
        return self.settings.encoder._encode(views)

    def masks(self) -> NDArray[np.int8]:
        self.need_a_game()
        return self._masks.copy()

    def view(self, row: int) -> View:
        self.need_a_game()
        return self.tables.view(row, self.seats[row])

    def state(self) -> NDArray[np.float32]:
        self.need_a_game()
        return self.tables.whole_states()

    def render(self, row: int) -> Any:
        return render(self.settings.render_mode, self.view(row), None)

    def need_a_game(self) -> None:
        if not self.tables.seeded:
            raise not_reset()
