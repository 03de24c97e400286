"""The `kortspel` command. Only its commands are public, and nothing in this package."""
