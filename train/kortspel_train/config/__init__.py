"""From a config as people write it to a plan that has been checked in full."""
