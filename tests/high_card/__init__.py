"""A third game, to prove that a folder and a registry line are all that one needs."""

from high_card.game import GAME
from kortspel.interfaces import makers


def env(num_players=4, **options):
    return makers.env(GAME, locals())


def batch(num_tables=1024, *, threads=1, **options):
    return makers.batch(GAME, locals())
