"""The kinds of network that a checkpoint can hold, and how each plays."""
