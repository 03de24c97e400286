"""Plays a rollout into Stable-Baselines3's buffer, and takes minibatches from it."""

from collections.abc import Generator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from torch import Tensor

from kortspel.engine.chance import DRAW_LIMIT
from kortspel.engine.tables import Rows
from kortspel.engine.views import masks_of
from kortspel_agents.agent import Flags
from kortspel_agents.networks.architecture import Network, Outputs, with_memory
from kortspel_agents.networks.layers import Floats
from kortspel_agents.networks.sampling import sample_actions
from kortspel_train.config.resolving import ResolvedConfig
from kortspel_train.ppo.league import League, LearningSeats, Outcome
from kortspel_train.ppo.policy import AllSeeingCritic, DivergedError
from kortspel_train.ppo.teacher import Teacher


class Minibatch(NamedTuple):
    """The stock samples, and the teacher's values."""

    observations: Tensor
    actions: Tensor
    old_values: Tensor
    old_log_prob: Tensor
    advantages: Tensor
    returns: Tensor
    action_masks: Tensor
    action_values: Tensor  # no columns without a teacher


class Buffer(MaskableRolloutBuffer):
    """The stock buffer, without its copies of the whole rollout."""

    action_values: NDArray[np.float32]  # by step, table and action

    @cached_property
    def _rng(self) -> np.random.Generator:
        """Seeded with the run, and apart from what a user's agents draw."""
        return np.random.default_rng(torch.initial_seed())

    def _shuffled(self, count: int, at_a_time: int) -> list[NDArray[np.int64]]:
        order = self._rng.permutation(count)
        return [order[first : first + at_a_time] for first in range(0, count, at_a_time)]

    def get(  # type: ignore[override]
        self, batch_size: int | None = None
    ) -> Generator[Minibatch, None, None]:
        arrays = (
            self.observations.reshape(-1, self.observations.shape[-1]),
            self.actions.reshape(-1, 1),
            *(a.reshape(-1) for a in (self.values, self.log_probs, self.advantages, self.returns)),
            self.action_masks.reshape(-1, self.mask_dims),
            self.action_values.reshape(self.actions.size, -1),
        )
        for rows in self._minibatches(batch_size or self.buffer_size * self.n_envs):
            taken = [array.take(rows, axis=0) for array in arrays]
            self._mark(taken[0], rows)
            yield Minibatch(*(torch.from_numpy(a).to(self.device) for a in taken))

    def _minibatches(self, size: int) -> list[NDArray[np.int64]]:
        return self._shuffled(self.buffer_size * self.n_envs, size)

    def _mark(self, observations: NDArray[np.float32], rows: NDArray[np.int64]) -> None:
        pass


class SequenceBuffer(Buffer):
    """A minibatch is whole tables, step by step, so that a memory learns through time."""

    def _minibatches(self, size: int) -> list[NDArray[np.int64]]:
        steps = self.n_envs * np.arange(self.buffer_size)[:, None]
        tables = self._shuffled(self.n_envs, max(size // self.buffer_size, 1))
        return [(steps + some).reshape(-1) for some in tables]

    def _mark(self, observations: NDArray[np.float32], rows: NDArray[np.int64]) -> None:
        """Marks the rows that continue the row before, so that their memory flows from it."""
        observations[:, -1] = 1 - self.episode_starts.reshape(-1)[rows]


_NO_STEP = -1


@dataclass
class Rollout:
    """A rollout by step and table.

    In a table's column, each seat's decisions follow one another.
    """

    inputs: Floats
    secrets: Floats  # what the all-seeing critic reads, if there is one
    masks: NDArray[np.int8]
    seats: NDArray[np.int64]
    actions: NDArray[np.int64]
    log_probs: Floats
    values: Floats
    rewards: Floats
    action_values: Floats  # the teacher's, if there is one; NaN where it gave none
    ends: Flags  # the row below is not this seat's next decision in this game

    @classmethod
    def blank(
        cls, shape: tuple[int, int], inputs: int, secrets: int, actions: int, is_taught: bool
    ) -> "Rollout":
        return cls(
            inputs=np.zeros((*shape, inputs), np.float32),
            secrets=np.zeros((*shape, secrets), np.float32),
            masks=np.zeros((*shape, actions), np.int8),
            seats=np.zeros(shape, np.int64),
            actions=np.zeros(shape, np.int64),
            log_probs=np.zeros(shape, np.float32),
            values=np.zeros(shape, np.float32),
            rewards=np.zeros(shape, np.float32),
            action_values=np.zeros((*shape, actions * is_taught), np.float32),
            ends=np.zeros(shape, np.bool_),
        )

    def store_in(self, buffer: MaskableRolloutBuffer, first_starts: Flags) -> None:
        # The inputs may be standardised or hold a memory, even where the observations are bytes.
        buffer.obs_shape = self.inputs.shape[2:]
        buffer.observation_space = spaces.Box(-np.inf, np.inf, buffer.obs_shape, np.float32)
        buffer.reset()
        if isinstance(buffer, Buffer):
            buffer.action_values = self.action_values
        values, log_probs = torch.from_numpy(self.values), torch.from_numpy(self.log_probs)
        for step, starts in enumerate([first_starts, *self.ends[:-1]]):
            played = self.inputs[step], self.actions[step], self.rewards[step], starts
            buffer.add(*played, values[step], log_probs[step], action_masks=self.masks[step])


class Collector:
    """Plays the learning seats.

    A decision whose outcome is not known by the rollout's end is taken to earn what the critic
    expected, so it teaches nothing. That is the last of each learning seat but the one to act.
    """

    def __init__(
        self,
        resolved: ResolvedConfig,
        league: League,
        critic: AllSeeingCritic | None,
        seed: int,
    ) -> None:
        config, architecture = resolved.config, resolved.architecture
        self.seats = seats = LearningSeats(resolved, league, seed)
        self._league, self._critic, self._encoder = league, critic, resolved.settings.encoder
        self._all_seats, self.gamma = config.all_seats, config.ppo.gamma
        self.dones = np.ones(config.num_envs, np.bool_)  # whether the last rollout ended a game
        self._as_observed = resolved.algorithm is not None  # a user's loss may read them
        self._rng = np.random.default_rng(seed)
        self._rows = seats.tables.all_rows
        by_seat = (config.num_envs, seats.most_players)
        self._memory = np.zeros((*by_seat, architecture.memory), np.float32)
        self._latest = np.full(by_seat, _NO_STEP)  # each seat's decision that is still earning
        width = architecture.observed if self._as_observed else architecture.inputs
        width += architecture.memory + bool(architecture.memory)
        shape, secrets = (config.ppo.n_steps, config.num_envs), critic.size if critic else 0
        share = config.teacher.share
        self._teacher = Teacher(share, league, seats, seed) if share else None
        self._rollout = Rollout.blank(shape, width, secrets, architecture.actions, bool(share))
        self.steps = 0  # of the last rollout, with the teacher's
        self._look()

    def _look(self) -> None:
        self._acting = self.seats.to_act()
        self._observations, self._legal = self.seats.tables.encode(
            self._rows, self._acting, self._encoder
        )

    def collect(self, buffer: MaskableRolloutBuffer, steps_left: int = 0) -> torch.Tensor:
        """Fill the buffer with one rollout. Gives the value of where each table then stands.

        The teacher stays within the `steps_left` of the run.
        """
        rollout, network = self._rollout, self._league.current.network
        rollout.rewards[:], rollout.ends[:], self._latest[:] = 0, False, _NO_STEP
        for step in range(len(rollout.actions)):
            self._decide(network, step)
            if self._teacher:
                self._teacher.note(step)
            outcome = self.seats.step(rollout.actions[step])
            self._credit(network, outcome)
            self.seats.deal_finished(outcome)
            self._look()
        self.steps = rollout.actions.size
        if self._teacher:
            self.steps += self._teacher.teach(rollout.action_values, steps_left - self.steps)
        last_values = self._think(network)[2].values
        if self._all_seats:
            self._latest[self._rows, self._acting] = _NO_STEP
            self._write_off(*np.nonzero(self._latest != _NO_STEP))
            rollout = self._seat_by_seat()
        rollout.store_in(buffer, self.dones)
        self.dones, self.secrets = rollout.ends[-1].copy(), rollout.secrets
        return torch.from_numpy(last_values)

    def _think(self, network: Network) -> tuple[Floats, Floats, Outputs[Floats]]:
        """What to store of the present position, its secrets, and what the network makes of it."""
        memory = self._memory[self._rows, self._acting]
        inputs = with_memory(network.inputs(self._observations), memory)
        stored = with_memory(self._observations, memory) if self._as_observed else inputs
        outputs = network.run(inputs, with_critic=True)
        if not self._critic:
            return stored, stored[:, :0], outputs
        secrets = self._critic.secrets(self.seats.tables, outputs.values)
        return stored, secrets, outputs._replace(values=self._critic.values(secrets))

    def _decide(self, network: Network, step: int) -> None:
        rollout, rows, seats = self._rollout, self._rows, self._acting
        rollout.inputs[step], rollout.secrets[step], (logits, values, memory) = self._think(network)
        actions = sample_actions(
            logits, self._legal, self._rng.integers(DRAW_LIMIT, size=len(rows))
        )
        with np.errstate(all="ignore"):
            odds = logits @ np.ones(logits.shape[1], np.float32)
            rollout.log_probs[step] = np.log(logits[rows, actions] / odds)
            if not np.isfinite(rollout.log_probs[step].sum() + values.sum()):
                raise DivergedError
        rollout.masks[step], rollout.seats[step] = masks_of(self._legal, self._encoder.game), seats
        rollout.actions[step], rollout.values[step] = actions, values
        self._memory[rows, seats], self._latest[rows, seats] = memory, step

    def _credit(self, network: Network, outcome: Outcome) -> None:
        rows, seats, rewards, over, truncated = outcome
        if truncated.any():  # as in Stable-Baselines3, the critic stands in for the rest
            rewards[truncated] += self.gamma * self._value(
                network, rows[truncated], seats[truncated]
            )
        self._memory[rows[over], seats[over]] = 0
        steps = self._latest[rows, seats]
        earning = steps != _NO_STEP
        self._rollout.rewards[steps[earning], rows[earning]] += rewards[earning]
        ended = earning & over
        self._rollout.ends[steps[ended], rows[ended]] = True
        self._latest[rows[ended], seats[ended]] = _NO_STEP

    def _value(self, network: Network, rows: Rows, seats: Rows) -> Floats:
        inputs = network.inputs(self.seats.tables.encode(rows, seats, self._encoder)[0])
        return network.run(with_memory(inputs, self._memory[rows, seats]), with_critic=True).values

    def _write_off(self, rows: Rows, seats: Rows) -> None:
        rollout, places = self._rollout, (self._latest[rows, seats], rows)
        rollout.rewards[places], rollout.ends[places] = rollout.values[places], True

    def _seat_by_seat(self) -> Rollout:
        """The seat to act comes last, since the values after the rollout are its own."""
        seats = self._rollout.seats
        order = np.argsort(
            np.where(seats == self._acting, seats.max() + 1, seats), 0, kind="stable"
        )
        return Rollout(
            *(getattr(self._rollout, f.name)[order, self._rows] for f in fields(Rollout))
        )
