"""Minibus: Stop the Bus, cut down until it can be solved."""

from kortspel.minibus.game import GAME
from kortspel.minibus.options import MinibusRules
from kortspel.minibus.state import MinibusView
from kortspel.stop_the_bus.hidden import ApiWithHands

__all__ = ["MinibusView", "batch", "batch_from_view", "encoder", "env", "from_view", "rules_text"]

_api = ApiWithHands(GAME, MinibusRules)
env = _api.publish(_api.env)
batch = _api.publish(_api.batch)
encoder = _api.publish(_api.encoder)
from_view = _api.publish(_api.from_view)
batch_from_view = _api.publish(_api.batch_from_view)
rules_text = _api.publish(_api.rules_text)
