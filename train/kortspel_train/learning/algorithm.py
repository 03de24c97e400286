"""MaskablePPO with our rollouts, and with our updates unless the user brings their own class."""

import math
from collections.abc import Callable
from statistics import fmean

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from stable_baselines3.common.vec_env import VecEnv

from kortspel.user_code import Named
from kortspel_agents.networks.layers import Floats
from kortspel_train.learning.buffer import Buffer, SequenceBuffer
from kortspel_train.learning.loss import Terms, gradients
from kortspel_train.learning.policy import Policy
from kortspel_train.learning.rollouts import Rollout


class WithOurRollouts(MaskablePPO):
    """It fills the stock buffer, with the stock meanings, without stepping its env."""

    policy: Policy
    play: Callable[[], tuple[Rollout, Floats]]
    progress = 0.0  # through the whole run, of which each `learn` is one update
    last_targets: tuple[Floats, Floats] | None = None  # the last rollout's secrets and returns
    _usual_buffer: type[Buffer] | None = None

    def _setup_model(self) -> None:
        usual = SequenceBuffer if self.policy_kwargs["architecture"].memory else self._usual_buffer
        self.rollout_buffer_class = self.rollout_buffer_class or usual
        super()._setup_model()

    def _update_current_progress_remaining(self, num_timesteps: int, total_timesteps: int) -> None:
        self._current_progress_remaining = 1 - self.progress

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: RolloutBuffer,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        self.policy.set_training_mode(False)
        callback.on_rollout_start()
        rollout, last_values = self.play()
        self.num_timesteps += rollout.actions.size
        starts = np.vstack([np.asarray(self._last_episode_starts), rollout.ends[:-1]])
        self._last_episode_starts = dones = rollout.ends[-1].copy()

        rollout_buffer.reset()
        vars(rollout_buffer).update(
            observations=rollout.inputs,
            action_masks=rollout.masks if self._usual_buffer else rollout.masks.astype(np.float32),
            actions=rollout.actions[..., None],
            log_probs=rollout.log_chances,
            values=rollout.values,
            rewards=rollout.rewards,
            episode_starts=starts.astype(np.float32),
            pos=rollout_buffer.buffer_size,
            full=True,
        )
        rollout_buffer.compute_returns_and_advantage(torch.from_numpy(last_values), dones)
        self.last_targets = rollout.secrets, rollout_buffer.returns
        callback.on_rollout_end()
        return True


class QuickPPO(WithOurRollouts):
    """The same update as the stock one, as a test holds it to be."""

    _usual_buffer = Buffer

    def train(self) -> None:
        policy, buffer = self.policy, self.rollout_buffer
        policy.set_training_mode(True)
        self._update_learning_rate(policy.optimizer)
        terms, logged = self._terms(), []
        parameters = list(policy.parameters())
        batches = (
            (n, batch) for n in range(self.n_epochs) for batch in buffer.get(self.batch_size)
        )
        for epoch, batch in batches:  # noqa: B007
            logits, values, _ = policy.run(batch.observations)
            slopes, figures = gradients(logits, values, batch, terms)
            logged.append(figures)
            if self.target_kl is not None and figures["approx_kl"] > 1.5 * self.target_kl:
                break
            for parameter in parameters:
                parameter.grad = None
            # A user's network may give constant values, which nothing can be learnt through.
            learnt = 2 if values.requires_grad else 1
            torch.autograd.backward([logits, values][:learnt], slopes[:learnt])
            torch.nn.utils.clip_grad_norm_(parameters, self.max_grad_norm, foreach=True)
            policy.optimizer.step()

        self._n_updates += epoch + 1
        record = {name: fmean(each[name] for each in logged) for name in logged[0]} | {
            "explained_variance": explained_variance(buffer.values.ravel(), buffer.returns.ravel()),
            "n_updates": self._n_updates,
            "clip_range": terms.clip_range,
        }
        if self.clip_range_vf is not None:
            record["clip_range_vf"] = terms.clip_range_vf
        for name, figure in record.items():
            self.logger.record(f"train/{name}", figure)

    def _terms(self) -> Terms:
        policy, value = (
            each(self._current_progress_remaining) if callable(each) else math.inf
            for each in (self.clip_range, self.clip_range_vf)
        )
        return Terms(policy, value, self.ent_coef, self.vf_coef, self.normalize_advantage)


def algorithm_class(own: Named | None) -> type[WithOurRollouts]:
    """In a user's class, `super().collect_rollouts` is ours, and all else is the stock one's."""
    if own is None:
        return QuickPPO
    assert isinstance(own.found, type)
    bases = (WithOurRollouts,) if own.found is MaskablePPO else (own.found, WithOurRollouts)
    return type(own.found.__name__, bases, {})
