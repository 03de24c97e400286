"""Stop the Bus: swap cards with the table, and do not be left with the worst hand."""

from kortspel.stop_the_bus.game import GAME
from kortspel.stop_the_bus.hidden import ApiWithHands
from kortspel.stop_the_bus.options import StopTheBusRules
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

_api = ApiWithHands(GAME, StopTheBusRules)
env = _api.publish(_api.env)
batch = _api.publish(_api.batch)
encoder = _api.publish(_api.encoder)
from_view = _api.publish(_api.from_view)
batch_from_view = _api.publish(_api.batch_from_view)
rules_text = _api.publish(_api.rules_text)
