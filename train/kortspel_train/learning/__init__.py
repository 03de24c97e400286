"""How a network learns: rollouts against a league, and the updates made from them."""
