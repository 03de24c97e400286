"""Stop the Bus: swap cards with the table, and do not be left with the worst hand.

Rule options: `tokens=3`, `stand_pat=False`, `max_turns=20`.
"""

from kortspel.interfaces.makers import Makers
from kortspel.stop_the_bus.game import GAME

__all__ = ["batch", "encoder", "env", "from_view"]

_makers = Makers(GAME)
env = _makers.env
batch = _makers.batch
encoder = _makers.encoder
from_view = _makers.from_view
