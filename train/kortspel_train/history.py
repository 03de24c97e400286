"""The released home of `Score`, by which users' pickles find it."""

from kortspel_agents.run_files.history import Score as Score
