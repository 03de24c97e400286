"""Training agents with PPO, on Stable-Baselines3.

The public names are those in `__all__`. Every module below is internal.
"""

from kortspel_train.api import make_vec_env, save, to_torch, train
from kortspel_train.run.start import Run

__all__ = ["Run", "make_vec_env", "save", "to_torch", "train"]
