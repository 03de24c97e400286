"""A third game, to prove that a folder and a registry line are all that one needs."""

from high_card.game import GAME
from kortspel.interfaces.api import GameApi

_api = GameApi(GAME, GAME.rules)
env, batch = _api.env, _api.batch
