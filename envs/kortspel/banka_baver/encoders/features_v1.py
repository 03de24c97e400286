"""The `features-v1` encoder of Banka bäver, which adds what fouls would bring.

It treats the pile as a duel of two seats, each of which may foul once.
The duel is solved backwards over how many cards each has used, by the known cards alone.
The viewer's count runs in a loop, and its opponent's in lanes. Values are the worth that the viewer
wins or loses. A match, an unknown card and the end of the look ahead all count as an even race.
"""

from typing import NamedTuple

import numpy as np

from kortspel.banka_baver.encoders import features
from kortspel.banka_baver.encoders.features import (
    WORTH,
    opponent_among,
    scaled,
    worth,
    write_features,
)
from kortspel.banka_baver.rules import DEBT, owner
from kortspel.banka_baver.state import (
    LAYS,
    PENALTIES,
    PILE,
    POUNCES_ON_TIME,
    SLAPS_WRONGLY,
    BankaView,
    back_card,
    front_card,
)
from kortspel.cards import UNKNOWN
from kortspel.engine.cards import rank_of
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.events import kind_of, logged, seat_of
from kortspel.engine.intrinsics import count, scratch
from kortspel.engine.lanes import (
    BoolLanes,
    IntLanes,
    larger,
    places,
    read_lanes,
    smaller,
    where,
    write_lanes,
)
from kortspel.engine.layout import Encoding, Layout, Part, Row, squashed
from kortspel.engine.sets import has, without
from kortspel.engine.state import NOBODY, left_of

NO_RANK = -1
_AHEAD = 16  # cards of each stack
_UNIT = 64  # of a value: the worth of a plain card
_RACE, _NO_CARD = -1, -2  # in place of a debt
_NEXT, _LAST = places([*range(1, _AHEAD), _AHEAD - 1]), places([0, *range(_AHEAD - 1)])
_RANKS, _DUEL_DEBTS, _STAKES, _STACK_SIZE = range(0, 4 * (_AHEAD + 1), _AHEAD + 1)


class Pile(NamedTuple):
    worth: int
    top: int  # a rank
    bottom: int
    owed: int
    layer: int  # of the next card
    refilled: int  # a seat whose stack is about to grow, or NOBODY


class _ByOwed(NamedTuple):
    """Values as a seat lays a card, by the cards that it owes."""

    none: IntLanes
    one: IntLanes
    two: IntLanes
    three: IntLanes
    four: IntLanes


class _Opponent(NamedTuple):
    """The opponent's side of the duel, with a lane for each number of cards used."""

    rank: IntLanes  # of its next card
    debt: IntLanes  # likewise
    won: IntLanes  # what the viewer gains by taking the pile before that card
    won_after: IntLanes
    fouls: BoolLanes  # whether it ever does


class _Lays(NamedTuple):
    """A seat lays its next card, at one count of the viewer's."""

    rank: IntLanes
    values: _ByOwed  # unless it matches the top card
    race: IntLanes


@inlined
def _read_stack(view: BankaView, seat: int, pile: Pile, stack: IntLanes) -> None:
    slot, stake = view.front[seat], 0
    for place in range(_AHEAD + 1):
        stack[_RANKS + place], stack[_STAKES + place] = NO_RANK - 1, stake
        stack[_DUEL_DEBTS + place] = _RACE if seat == pile.refilled else _NO_CARD
        if place < view.size[seat]:
            card = view.face[slot]
            rank = rank_of(card)
            is_race = (rank == pile.bottom) | (card == UNKNOWN) | (place >= _AHEAD - 1)
            stack[_RANKS + place], stack[_DUEL_DEBTS + place] = (
                rank,
                _RACE if is_race else DEBT[rank],
            )
            slot, stake = view.behind[slot], stake + _UNIT * WORTH[rank]


@inlined
def _value(lays: _Lays, top: IntLanes, owed: IntLanes) -> IntLanes:
    values = lays.values
    many = where(owed == 2, values.two, where(owed == 3, values.three, values.four))
    unmatched = where(owed < 1, values.none, where(owed == 1, values.one, many))
    return where(lays.rank == top, lays.race, unmatched)


@inlined
def _window(
    now: _Lays, fouled: _Lays, top: IntLanes, owed: IntLanes, opponent: _Opponent
) -> IntLanes:
    """The value before both choose. A foul of the viewer's leads to `fouled`, and one of the
    opponent's to the next lane. They choose at once, so it is halfway between choosing first and
    last. A little of a race is mixed in, since a long plan may go wrong."""
    neither, viewer = _value(now, top, owed), _value(fouled, top, owed)
    other = where(opponent.fouls, _value(now, top[_LAST], owed[_LAST])[_NEXT], neither)
    both = where(opponent.fouls, _value(fouled, top[_LAST], owed[_LAST])[_NEXT], viewer)
    first = larger(smaller(neither, other), smaller(viewer, both))
    last = smaller(larger(neither, viewer), larger(other, both))
    value: IntLanes = (first + last) * 15 + now.race * 2 >> 5
    return value


@inlined
def _viewer_lays(
    stack: IntLanes,
    used: int,
    own: tuple[_Lays, _Lays],
    theirs: tuple[_Lays, _Lays],
    opponent: _Opponent,
) -> _Lays:
    """The value when the viewer lays, given what follows at its next two counts."""
    zero, debt = opponent.won * 0, int(stack[_DUEL_DEBTS + used])
    rank, lost = zero + stack[_RANKS + used], zero - stack[_STAKES + used + 1]
    race = opponent.won + lost >> 1
    if debt < 0:
        passed = race if debt == _RACE else lost
    else:
        passed = _window(theirs[0], theirs[1], rank, zero + debt, opponent)
    if debt:
        return _Lays(rank, _ByOwed(passed, passed, passed, passed, passed), race)
    two = _window(own[0], own[1], rank, zero + 1, opponent)
    three = _window(own[0], own[1], rank, zero + 2, opponent)
    four = _window(own[0], own[1], rank, zero + 3, opponent)
    return _Lays(rank, _ByOwed(passed, lost, two, three, four), race)


@inlined
def _opponent_lays(
    stake: int, own: tuple[_Lays, _Lays], fouled: _Lays, opponent: _Opponent
) -> _Lays:
    """The value when the opponent lays, given both sides' values at the later counts."""
    rank, top, zero = opponent.rank, opponent.rank[_LAST], opponent.won * 0
    race, is_plain = opponent.won_after - stake >> 1, opponent.debt == 0
    passed = _window(own[0], own[1], top, opponent.debt[_LAST], opponent)[_NEXT]
    passed = where(
        opponent.debt == _NO_CARD, opponent.won, where(opponent.debt == _RACE, race, passed)
    )
    one = where(is_plain, opponent.won_after, passed)
    so_far = _Lays(rank, _ByOwed(passed, one, one, one, one), race)
    two = where(is_plain, _window(so_far, fouled, top, zero + 1, opponent)[_NEXT], passed)
    so_far = _Lays(rank, _ByOwed(passed, one, two, two, two), race)
    three = where(is_plain, _window(so_far, fouled, top, zero + 2, opponent)[_NEXT], passed)
    so_far = _Lays(rank, _ByOwed(passed, one, two, three, three), race)
    four = where(is_plain, _window(so_far, fouled, top, zero + 3, opponent)[_NEXT], passed)
    return _Lays(rank, _ByOwed(passed, one, two, three, four), race)


@compiled
def solve(
    view: BankaView, seat: int, pile: Pile, may_foul: bool
) -> tuple[float, float, float, float]:
    """Against `seat`: the values if neither fouls now, the viewer, the opponent, or both."""
    mine, its = scratch(_STACK_SIZE, np.int16), scratch(_STACK_SIZE, np.int16)
    _read_stack(view, view.seat, pile, mine)
    _read_stack(view, seat, pile, its)
    ranks, pot = read_lanes(its, _RANKS, _AHEAD), _UNIT * pile.worth
    won, won_after = read_lanes(its, _STAKES, _AHEAD), read_lanes(its, _STAKES + 1, _AHEAD)
    zero = ranks * 0
    debts = read_lanes(its, _DUEL_DEBTS, _AHEAD)
    opponent = _Opponent(ranks, debts, won + pot, won_after + pot, zero + int(may_foul) == 1)

    last = min(view.size[view.seat], _AHEAD - 1)
    lost = zero - mine[_STAKES + last + 1]
    past_the_end = _Lays(zero + NO_RANK - 1, _ByOwed(lost, lost, lost, lost, lost), lost)
    own = theirs = past_the_end, past_the_end
    for used in range(last, -1, -1):
        own = _viewer_lays(mine, used, own, theirs, opponent), own[0]
        theirs = _opponent_lays(int(mine[_STAKES + used]), own, theirs[0], opponent), theirs[0]

    now, fouled = own if pile.layer == view.seat else theirs
    write_lanes(mine, 0, _value(now, zero + pile.top, zero + pile.owed))
    write_lanes(its, 0, _value(fouled, zero + pile.top, zero + pile.owed))
    return mine[0] / _UNIT, its[0] / _UNIT, mine[1] / _UNIT, its[1] / _UNIT


_COURTS, _DEBTS, _EVENTS_RECALLED = 4, 5, 128
_KINDS = 16  # room for each kind of event
_TALLIES = 3 * _KINDS

LAYOUT = Layout(
    *features.LAYOUT.parts,
    Part(
        "duel",
        4,
        "the worth that the seat wins in the *duel* if both wait now; what a foul adds; what the "
        "opponent's foul adds; what the seat's then adds. Blank on a match",
    ),
    Part("fair_duel", 2, "the first two of those, against an opponent that never fouls"),
    Part(
        "courts",
        3 * _COURTS,
        "1 / √(the place) of the first known jack, queen, king and ace in the stack of the seat, "
        "its opponent, and the player to its left",
    ),
    Part(
        "habits",
        5,
        f"in the last {_EVENTS_RECALLED} events: the opponent's wrong slaps and pounces, as "
        "n / (n + 2); those of all opponents, for each card and opponent; and cards laid, over 128",
    ),
)
_AT = LAYOUT.at
_NEARNESS = (np.arange(1, 53) ** -0.5).astype(np.float32)


@compiled
def _write(view: BankaView, row: Row) -> None:
    write_features(view, row)
    opponents = without(view.playing, view.seat)
    if not opponents or not has(view.playing, view.seat) or not view.size[PILE]:
        return
    opponent = opponent_among(view, opponents)
    _write_courts(view, view.seat, row, _AT.courts)
    _write_courts(view, opponent, row, _AT.courts + _COURTS)
    _write_courts(view, left_of(view.seat, opponents), row, _AT.courts + 2 * _COURTS)
    _write_habits(view, opponent, count(opponents), row)
    if not view.match:
        pile = _pile_to_play_for(view)
        _write_duels(view, opponent if pile.layer == view.seat else pile.layer, pile, row)


@inlined
def _pile_to_play_for(view: BankaView) -> Pile:
    """The next one, if this one is about to be handed over."""
    if view.next_to_lay == NOBODY:
        taker = owner(view.layer, view.claimant)
        return Pile(0, NO_RANK, NO_RANK, 0, taker, taker)
    top, bottom = rank_of(back_card(view, PILE)), rank_of(front_card(view, PILE))
    pot = worth(view, PILE) + worth(view, PENALTIES)
    return Pile(pot, top, bottom, view.owed + 0, view.next_to_lay + 0, NOBODY)


@inlined
def _write_duels(view: BankaView, opponent: int, pile: Pile, row: Row) -> None:
    neither, viewer, other, both = solve(view, opponent, pile, True)
    row[_AT.duel], row[_AT.duel + 1] = scaled(neither), _change(neither, viewer)
    row[_AT.duel + 2], row[_AT.duel + 3] = _change(neither, other), _change(other, both)
    neither, viewer, _, _ = solve(view, opponent, pile, False)
    row[_AT.fair_duel], row[_AT.fair_duel + 1] = scaled(neither), _change(neither, viewer)


@inlined
def _change(before: float, after: float) -> np.float32:
    return scaled(3 * (after - before))


@inlined
def _write_courts(view: BankaView, seat: int, row: Row, at: int) -> None:
    nearness, slot = scratch(_DEBTS, np.float32), view.front[seat]
    for debt in range(_DEBTS):
        nearness[debt] = 0.0
    for place in range(view.size[seat]):
        debt = DEBT[rank_of(view.face[slot])]
        nearness[debt], slot = max(nearness[debt], _NEARNESS[place]), view.behind[slot]
    for court in range(_COURTS):
        row[at + court] = nearness[1 + court]


@inlined
def _write_habits(view: BankaView, opponent: int, opponents: int, row: Row) -> None:
    tallies = scratch(_TALLIES, np.int64)  # by kind: the seat's, the others', its opponent's
    for tally in range(_TALLIES):
        tallies[tally] = 0
    for index in range(max(view.num_events - _EVENTS_RECALLED, 0), view.num_events):
        event = logged(view, index)
        whose = int(seat_of(event) != view.seat) + int(seat_of(event) == opponent)
        tallies[whose * _KINDS + kind_of(event)] += 1
    laid = tallies[LAYS] + tallies[_KINDS + LAYS] + tallies[2 * _KINDS + LAYS]
    for offset, kind in enumerate((SLAPS_WRONGLY, POUNCES_ON_TIME)):
        others, its = tallies[_KINDS + kind], tallies[2 * _KINDS + kind]
        row[_AT.habits + offset] = squashed(its, 2.0)
        row[_AT.habits + 2 + offset] = min((others + its) / (max(laid, 1) * opponents), 1.0)
    row[_AT.habits + 4] = laid / _EVENTS_RECALLED


FEATURES_V1 = Encoding(LAYOUT, _write, -1.0)
