"""Tianshou's DQN, with masks. It needs the `examples` extra. Usage: tianshou_dqn.py [STEPS]

Use the one-seat env with Tianshou: its multi-agent DQN misses losses that come on another
player's turn, and its PPO ignores masks.
"""

import sys

import gymnasium
from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net


class MaskInObservation(gymnasium.ObservationWrapper):
    """Tianshou looks for the keys "obs" and "mask"."""

    def __init__(self, env):
        super().__init__(env)
        mask = gymnasium.spaces.MultiBinary(int(env.action_space.n))
        self.observation_space = gymnasium.spaces.Dict(obs=env.observation_space, mask=mask)

    def observation(self, observation):
        return {"obs": observation, "mask": self.env.action_masks().astype(bool)}


def make_env():
    options = {"num_players": 2, "opponents": "greedy", "reward": "shaped", "on_illegal": "raise"}
    return MaskInObservation(gymnasium.make("kortspel:kortspel/StopTheBus-v0", **options))


env = make_env()
network = Net(
    state_shape=env.observation_space["obs"].shape, action_shape=19, hidden_sizes=[64, 64]
)
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1)
dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), gamma=0.9, target_update_freq=200)
buffer = VectorReplayBuffer(50_000, 4)
result = dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(
            dqn, DummyVectorEnv([make_env] * 4), buffer, exploration_noise=True
        ),
        test_collector=Collector(dqn, DummyVectorEnv([make_env] * 4)),
        max_epochs=1,
        epoch_num_steps=int(sys.argv[1]) if len(sys.argv) > 1 else 50_000,
        collection_step_num_env_steps=100,
        update_step_num_gradient_steps_per_sample=0.1,
        test_step_num_episodes=40,
        show_progress=False,
    )
)
print(f"mean return against greedy: {result.best_reward:.2f}")
