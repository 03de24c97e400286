"""How a network learns. Start at `Learner.update`, in learner.py."""
