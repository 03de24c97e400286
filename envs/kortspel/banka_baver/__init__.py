"""Banka bäver: turn up cards, pay for court cards, and slap the pile when it matches."""

from kortspel.banka_baver.game import GAME
from kortspel.banka_baver.options import BankaBaverRules
from kortspel.banka_baver.view import BankaBaverView
from kortspel.interfaces.api import GameApi

__all__ = [
    "BankaBaverView",
    "batch",
    "batch_from_view",
    "encoder",
    "env",
    "from_view",
    "parallel_env",
    "rules_text",
]

_api = GameApi(GAME, BankaBaverRules)
env = _api.publish(_api.env)
parallel_env = _api.publish(_api.parallel_env)
batch = _api.publish(_api.batch)
encoder = _api.publish(_api.encoder)
from_view = _api.publish(_api.from_view)
batch_from_view = _api.publish(_api.batch_from_view)
rules_text = _api.publish(_api.rules_text)
