"""Banka bäver: turn up cards, pay for court cards, and slap the pile when it matches."""

from kortspel.banka_baver.api import (
    batch,
    batch_from_view,
    encoder,
    env,
    from_view,
    parallel_env,
    rules_text,
)
from kortspel.banka_baver.view import BankaBaverView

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
