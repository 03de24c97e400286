"""`features`, and what fouls would bring, where the court cards lie, and how the others play."""

import numpy as np

from kortspel.banka_baver import features
from kortspel.banka_baver.duel import NO_RANK, Pile, solve
from kortspel.banka_baver.events import LAYS, POUNCES_ON_TIME, SLAPS_WRONGLY
from kortspel.banka_baver.features import opponent_among, write_features
from kortspel.banka_baver.forecast import scaled, worth
from kortspel.banka_baver.heaps import back_card, front_card
from kortspel.banka_baver.rules import DEBT, owner
from kortspel.banka_baver.state import PENALTIES, PILE, BankaView
from kortspel.engine.cards import rank_of
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.events import kind_of, logged, seat_of
from kortspel.engine.intrinsics import count, scratch
from kortspel.engine.layout import Encoding, Layout, Part, Row, squashed
from kortspel.engine.sets import has, without
from kortspel.engine.state import NOBODY, left_of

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
