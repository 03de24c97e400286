"""The env as RLlib takes it. It needs the `examples` extra.

Only this wrapper is tested. Training with RLlib is not, and nothing here starts Ray. To train,
register `make_env` with `ray.tune.register_env`, and use a module that applies action masks.
"""

from gymnasium import spaces
from pettingzoo.utils import BaseWrapper
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv

from kortspel import stop_the_bus


class RLlibKeys(BaseWrapper):
    """RLlib's masking example wants the key "observations"."""

    def observation_space(self, agent):
        space = self.env.observation_space(agent)
        return spaces.Dict(observations=space["observation"], action_mask=space["action_mask"])

    def observe(self, agent):
        seen = self.env.observe(agent)
        return {"observations": seen["observation"], "action_mask": seen["action_mask"]}


def make_env(config=None):
    return PettingZooEnv(RLlibKeys(stop_the_bus.env(**(config or {}))))


env = make_env({"num_players": 2})
(seen, _), done = env.reset(seed=0), {"__all__": False}
while not done["__all__"]:
    actions = {
        name: env.action_space[name].sample(own["action_mask"]) for name, own in seen.items()
    }
    seen, rewards, done, _, _ = env.step(actions)
print("returns:", sorted(rewards.values()))
