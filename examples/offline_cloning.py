"""Records an agent's games as a Minari data set, and clones the agent from it.

    python offline_cloning.py [GAMES]

Minari keeps the data set under MINARI_DATASETS_PATH, or else in ~/.minari.
"""

import sys

import gymnasium
import minari
import numpy as np
import torch
from minari.data_collector import EpisodeBuffer
from torch import nn

import kortspel_agents

GAME, NAME = "banka_baver", "kortspel/banka_baver/counter-v0"


def episode(env, agent, seed):
    """Minari wants an observation and an info for the end of the game too."""
    observation, info = env.reset(seed=seed)
    seen, masks, steps = [observation], [info["action_mask"]], []
    while not (steps and any(steps[-1][2:])):
        action = agent.act(env.view())
        observation, reward, terminated, truncated, info = env.step(action)
        seen.append(observation)
        masks.append(info["action_mask"])
        steps.append((action, reward, terminated, truncated))
    columns = zip(*steps, strict=True)
    played = dict(zip(("actions", "rewards", "terminations", "truncations"), columns, strict=True))
    infos = {"action_mask": np.array(masks)}
    return EpisodeBuffer(
        seed=seed,
        observations=np.array(seen),
        infos=infos,
        **{name: list(column) for name, column in played.items()},
    )


def clone(dataset):
    episodes = list(dataset.iterate_episodes())
    seen = torch.tensor(np.concatenate([each.observations[:-1] for each in episodes]))
    masks = torch.tensor(np.concatenate([each.infos["action_mask"][:-1] for each in episodes]))
    actions = torch.tensor(np.concatenate([each.actions for each in episodes]))
    net = nn.Sequential(nn.Linear(seen.shape[1], 64), nn.ReLU(), nn.Linear(64, masks.shape[1]))
    optimiser = torch.optim.Adam(net.parameters(), 1e-2)
    for rows in torch.randint(len(seen), (1000, 256)):
        logits = net(seen[rows]).masked_fill(masks[rows] == 0, -1e8)
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, actions[rows]).backward()
        optimiser.step()

    def policy(observations, masks):
        return np.where(masks, net(torch.tensor(observations)).detach(), -np.inf).argmax(1)

    return kortspel_agents.from_policy(policy, GAME)


torch.manual_seed(0)
torch.set_num_threads(1)
if NAME not in minari.list_local_datasets():
    env = gymnasium.make("kortspel/BankaBaver-v0", num_players=2, opponents="reflex")
    counter = kortspel_agents.load("counter", GAME)
    games = int(sys.argv[1]) if sys.argv[1:] else 100
    episodes = [episode(env, counter, seed) for seed in range(games)]
    minari.create_dataset_from_buffers(NAME, episodes, env, algorithm_name="counter")
cloned = clone(minari.load_dataset(NAME))
(result,) = kortspel_agents.benchmark(GAME, cloned, "reflex", 2, games=200).results
print(f"the clone wins {result.win_rate:.0%} against reflex")
