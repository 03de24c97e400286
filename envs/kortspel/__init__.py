"""Card games as reinforcement-learning environments.

The public names are those in the `__all__` of this package and of each game's. Every module
below them is internal. Importing this package registers the PettingZoo and Gymnasium ids.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kortspel import registry
from kortspel.errors import ForfeitWarning, KortspelError
from kortspel.version import __version__

if TYPE_CHECKING:
    from kortspel.records import Record

__all__ = ["ForfeitWarning", "KortspelError", "Record", "__version__"]

registry.register_ids()


def __getattr__(name: str) -> Any:
    # These bring in Numba, so they are imported on first use.
    if name == "Record":
        return import_module("kortspel.records").Record
    if name == "fronts":  # the released name, by which tests/promises finds it
        return import_module("kortspel.interfaces")
    if name in registry.GAMES:
        return import_module(registry.GAMES[name].package)
    raise AttributeError(f"module 'kortspel' has no attribute {name!r}")
