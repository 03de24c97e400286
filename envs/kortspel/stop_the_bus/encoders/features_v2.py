"""How each of the six cards in reach relates to the cards that the seat has seen this round."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kortspel.cards import DECK_SIZE
from kortspel.engine.cards import NUM_RANKS, rank_of
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.events import card_of, kind_of, logged, oldest_logged, seat_of
from kortspel.engine.intrinsics import count
from kortspel.engine.layout import Encoding, Layout, Part, Row
from kortspel.engine.sets import NONE, CardSet, has, in_both, only, without
from kortspel.engine.state import left_of
from kortspel.stop_the_bus.encoders.likely_hands import last_swap
from kortspel.stop_the_bus.state import HAND_SIZE, SWAPS, BusView

NUM_CARDS = 2 * HAND_SIZE


def _relations() -> NDArray[np.int64]:
    """For each card and relation, the set of the cards that it has that relation to."""
    cards = np.arange(DECK_SIZE)
    itself = cards[:, None] == cards
    apart = abs(cards[:, None] // 4 - cards // 4)
    suited = (cards[:, None] % 4 == cards % 4) & ~itself
    related = itself, (apart == 0) & ~itself, apart == 1, apart == 2, suited, suited & (apart <= 2)
    return np.asarray(np.stack(related, axis=1) @ (1 << cards))


_RELATED = _relations()
_NUM_RELATIONS = _RELATED.shape[1]
_OVER_THREE = np.minimum(np.arange(NUM_RANKS, dtype=np.float32) / 3, 1)

CARD = Layout(
    Part("rank", 1, "its rank, from 0 for a two to 1 for an ace"),
    Part(
        "hand",
        _NUM_RELATIONS,
        "how many of the seat's cards, up to 3 and over 3, are this card, have its rank, lie one "
        "rank away, lie two away, have its suit, and have its suit within two ranks",
    ),
    Part("table", _NUM_RELATIONS, "the same for the open cards"),
    Part("shown", _NUM_RELATIONS, "for the seat's cards that the others know"),
    Part("given", _NUM_RELATIONS, "for the cards that the seat has given away"),
    Part("next_holds", _NUM_RELATIONS, "for the next player's known cards"),
    Part("next_gave_last", _NUM_RELATIONS, "for the card that the next player gave last"),
    Part("next_gave_before", _NUM_RELATIONS, "for those that they gave before it"),
    Part("next_refused", _NUM_RELATIONS, "for the cards that they left at their last swap"),
    Part("others_hold", _NUM_RELATIONS, "for the known cards of all other players"),
)
RELATIONS = Part(
    "relations", NUM_CARDS * CARD.size, f"the seat's cards and the open ones, {CARD.size} each"
)
_OF, _SIZE = CARD.at, CARD.size


def with_relations(features: Encoding[BusView]) -> Encoding[BusView]:
    """The relations, and then those features."""
    write_features, start = features.write, RELATIONS.size

    @compiled
    def write(view: BusView, row: Row) -> None:
        _write_relations(view, row)
        write_features(view, row[start:])

    return replace(features, layout=Layout(RELATIONS, *features.layout.parts), write=write)


@compiled
def _write_relations(view: BusView, row: Row) -> None:
    opponents = without(view.playing, view.seat)
    if not has(view.playing, view.seat) or not opponents:
        return
    next_player, others_hold = left_of(view.seat, opponents), NONE
    for seat in range(view.num_players):
        others_hold |= view.known[seat] if has(without(opponents, next_player), seat) else NONE
    swap, next_gave = last_swap(view, next_player), _given_by(view, next_player)
    gave_last = only(swap.given) if swap.passed_over else NONE

    _relate(view, only(view.hand[0]) | only(view.hand[1]) | only(view.hand[2]), row, _OF.hand)
    _relate(view, only(view.table[0]) | only(view.table[1]) | only(view.table[2]), row, _OF.table)
    _relate(view, view.known[view.seat], row, _OF.shown)
    _relate(view, _given_by(view, view.seat), row, _OF.given)
    _relate(view, view.known[next_player], row, _OF.next_holds)
    _relate(view, gave_last, row, _OF.next_gave_last)
    _relate(view, next_gave & ~gave_last, row, _OF.next_gave_before)
    _relate(view, swap.passed_over, row, _OF.next_refused)
    _relate(view, others_hold, row, _OF.others_hold)
    for place in range(NUM_CARDS):
        row[place * _SIZE + _OF.rank] = rank_of(_card_at(view, place)) / 12


@inlined
def _card_at(view: BusView, place: int) -> int:
    return view.hand[place] if place < HAND_SIZE else view.table[place - HAND_SIZE]


@compiled
def _given_by(view: BusView, seat: int) -> CardSet:
    given = NONE
    for index in range(max(view.round_start, oldest_logged(view)), view.num_events):
        event = logged(view, index)
        if kind_of(event) == SWAPS and seat_of(event) == seat:
            given |= only(card_of(event, 0))
    return given


@compiled
def _relate(view: BusView, group: CardSet, row: Row, at: int) -> None:
    for place in range(NUM_CARDS if group else 0):
        card = _card_at(view, place)
        for relation in range(_NUM_RELATIONS):
            related = count(in_both(group, _RELATED[card, relation]))
            row[place * _SIZE + at + relation] = _OVER_THREE[related]
