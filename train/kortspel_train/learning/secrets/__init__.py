"""For each game, a digest of what the seat to act cannot see, for a critic in training."""
