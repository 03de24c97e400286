"""Stop the Bus: swap cards with the table, and do not be left with the worst hand."""

from kortspel.stop_the_bus.api import batch, batch_from_view, encoder, env, from_view, rules_text
from kortspel.stop_the_bus.view import StopTheBusView

__all__ = [
    "StopTheBusView",
    "batch",
    "batch_from_view",
    "encoder",
    "env",
    "from_view",
    "rules_text",
]
