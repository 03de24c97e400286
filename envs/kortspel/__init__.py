"""Card games as reinforcement-learning environments.

The public names are those in the `__all__` of this package and of each game's. Every module
below them is internal. Importing this package registers the PettingZoo and Gymnasium ids.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from kortspel import registry
from kortspel.errors import ForfeitWarning, KortspelError
from kortspel.version import __version__

__all__ = [
    "Batch",
    "CardEnv",
    "Encoder",
    "Event",
    "ForfeitWarning",
    "KortspelError",
    "ParallelCardEnv",
    "Record",
    "Result",
    "Step",
    "View",
    "Views",
    "__version__",
]

registry.register_ids()

# The rest brings in Numba, so it is imported on first use.
if TYPE_CHECKING:
    from kortspel.public_types import (
        Batch,
        CardEnv,
        Encoder,
        Event,
        ParallelCardEnv,
        Record,
        Result,
        Step,
        View,
        Views,
    )
else:

    def __getattr__(name: str) -> object:
        if name in __all__:
            return getattr(import_module("kortspel.public_types"), name)
        if name in registry.GAMES:
            return import_module(registry.GAMES[name].package)
        raise AttributeError(f"module 'kortspel' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__, *registry.GAMES})
