"""Self-play PPO in plain torch on `batch`, which plays every seat. Usage: torch_ppo.py [UPDATES]"""

import sys

import torch
from torch import nn

import kortspel_agents
from kortspel import banka_baver

TABLES, PLAYERS, STEPS, GAMMA, LAMBDA = 256, 2, 64, 0.98, 0.8
updates = int(sys.argv[1]) if len(sys.argv) > 1 else 100

torch.manual_seed(0)
torch.set_num_threads(1)
tables = banka_baver.batch(TABLES, num_players=PLAYERS, reward="shaped")
inputs, actions = tables.observation_space.shape[0], int(tables.action_space.n)
network = nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, actions + 1))
optimiser = torch.optim.Adam(network.parameters(), 3e-3)
rows = torch.arange(TABLES)


def judge(observations, masks):
    outputs = network(torch.as_tensor(observations))
    logits = outputs[:, :-1].masked_fill(torch.as_tensor(masks) == 0, -1e8)
    return torch.distributions.Categorical(logits=logits, validate_args=False), outputs[:, -1]


@torch.no_grad()
def rollout(step):
    """A move's reward is all that its seat earns until it moves again, on others' turns too."""
    played = []
    for _ in range(STEPS):
        policy, values = judge(step.observation, step.action_mask)
        chosen = policy.sample()
        after = tables.step(chosen.numpy())
        played.append((step, chosen, policy.log_prob(chosen), values, after))
        step = after

    samples = []
    earned, next_value, next_advantage, complete = torch.zeros(4, TABLES, PLAYERS)
    for before, chosen, log_prob, values, after in reversed(played):
        ended = torch.as_tensor(after.terminated | after.truncated)
        earned[ended], next_value[ended], next_advantage[ended], complete[ended] = 0, 0, 0, 1
        earned += torch.as_tensor(after.rewards)
        mover = rows, torch.as_tensor(before.seat)
        surprise = earned[mover] + GAMMA * next_value[mover] - values
        # A seat's last move in the rollout has no known outcome yet, and is left out.
        known = complete[mover] == 1
        advantages = (surprise + GAMMA * LAMBDA * next_advantage[mover]) * known
        columns = before.observation, before.action_mask, chosen, log_prob, advantages, values
        samples.append([torch.as_tensor(column)[known] for column in columns])
        earned[mover], next_value[mover], next_advantage[mover] = 0, values, advantages
        complete[mover] = 1
    return [torch.cat(column) for column in zip(*samples, strict=True)], step


step = tables.reset(seed=0)
for _ in range(updates):
    samples, step = rollout(step)
    for batch in torch.randperm(len(samples[0])).chunk(16):
        observations, masks, chosen, log_prob, advantages, old_values = (c[batch] for c in samples)
        policy, values = judge(observations, masks)
        ratio = (policy.log_prob(chosen) - log_prob).exp()
        scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        gain = torch.min(ratio * scaled, ratio.clamp(0.8, 1.2) * scaled) + 0.01 * policy.entropy()
        loss = (0.5 * (values - old_values - advantages) ** 2 - gain).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

agent = kortspel_agents.from_policy(
    lambda observations, masks: judge(observations, masks)[0].mode.numpy(), game="banka_baver"
)
for result in kortspel_agents.benchmark("banka_baver", agent, num_players=2, games=100).results:
    print(f"against {result.opponent}: {result.win_rate:.0%}")
