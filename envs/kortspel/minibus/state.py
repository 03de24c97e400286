"""What there is to know at a table of Minibus. Each player has one token, and it is at stake."""

from kortspel.engine.sets import CardSet
from kortspel.stop_the_bus.state import BusState, BusView

NUM_PLAYERS = 2
OPENING, REPLY, LAST_TURN = range(3)  # the values of `turns` at which a player decides


class MiniView(BusView):
    deck: CardSet  # the cards in the game, by the rule options


class MiniState(BusState):
    seen: MiniView
