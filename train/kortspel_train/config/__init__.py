"""From a config as people write it to one that is ready to train: reading, checking, resolving."""
