"""A package for each game, whose `AGENTS` describes all that agents need of that game."""
