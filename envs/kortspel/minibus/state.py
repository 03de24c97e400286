"""The state of Minibus, and what a player knows of it. Each player's one token is at stake."""

from kortspel.engine.sets import CardSet
from kortspel.stop_the_bus.state import BusState, BusView
from kortspel.stop_the_bus.view import StopTheBusView

NUM_PLAYERS = 2
OPENING, REPLY, LAST_TURN = range(3)  # the values of `turns` at which a player decides


class MiniView(BusView):
    deck: CardSet  # the cards in the game, by the rule options


class MiniState(BusState):
    seen: MiniView


class MinibusView(StopTheBusView):
    """What one seat knows in Minibus. Its fields are those of Stop the Bus, with one token each."""

    __slots__ = ()
    _game_name = "minibus"

    @property
    def _record(self) -> MiniView:
        return MiniView(memoryview(self._core.record))
