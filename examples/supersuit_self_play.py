"""Every seat of many games as one VecEnv, through SuperSuit. It needs the `examples` extra."""

import supersuit
from sb3_contrib import MaskablePPO
from supersuit.vector.sb3_vector_wrapper import SB3VecEnvWrapper

from kortspel import banka_baver

GAMES = 8


class SeededAndMasked(SB3VecEnvWrapper):
    """SuperSuit's own wrapper can neither be seeded nor give masks."""

    def seed(self, seed=None):
        # SuperSuit gives copy i the seed plus i. Each later reset carries on that copy's series.
        self.venv.reset(seed=None if seed is None else seed * GAMES)

    def reset(self):
        self.observations = super().reset()
        return self.observations

    def step_wait(self):
        self.observations, *rest = super().step_wait()
        return self.observations, *rest

    def has_attr(self, name):
        return name == "action_masks"

    def env_method(self, name):
        return {"action_masks": self.observations["action_mask"]}[name]


# A copy of an env is exact, future deals included: seed the copies, and not the original.
seats = supersuit.pettingzoo_env_to_vec_env_v1(banka_baver.parallel_env(num_players=2))
envs = SeededAndMasked(supersuit.concat_vec_envs_v1(seats, GAMES))
MaskablePPO("MultiInputPolicy", envs, n_steps=32, seed=0).learn(1024)
print(len({copy.par_env.record().seed for copy in envs.venv.vec_envs}), "different games")
