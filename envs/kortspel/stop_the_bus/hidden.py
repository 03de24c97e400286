"""The hands that a view of Stop the Bus does not show: dealt at random, or given by the caller."""

from collections.abc import Mapping
from typing import Any, Never

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kortspel.cards import ALL_CARDS, DECK_SIZE, NAMES, card_array, names_in, parse_cards
from kortspel.engine.chance import SHUFFLE, below, stream_for
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.encoders import EncoderLike
from kortspel.engine.intrinsics import count, lowest
from kortspel.engine.sets import (
    NONE,
    CardSet,
    has,
    in_both,
    minus,
    only,
    set_of,
    without,
    without_lowest,
)
from kortspel.engine.views import checked_view
from kortspel.errors import KortspelError, short_repr, whole_number
from kortspel.interfaces.api import GameApi, GameView, Rules
from kortspel.interfaces.batch import Batch
from kortspel.interfaces.config import Reward
from kortspel.stop_the_bus.state import HAND_SIZE, BusState
from kortspel.stop_the_bus.view import StopTheBusView

Hands = dict[int, NDArray[np.int64]]  # by seat, a set of cards for each table


@compiled
def resample(state: BusState) -> None:
    resample_from(state, ALL_CARDS)


@inlined
def resample_from(state: BusState, deck: CardSet) -> None:
    """Complete every other hand from the cards that the viewer cannot place."""
    view = state.seen
    own, unseen = NONE, deck
    for slot in range(HAND_SIZE):
        own |= only(view.hand[slot])
        unseen = without(unseen, view.table[slot])
    if has(view.playing, view.seat):
        unseen = minus(unseen, own)
    for seat in range(view.num_players):
        if has(view.playing, seat):
            unseen = minus(unseen, view.known[seat])

    shuffle = stream_for(state.seed, SHUFFLE, 0)
    tries = 0
    for seat in range(view.num_players):
        if has(view.playing, seat):
            held = own if seat == view.seat else view.known[seat]
            while count(held) < HAND_SIZE:
                drawn = in_both(unseen, only(below(DECK_SIZE, shuffle, tries)))
                held |= drawn
                unseen = minus(unseen, drawn)
                tries += 1
            for slot in range(HAND_SIZE):
                state.hands[seat][slot] = lowest(held)
                held = without_lowest(held)
    state.rounds = 1


def checked_hands(view: StopTheBusView, hands: object, deck: CardSet) -> Hands:
    """The caller's hands, if every row fits the view and the other seats' rows."""
    if not isinstance(hands, Mapping):
        raise KortspelError(f"hands must be a dict from seat to hands, not {short_repr(hands)}.")
    held = [_card_set(known) for known in view.known]
    held[view.seat] = _card_set(view.hand)
    placed = np.array([_card_set(view.table) | sum(held)], np.int64)
    checked: Hands = {}
    for key, rows in hands.items():
        seat = whole_number("A seat in hands", key, 0, view.num_players - 1)
        if not view.tokens[seat]:
            raise KortspelError(f"hands[{seat}]: that seat is out, and holds no cards.")
        cards = card_array(rows, f"hands[{seat}]", HAND_SIZE)
        if checked and len(cards) != len(placed):
            raise KortspelError(
                f"hands[{seat}] has {len(cards):,} rows, but the seat before has {len(placed):,}."
            )
        sets = checked[seat] = np.bitwise_or.reduce(1 << cards, axis=1)
        for row in np.flatnonzero(np.bitwise_count(sets) < HAND_SIZE)[:1]:
            repeated = NAMES[np.sort(cards[row])[1]]
            raise KortspelError(f"hands[{seat}][{row}] holds {repeated} more than once.")
        _refuse(seat, sets & ~deck, "holds {}, which this deck does not have")
        _refuse(seat, held[seat] & ~sets, "lacks {}, which that seat is known to hold")
        _refuse(seat, sets & ~held[seat] & placed, "holds {}, which lies elsewhere")
        placed = placed | sets
    return checked


class ApiWithHands(GameApi[Rules, GameView]):
    """The public functions of a game in which the caller may say what the hidden hands are."""

    def batch_from_view(
        self,
        view: GameView,
        num_tables: int | None = None,
        seed: int | None = None,
        *,
        hands: Mapping[int, ArrayLike] | None = None,
        threads: int = 1,
        encoder: EncoderLike[GameView] = "features",
        reward: Reward = "win",
        **options: Never,
    ) -> Batch[GameView]:
        """Many tables that fit a view, ready to step. The other options are as in `batch`.

        Args:
            view: Gives the position, its past and the rules.
            num_tables: By default one for each row of `hands`, or else 1,024.
            seed: Deals the hidden cards, evenly among those that fit, and draws all later chance.
            hands: For any seats, an array with a row of three cards for each table, as names or as
                numbers in card order. A row that does not fit the view is refused.
        """
        seen: Any = checked_view(view, self.game)
        checked = {} if hands is None else checked_hands(seen, hands, seen.rules.deck)
        for rows in map(len, checked.values()):
            if num_tables not in (None, rows):
                raise KortspelError(f"num_tables is {num_tables!r}, but hands has {rows:,} rows.")
            num_tables = rows
        given = {"encoder": encoder, "reward": reward, **options}
        config, tables = self._around(view, 1024 if num_tables is None else num_tables, given)
        # The given hands count as known while the others are dealt.
        known = tables.public("known")
        really_known = known[0].copy()
        for seat, cards in checked.items():
            known[:, seat] = cards
        tables.resample(seed)
        known[:] = really_known
        return Batch(config, tables, threads)


def _card_set(names: tuple[str, ...]) -> CardSet:
    return set_of(*parse_cards(names, "the view"))


def _refuse(seat: int, wrong: NDArray[np.int64], problem: str) -> None:
    for row in np.flatnonzero(wrong)[:1]:
        cards = " and ".join(names_in(int(wrong[row])))
        raise KortspelError(f"hands[{seat}][{row}] {problem.format(cards)}.")
