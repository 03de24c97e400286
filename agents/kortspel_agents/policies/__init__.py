"""Our own kinds of agent, for any game: scripted bots, checkpoints and searches."""
