"""The name under which tests/promises knows `load_config`."""

from kortspel_train.config.loading import load_config as make_plan

__all__ = ["make_plan"]
