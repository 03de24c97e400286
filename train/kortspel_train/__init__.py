"""Training agents with PPO, on Stable-Baselines3.

The public names are those in `__all__`. Every module below is internal.
"""

from kortspel_agents.stored.runs import Score
from kortspel_train.api import make_vec_env, save, to_torch, train
from kortspel_train.run.progress import Progress
from kortspel_train.run.start import Run

__all__ = ["Progress", "Run", "Score", "make_vec_env", "save", "to_torch", "train"]
