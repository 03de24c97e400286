"""Magnetic mirror descent (Sokota et al., 2023) on `batch`, from the bare cards of Minibus.

Each update gains advantage, stays near the last policy, and is drawn toward a magnet, which here
is the uniform policy. Self-play then settles near an equilibrium, and nearer as the pull weakens.

    python magnetic_mirror_descent.py [UPDATES]
"""

import sys

import numpy as np
import torch
from torch import nn

import kortspel_agents
from kortspel import cards, minibus

TABLES, MINIBATCHES, NEARNESS = 4096, 8, 0.1
AT = minibus.encoder("compact").layout
DECK = [cards.NAMES.index(rank + suit) + 1 for rank in "JQKA" for suit in "CDH"]
# The hand, the open cards and the last two swaps are all that a player has seen.
READ = np.r_[AT["hand"], AT["table"], np.r_[AT["given"]][:2], np.r_[AT["taken"]][:2]]
ONE_HOT = (torch.arange(cards.DECK_SIZE + 1)[:, None] == torch.tensor(DECK)).float()


class Net(nn.Module):
    def __init__(self, observation_space, num_actions, width=256):
        super().__init__()
        hidden = nn.Linear(len(READ) * len(DECK), width), nn.ReLU(), nn.Linear(width, width)
        self.layers = nn.Sequential(*hidden, nn.ReLU(), nn.Linear(width, num_actions + 1))

    def forward(self, observations):
        outputs = self.layers(one_hot(observations))
        return outputs[:, :-1], outputs[:, -1]


def one_hot(observations):
    return nn.functional.embedding(observations[:, READ].long(), ONE_HOT).flatten(1)


class MagneticMirrorDescent:
    def __init__(self, seed=0, learning_rate=3e-3, pull=0.05):
        torch.manual_seed(seed)
        self.tables = minibus.batch(TABLES, encoder="compact")
        self.tables.reset(seed)
        self.net = Net(self.tables.observation_space, self.tables.action_space.n)
        self.optimiser = torch.optim.Adam(self.net.parameters())
        self.learning_rate, self.pull, self.steps = learning_rate, pull, 0

    def judge(self, observations, masks):
        logits, values = self.net(torch.as_tensor(observations))
        return logits.masked_fill(torch.as_tensor(masks) == 0, -1e8).log_softmax(1), values

    @torch.no_grad()
    def probabilities(self, observations, masks):
        return self.judge(observations, masks)[0].exp().numpy()

    @torch.no_grad()
    def play(self):
        """The decisions of one game at each table, with what each mover went on to win."""
        step, on = self.tables.reset(), np.arange(TABLES)
        moves, payoffs = [], np.zeros((TABLES, 2), np.float32)
        while len(on):
            observations, masks = step.observation[on], step.action_mask[on]
            log_policy = self.judge(observations, masks)[0]
            actions = step.action_mask.argmax(1)  # for the tables whose game is over
            actions[on] = log_policy.exp().multinomial(1)[:, 0].numpy()
            moves.append((on, step.seat[on], observations, masks, log_policy, actions[on]))
            step = self.tables.step(actions)
            payoffs[on] += step.rewards[on]
            on = on[~step.terminated[on]]
        table, seat, *columns = map(np.concatenate, zip(*moves, strict=True))
        return [torch.tensor(column) for column in (*columns, payoffs[table, seat])]

    def update(self, progress):
        self.optimiser.param_groups[0]["lr"] = self.learning_rate * (1 - progress)
        pull, played = self.pull * (1 - 0.8 * progress), self.play()
        self.steps += len(played[0])
        for part in torch.randperm(len(played[0])).chunk(MINIBATCHES):
            observations, masks, log_old, actions, payoffs = (column[part] for column in played)
            log_policy, values = self.judge(observations, masks)
            ratio = (log_policy - log_old).gather(1, actions[:, None])[:, 0].exp()
            # Two KL divergences: from the last policy, and (but for a constant) from the magnet.
            penalties = NEARNESS * (log_policy - log_old) + pull * log_policy
            loss = (log_policy.exp() * penalties).sum(1) - ratio * (payoffs - values.detach())
            self.optimiser.zero_grad()
            (loss + 0.5 * (values - payoffs) ** 2).mean().backward()
            self.optimiser.step()


if __name__ == "__main__":
    torch.set_num_threads(1)
    method, updates = MagneticMirrorDescent(), int(sys.argv[1]) if sys.argv[1:] else 1000
    for update in range(updates):
        method.update(update / updates)
    agent = kortspel_agents.from_policy(method.probabilities, "minibus", "compact")
    found = kortspel_agents.exploitability("minibus", agent, samples=200)
    print(f"after {method.steps:,} steps it is exploitable by {found.value:.3f}")
