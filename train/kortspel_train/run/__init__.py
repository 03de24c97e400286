"""A run in its folder. `start.py` opens the folder, and `trainer.py` is the loop."""
