"""Results on the screen and in files."""
