"""The JSON files of runs and sweeps. They are here so that they open without the trainer."""
