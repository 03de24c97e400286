"""What a player of Stop the Bus knows."""

from kortspel.cards import NAMES, names_in
from kortspel.engine.view import View, seat_or_none


class StopTheBusView(View):
    __slots__ = ()

    @property
    def hand(self) -> tuple[str, ...]:
        """The seat's own cards, in card order; empty if it is out."""
        record = self._record
        still_in = record["playing"] >> int(record["seat"]) & 1
        return tuple(NAMES[card] for card in record["hand"].tolist()) if still_in else ()

    @property
    def table(self) -> tuple[str, ...]:
        """The three open cards, in card order."""
        return tuple(NAMES[card] for card in self._record["table"].tolist())

    @property
    def known(self) -> tuple[tuple[str, ...], ...]:
        """Per seat, the cards that it took from the table and still holds."""
        seats = zip(self._record["known"].tolist(), self._each_seat("playing"), strict=False)
        return tuple(names_in(cards) if still_in else () for cards, still_in in seats)

    @property
    def tokens(self) -> tuple[int, ...]:
        """Per seat; 0 for one that is out."""
        return tuple(self._record["tokens"][: self.num_players].tolist())

    @property
    def dealer(self) -> int:
        """Who dealt this round."""
        return int(self._record["dealer"])

    @property
    def stopper(self) -> int | None:
        """Who stopped the bus this round, if anyone."""
        return seat_or_none(self._record["stopper"])

    @property
    def turns(self) -> int:
        """All players' turns this round."""
        return int(self._record["turns"])
