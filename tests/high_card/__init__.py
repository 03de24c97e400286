"""A third game, to prove that a folder and a registry line are all that one needs."""

from high_card.game import GAME
from kortspel.interfaces.makers import Makers

env = Makers(GAME).env
batch = Makers(GAME).batch
