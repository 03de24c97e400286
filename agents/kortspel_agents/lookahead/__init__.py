"""Search over a checkpoint: games imagined from a view, and played on by it and by models."""
