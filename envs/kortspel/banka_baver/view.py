"""What a player of Banka bäver knows."""

from kortspel.banka_baver.state import KINDS, PENALTIES, PILE, BankaView, slots_in
from kortspel.cards import NAMES
from kortspel.engine.sets import members_of
from kortspel.engine.view import View, seat_or_none

_FACES = (*NAMES, None)


class BankaBaverView(View):
    """What one seat knows in Banka bäver, which is the same for all."""

    __slots__ = ()
    _game_name = "banka_baver"
    _event_kinds = KINDS

    @property
    def pile(self) -> tuple[str, ...]:
        """The pile's cards, bottom first."""
        return tuple(card for card in self._heap(PILE) if card)

    @property
    def stacks(self) -> tuple[tuple[str | None, ...], ...]:
        """Each seat's stack, top first. None stands for a card that has never been shown."""
        return tuple(self._heap(seat) for seat in range(self.num_players))

    @property
    def penalty_cards(self) -> tuple[str | None, ...]:
        """The penalty cards in the order paid. None stands for a card never shown."""
        return self._heap(PENALTIES)

    @property
    def layer(self) -> int:
        """Who laid the top card."""
        return self._record.layer

    @property
    def claimant(self) -> int | None:
        """Who laid the last jack, queen, king or ace on this pile, if anyone."""
        return seat_or_none(self._record.claimant)

    @property
    def owed(self) -> int:
        """The cards still owed to the claimant."""
        return self._record.owed

    @property
    def next_to_lay(self) -> int | None:
        """Who lays the next card if all wait, or None if the pile is about to be taken."""
        return seat_or_none(self._record.next_to_lay)

    @property
    def out(self) -> tuple[bool, ...]:
        """For each seat, whether it is out of the game."""
        return tuple(not playing for playing in self._each_seat(self._record.playing))

    @property
    def barred(self) -> tuple[bool, ...]:
        """For each seat, whether it is barred from choosing until the pile is taken."""
        return self._each_seat(self._record.barred)

    @property
    def lost_turn(self) -> tuple[bool, ...]:
        """For each seat, whether it will be passed over once."""
        return self._each_seat(self._record.lost_turn)

    @property
    def cards_laid(self) -> int:
        """How many cards have been laid in the whole game."""
        return self._record.cards_laid

    @property
    def piles_taken(self) -> int:
        """How many piles have been taken in the whole game."""
        return self._record.piles_taken

    @property
    def _record(self) -> BankaView:
        return BankaView(memoryview(self._core.record))

    def _heap(self, heap: int) -> tuple[str | None, ...]:
        record = self._record
        faces = record.face
        return tuple(_FACES[faces[slot]] for slot in slots_in(record, heap))


def yet_to_choose(view: BankaView) -> list[int]:
    seats, layer = members_of(view.yet_to_choose), view.layer
    return sorted(seats, key=lambda seat: seat < layer)
