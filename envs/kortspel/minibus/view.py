"""What a player of Minibus knows."""

from kortspel.minibus.state import MiniView
from kortspel.stop_the_bus.view import StopTheBusView


class MinibusView(StopTheBusView):
    """What one seat knows in Minibus. Its fields are those of Stop the Bus, with one token each."""

    __slots__ = ()
    _game_name = "minibus"

    @property
    def _record(self) -> MiniView:
        return MiniView(memoryview(self._core.record))
