"""Trains a network of one's own, with a loss of one's own: python own_network_and_loss.py [STEPS]

In a config file they are `network.kind = "own_network_and_loss:Net"` and
`algorithm = "own_network_and_loss:PenalisedPPO"`.
"""

import sys

from sb3_contrib import MaskablePPO
from torch import nn

import kortspel_agents
import kortspel_train


class Net(nn.Module):
    def __init__(self, observation_space, num_actions, width=64):
        super().__init__()
        inputs = observation_space.shape[0]
        self.body = nn.Sequential(nn.Linear(inputs, width), nn.LayerNorm(width), nn.GELU())
        self.actor, self.critic = nn.Linear(width, num_actions), nn.Linear(width, 1)

    def forward(self, observations):
        seen = self.body(observations)
        return self.actor(seen), self.critic(seen)[:, 0]


class PenalisedPPO(MaskablePPO):
    """Pays for straying from the policy that played, where PPO clips."""

    def train(self):
        self._update_learning_rate(self.policy.optimizer)
        for batch in self.rollout_buffer.get(self.batch_size):
            values, log_probs, entropy = self.policy.evaluate_actions(
                batch.observations, batch.actions, action_masks=batch.action_masks
            )
            change = log_probs - batch.old_log_prob
            advantages = (batch.advantages - batch.advantages.mean()) / batch.advantages.std()
            gain = change.exp() * advantages - change**2 + self.ent_coef * entropy
            loss = self.vf_coef * ((values[:, 0] - batch.returns) ** 2).mean() - gain.mean()
            self.policy.optimizer.zero_grad()
            loss.backward()
            self.policy.optimizer.step()
            self.logger.record_mean("train/loss", loss.item())


if __name__ == "__main__":
    config = {
        "game": "banka_baver",
        "steps": float(sys.argv[1]) if sys.argv[1:] else 1e6,
        "algorithm": PenalisedPPO,
        "network": {"kind": Net, "options": {"width": 96}},
        "env": {"num_players": 2},
        "evaluation": {"times": 2},
    }
    run = kortspel_train.train(config)
    agent = kortspel_agents.load(run.checkpoint, "banka_baver", network=Net)
    (result,) = kortspel_agents.benchmark("banka_baver", agent, "counter", 2, games=400).results
    print(f"{result.win_rate:.1%} against counter")
