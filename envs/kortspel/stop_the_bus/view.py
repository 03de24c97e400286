"""What a player of Stop the Bus knows."""

from kortspel.cards import NAMES, names_in
from kortspel.engine.events import Event, read_events
from kortspel.engine.sets import has
from kortspel.engine.view import View, seat_or_none
from kortspel.stop_the_bus.state import KINDS, BusView


class StopTheBusView(View):
    """What one seat knows in Stop the Bus."""

    __slots__ = ()
    _game_name = "stop_the_bus"
    _event_kinds = KINDS

    @property
    def hand(self) -> tuple[str, ...]:
        """The seat's own cards, in card order; empty if it is out."""
        view = self._record
        return tuple(NAMES[card] for card in view.hand) if has(view.playing, view.seat) else ()

    @property
    def table(self) -> tuple[str, ...]:
        """The three open cards, in card order."""
        return tuple(NAMES[card] for card in self._record.table)

    @property
    def known(self) -> tuple[tuple[str, ...], ...]:
        """For each seat, the cards that it took from the table and still holds."""
        view = self._record
        seats = zip(view.known, self._each_seat(view.playing), strict=False)
        return tuple(names_in(cards) if still_in else () for cards, still_in in seats)

    @property
    def tokens(self) -> tuple[int, ...]:
        """Each seat's tokens. A seat that is out has 0."""
        return tuple(self._record.tokens)[: self.num_players]

    @property
    def dealer(self) -> int:
        """Who dealt this round."""
        return self._record.dealer

    @property
    def stopper(self) -> int | None:
        """Who stopped the bus this round, if anyone."""
        return seat_or_none(self._record.stopper)

    @property
    def turns(self) -> int:
        """How many turns have been taken in this round, by all players together."""
        return self._record.turns

    @property
    def history(self) -> tuple[Event, ...]:
        """This round's events so far, from its deal."""
        view = self._record
        return read_events(view, view.round_start, KINDS)

    @property
    def _record(self) -> BusView:
        return BusView(memoryview(self._core.record))
