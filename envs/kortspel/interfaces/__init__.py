"""The ways to play a game in which every seat is the caller's."""
