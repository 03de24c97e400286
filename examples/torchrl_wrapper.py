"""TorchRL, through its PettingZoo wrapper. It needs the `examples` extra."""

import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MaskedCategorical, ProbabilisticActor

from kortspel import stop_the_bus

game = stop_the_bus.env(num_players=3)
env = PettingZooWrapper(game, use_mask=True, group_map={"players": game.possible_agents}, seed=0)

inputs = game.observation_space("player_0")["observation"].shape[0]
scores = TensorDictModule(
    torch.nn.Linear(inputs, 19),
    [("players", "observation", "observation")],
    [("players", "logits")],
)
policy = ProbabilisticActor(
    TensorDictSequential(scores),
    in_keys={"logits": ("players", "logits"), "mask": ("players", "action_mask")},
    out_keys=[("players", "action")],
    distribution_class=MaskedCategorical,
)
with torch.no_grad():
    rollout = env.rollout(10_000, policy)

# Every step has a row for every seat. Learn only from the rows that this mask marks.
acting = rollout["players", "mask"]
print(f"{int(acting.sum())} decisions, {game.result.reason}")
print("returns:", rollout["next", "players", "reward"].sum(dim=0).flatten().tolist())
