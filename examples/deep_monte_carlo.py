"""Off-policy learning on `batch`, saved as a checkpoint: python deep_monte_carlo.py [ROUNDS]

Deep Monte Carlo learns each action's mean payoff from a replay of finished games. The replay holds
`compact` observations, a byte for each entry, and the network reads them through an embedding.
"""

import sys
from collections import deque

import numpy as np
import torch
from torch import nn

import kortspel_agents
import kortspel_train
from kortspel import minibus

TABLES, SHARPNESS = 512, 50  # the agent samples from the softmax of its values times SHARPNESS
LAYOUT = minibus.encoder("compact").layout
READ = np.r_[LAYOUT["turns"], LAYOUT["hand"], LAYOUT["table"], LAYOUT["known"]][:13]


class Net(nn.Module):
    def __init__(self, observation_space, num_actions, width=128):
        super().__init__()
        sizes = torch.tensor(observation_space.high[READ]).long() + 1
        self.register_buffer("starts", sizes.cumsum(0) - sizes)  # each entry has rows of its own
        self.embedding = nn.Embedding(int(sizes.sum()), width)
        layers = nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, num_actions)
        self.head = nn.Sequential(*layers)

    def forward(self, observations):
        values = self.head(self.embedding(observations[:, READ].long() + self.starts).mean(1))
        return SHARPNESS * values, values.amax(1)


def play(tables, net, seed):
    """The first game at each table: its observations, its actions and what each mover won."""
    step, is_on = tables.reset(seed), np.ones(TABLES, bool)
    moves, payoffs = [], np.zeros((TABLES, 2), np.float32)
    while is_on.any():
        logits = net(torch.tensor(step.observation))[0].detach().numpy()
        noise = rng.gumbel(size=logits.shape) * np.where(rng.random((TABLES, 1)) < 0.2, 1e3, 1)
        actions = np.where(step.action_mask, logits + noise, -np.inf).argmax(1)
        moves.append((np.flatnonzero(is_on), step.seat, step.observation, actions))
        step = tables.step(actions)
        payoffs[is_on] += step.rewards[is_on]
        is_on &= ~step.terminated
    parts = [(seen[on], made[on], payoffs[on, seat[on]]) for on, seat, seen, made in moves]
    return [torch.tensor(np.concatenate(column)) for column in zip(*parts, strict=True)]


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng, tables = np.random.default_rng(0), minibus.batch(TABLES, encoder="compact")
    net, replay, steps = Net(tables.observation_space, tables.action_space.n), deque(maxlen=100), 0
    optimiser = torch.optim.Adam(net.parameters(), 2e-3)
    for number in range(int(sys.argv[1]) if sys.argv[1:] else 1000):
        replay.append(play(tables, net, number))
        steps += len(replay[-1][0])
        for place in rng.integers(len(replay), size=2):
            observations, actions, payoffs = replay[place]
            values = net(observations)[0].gather(1, actions[:, None])[:, 0] / SHARPNESS
            optimiser.zero_grad()
            nn.functional.mse_loss(values, payoffs).backward()
            optimiser.step()

    kortspel_train.save(net, "dmc.safetensors", "minibus", encoder="compact", steps=steps)
    agent = kortspel_agents.load("dmc.safetensors", "minibus", network=Net)
    for result in kortspel_agents.benchmark("minibus", agent).results:
        print(f"against {result.opponent}: {result.win_rate:.0%}")
