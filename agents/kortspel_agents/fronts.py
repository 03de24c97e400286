"""The first names of the one-seat envs' modules, which users' saved Gymnasium specs hold."""

import sys

from kortspel_agents.interfaces import single, vector

sys.modules[f"{__name__}.single"] = single
sys.modules[f"{__name__}.vector"] = vector
