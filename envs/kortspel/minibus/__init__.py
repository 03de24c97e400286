"""Minibus: Stop the Bus, cut down until it can be solved."""

from kortspel.minibus.api import batch, batch_from_view, encoder, env, from_view, rules_text
from kortspel.minibus.view import MinibusView

__all__ = ["MinibusView", "batch", "batch_from_view", "encoder", "env", "from_view", "rules_text"]
