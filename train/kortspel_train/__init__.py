"""Training agents with PPO, on Stable-Baselines3.

The public names are those in `__all__`. Every module below is internal.
"""

from kortspel_train.running import Run
from kortspel_train.runs import make_vec_env, save, to_torch, train

__all__ = ["Run", "make_vec_env", "save", "to_torch", "train"]
