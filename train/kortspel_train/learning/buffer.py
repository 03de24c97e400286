"""A rollout in Stable-Baselines3's buffer, and minibatches from it."""

from collections.abc import Generator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from torch import Tensor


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
    """As the stock one, without its copies of the whole rollout."""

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
        """In any other order, each row would have to start from the memory stored with it."""
        observations[:, -1] = 1 - self.episode_starts.reshape(-1)[rows]
