"""PPO's loss and update. A new term of the loss goes in `PPO.losses`."""

from collections.abc import Iterator
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import explained_variance
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from kortspel_train.config.schema import TeacherConfig
from kortspel_train.ppo.generators import seed_generators
from kortspel_train.ppo.policy import MASKED, Policy
from kortspel_train.ppo.rollout import Buffer, Minibatch
from kortspel_train.ppo.teacher import teacher_loss


class Alone:
    """The processes that share a run, where there is only one."""

    size = 1

    def total(self, numbers: Tensor) -> Tensor:
        return numbers

    def average_gradients(self, parameters: list[nn.Parameter]) -> None:
        pass


class WithOurPolicy(MaskablePPO):
    """What our PPO shares with a user's."""

    policy: Policy
    team = Alone()

    def set_random_seed(self, seed: int | None = None) -> None:
        """The stock one would also reseed every GPU of the caller's, for good."""
        if seed is not None:
            seed_generators(seed, self.device)
            self.action_space.seed(seed)
            if self.env:
                self.env.seed(seed)


class PPO(WithOurPolicy):
    """The stock update, as a test holds it to be, without torch's slow distribution objects."""

    rollout_buffer: Buffer
    teacher = TeacherConfig()

    def update(self, progress: float) -> None:
        """Learn from the buffer, `progress` of the way through the schedules."""
        self._current_progress_remaining = 1 - progress
        self._update_learning_rate(self.policy.optimizer)
        self.policy.set_training_mode(True)
        parameters, figures = list(self.policy.parameters()), []
        on_cpu = self.device.type == "cpu"
        for batch in self._minibatches():
            losses = self.losses(batch)
            figures.append(torch.stack([each.detach() for each in losses.values()]).mean(dim=1))
            if self.target_kl is not None:
                kl = self.team.total(losses["approx_kl"].mean()).item() / self.team.size
                if kl > 1.5 * self.target_kl:
                    break
            self.policy.optimizer.zero_grad()
            losses["loss"].mean().backward()
            self.team.average_gradients(parameters)
            torch.nn.utils.clip_grad_norm_(parameters, self.max_grad_norm, foreach=on_cpu or None)
            self.policy.optimizer.step()

        for name, figure in zip(losses, torch.stack(figures).mean(dim=0).tolist(), strict=True):
            self.logger.record(f"train/{name}", figure)
        buffer = self.rollout_buffer
        explained = explained_variance(buffer.values.ravel(), buffer.returns.ravel())
        self.logger.record("train/explained_variance", explained)
        self.logger.record("train/n_updates", self._n_updates)
        for name in ("clip_range", "clip_range_vf"):
            if schedule := getattr(self, name):
                self.logger.record(f"train/{name}", self._now(schedule))

    def losses(self, batch: Minibatch) -> dict[str, Tensor]:
        """For each decision: "loss", and the other figures to log, by Stable-Baselines3's names."""
        logits, values, _ = self.policy.run(batch.observations)
        log_probs = logits.masked_fill(batch.action_masks == 0, MASKED).log_softmax(dim=1)

        advantages, clip = batch.advantages, self._now(self.clip_range)
        if self.normalize_advantage and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std(0, keepdim=True) + 1e-8)
        log_ratio = log_probs.gather(1, batch.actions.long()).flatten() - batch.old_log_prob
        ratio = log_ratio.exp()
        gain, clipped_gain = advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip)
        policy_loss = -gain.where(gain <= clipped_gain, clipped_gain)

        if self.clip_range_vf is not None:
            reach = self._now(self.clip_range_vf)
            values = batch.old_values + (values - batch.old_values).clamp(-reach, reach)
        value_loss = mse_loss(values, batch.returns, reduction="none")

        entropy_loss = (log_probs.exp() * log_probs).sum(dim=1)

        change = ratio.detach() - 1
        losses = {
            "loss": policy_loss + self.vf_coef * value_loss + self.ent_coef * entropy_loss,
            "policy_gradient_loss": policy_loss,
            "value_loss": value_loss,
            "entropy_loss": entropy_loss,
            "approx_kl": change - log_ratio.detach(),
            "clip_fraction": (change.abs() > clip).float(),
        }
        if self.teacher.share:
            losses["teacher_loss"] = teacher_loss(logits, batch.action_values, self.teacher)
            losses["loss"] += self.teacher.weight * losses["teacher_loss"]
        return losses

    def _minibatches(self) -> Iterator[Minibatch]:
        for _ in range(self.n_epochs):
            self._n_updates += 1
            yield from self.rollout_buffer.get(self.batch_size)

    def _now(self, schedule: Any) -> float:
        return float(schedule(self._current_progress_remaining))
