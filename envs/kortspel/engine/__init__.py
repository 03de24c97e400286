"""What all games share: their description, and the compiled loops that run it."""
