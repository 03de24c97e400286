"""Importing this registers our games in OpenSpiel, as `kortspel_minibus` and so on.

It needs the extra `openspiel`. The same compiled engine plays them as in every other interface.
"""

from importlib.util import find_spec

if not find_spec("pyspiel"):
    raise ImportError('kortspel.openspiel needs OpenSpiel: install the "openspiel" extra.')

from kortspel.openspiel.games import register_games
from kortspel.openspiel.policy import as_policy

__all__ = ["as_policy"]

register_games()
