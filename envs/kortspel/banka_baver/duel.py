"""The pile as a duel of two seats, each of which may foul once a window to bring up its next card.

It is solved backwards over how many cards each has used, by the known cards alone. The viewer's
count runs in a loop, and its opponent's in lanes. Values are the worth that the viewer wins or
loses. A match, an unknown card and the end of the look ahead all count as an even race.
"""

from typing import NamedTuple

import numpy as np

from kortspel.banka_baver.forecast import WORTH
from kortspel.banka_baver.rules import DEBT
from kortspel.banka_baver.state import BankaView
from kortspel.cards import UNKNOWN
from kortspel.engine.cards import rank_of
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.intrinsics import scratch
from kortspel.engine.lane_memory import read_lanes, write_lanes
from kortspel.engine.lanes import BoolLanes, IntLanes, larger, places, smaller, where

NO_RANK = -1
_AHEAD = 16  # cards of each stack
_UNIT = 64  # of a value: the worth of a plain card
_RACE, _NO_CARD = -1, -2  # in place of a debt
_NEXT, _LAST = places([*range(1, _AHEAD), _AHEAD - 1]), places([0, *range(_AHEAD - 1)])
_RANKS, _DEBTS, _STAKES, _STACK_SIZE = range(0, 4 * (_AHEAD + 1), _AHEAD + 1)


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
    """By the cards that it has used."""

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
        stack[_DEBTS + place] = _RACE if seat == pile.refilled else _NO_CARD
        if place < view.size[seat]:
            card = view.face[slot]
            rank = rank_of(card)
            is_race = (rank == pile.bottom) | (card == UNKNOWN) | (place >= _AHEAD - 1)
            stack[_RANKS + place], stack[_DEBTS + place] = rank, _RACE if is_race else DEBT[rank]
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
    """Given what follows at the next two counts."""
    zero, debt = opponent.won * 0, int(stack[_DEBTS + used])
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
    """Given how the viewer would lay at this count and the next, and the opponent at the next."""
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
    debts = read_lanes(its, _DEBTS, _AHEAD)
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
