"""A user's network and algorithm, written against the documented interface."""

from sb3_contrib import MaskablePPO
from torch import nn


class Net(nn.Module):
    def __init__(self, observation_space, num_actions, width):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(observation_space.shape[0], width), nn.Tanh())
        self.actor, self.critic = nn.Linear(width, num_actions), nn.Linear(width, 1)

    def forward(self, observations):
        seen = self.body(observations)
        return self.actor(seen), self.critic(seen)[:, 0]


class MyPPO(MaskablePPO):
    def train(self):
        super().train()
        batch = next(self.rollout_buffer.get(self.batch_size))
        policy, observations, masks = self.policy, batch.observations, batch.action_masks
        values, _, entropy = policy.evaluate_actions(observations, batch.actions, masks)
        assert values.allclose(policy.predict_values(observations))
        assert entropy.allclose(policy.get_distribution(observations, masks).entropy(), atol=1e-5)
        policy.optimizer.zero_grad()
        policy.network(observations)[0].square().mean().mul(0.01).backward()
        policy.optimizer.step()
        self.logger.record("train/mine", entropy.mean().item())
