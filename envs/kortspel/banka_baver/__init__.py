"""Banka bäver: turn up cards, pay for court cards, and slap the pile when it matches.

Rule options: `reaction_ms=350`, `pounce=True`, `early_rate=0.05`, `early_penalty="turn"`,
`max_cards=10_000`.
"""

from kortspel.banka_baver.game import GAME
from kortspel.interfaces.makers import Makers

__all__ = ["batch", "encoder", "env", "from_view", "parallel_env"]

_makers = Makers(GAME)
env = _makers.env
parallel_env = _makers.parallel_env
batch = _makers.batch
encoder = _makers.encoder
from_view = _makers.from_view
