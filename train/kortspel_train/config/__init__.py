"""From a config as people write it to one that is ready to train. Start in `loading.py`."""
