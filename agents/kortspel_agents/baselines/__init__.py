"""Agents that are written rather than trained. A game's own are in the module of its name."""
