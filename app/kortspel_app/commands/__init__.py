"""One function per command. Their docstrings and options are the `--help`."""
