"""A window of Banka bäver as each seat meets it, and what the seats were then seen to choose."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kortspel.banka_baver.events import (
    LAYS,
    POUNCES_EARLY,
    POUNCES_ON_TIME,
    SLAPS,
    SLAPS_WRONGLY,
    TAKES,
)
from kortspel.banka_baver.rules import POUNCE, SLAP, WAIT, open_window
from kortspel.banka_baver.state import BankaState, BankaView
from kortspel.engine.cards import rank_of
from kortspel.engine.chance import draw
from kortspel.engine.compiling import compiled, kernel
from kortspel.engine.events import (
    card_of,
    kind_of,
    logged,
    oldest_logged,
    seat_of,
    since_last_decision,
)
from kortspel.engine.sets import has, minus, without
from kortspel.engine.state import MAX_PLAYERS, left_of
from kortspel.engine.structs import Array
from kortspel.engine.tables import Rows
from kortspel.engine.views import ViewBatch
from kortspel_agents.search.determinizations import Determinizations, Seeds

WAITED_OR_POUNCED = 3  # a pounce never shows if the pile is taken first
_EMPTY = -1


class WindowDeterminizations(Determinizations):
    def deal(self, seeds: Seeds) -> None:
        """Those who chose before the viewer did so in secret, so they choose again."""
        super().deal(seeds)
        _kernels().reopen(self.states)

    def distinct(self, rows: Rows) -> tuple[Rows, Rows]:
        """Once most cards have been shown, most playouts are the same few over again."""
        table = np.full((2 << len(rows).bit_length(), 2), _EMPTY)
        firsts, look_of = np.empty((2, len(rows)), np.intp)
        games = self.states, self.real.records, self.sources
        return firsts[: _kernels().group(*games, rows, table, firsts, look_of)], look_of


def as_asked(views: ViewBatch, seats: Rows) -> ViewBatch:
    """Changes the views to what these seats see when their turn comes in the same window."""
    _kernels().ask(views.records, seats)
    return views


def choices_seen(views: ViewBatch) -> NDArray[np.int64]:
    """By view and seat, in the viewer's last window."""
    choices = np.full((len(views), MAX_PLAYERS), WAIT)
    _kernels().read_choices(views.records, choices)
    return choices


@compiled
def _reopen(view: BankaView) -> None:
    chosen = minus(minus(view.playing, view.barred), view.yet_to_choose)
    for seat in range(view.num_players):
        if has(chosen, seat):
            # No event falls inside a window, so all who were asked in the last one agree.
            view.last_decision[seat] = view.last_decision[view.seat]
            view.moves -= 1
    open_window(view)


@compiled
def _digest(view: BankaView, first_event: int, source: int) -> int:
    """Of all that has happened since, but for suits and slaps' times, which change nothing."""
    digest = draw(source, view.to_act + 1)
    for index in range(first_event, view.num_events):
        event = logged(view, index)
        rank = rank_of(card_of(event, 0)) if kind_of(event) == LAYS else 0
        digest = draw(digest, kind_of(event) | seat_of(event) << 4 | rank << 8)
    return digest


class _Kernels(NamedTuple):
    reopen: Callable[..., None]
    group: Callable[..., int]
    ask: Callable[..., None]
    read_choices: Callable[..., None]


@cache
def _kernels() -> _Kernels:
    def reopen_windows(states: Array[BankaState]) -> None:
        for row in range(len(states)):
            _reopen(states[row].seen)

    def group_games(
        states: Array[BankaState],
        real: Array[BankaView],
        sources: Array[int],
        rows: Array[int],
        table: NDArray[np.int64],
        firsts: Array[int],
        look_of: Array[int],
    ) -> int:
        """`table` is a hash table from digest to look. Returns the number of looks."""
        looks, mask = 0, len(table) - 1
        for i in range(len(rows)):
            source = sources[rows[i]]
            digest = _digest(states[rows[i]].seen, real[source].num_events, source)
            place = digest & mask
            while table[place, 0] != digest and table[place, 0] != _EMPTY:
                place = (place + 1) & mask
            if table[place, 0] == _EMPTY:
                table[place, 0], table[place, 1] = digest, looks
                firsts[looks] = i
                looks += 1
            look_of[i] = table[place, 1]
        return looks

    def ask_seats(views: Array[BankaView], seats: Array[int]) -> None:
        for i in range(len(views)):
            view, seat = views[i], seats[i]
            _reopen(view)
            while view.to_act != seat and has(view.yet_to_choose, seat):
                view.last_decision[view.to_act] = view.num_events
                view.moves += 1
                view.yet_to_choose = without(view.yet_to_choose, view.to_act)
                view.to_act = left_of(view.to_act, view.yet_to_choose)
            view.seat = view.to_act = seat  # a barred one too: a network knows only its own turns

    def read_choices(views: Array[BankaView], choices: NDArray[np.int64]) -> None:
        for i in range(len(views)):
            view, cards = views[i], 0
            first = since_last_decision(view)
            for index in range(first, view.num_events if first >= oldest_logged(view) else first):
                event = logged(view, index)
                kind, seat = kind_of(event), seat_of(event)
                cards += kind == LAYS
                if kind in (SLAPS, SLAPS_WRONGLY) and cards == 0:
                    choices[i, seat] = SLAP
                elif kind in (POUNCES_ON_TIME, POUNCES_EARLY) and cards == 1:
                    choices[i, seat] = POUNCE
                elif kind == TAKES and cards == 0:
                    for other in range(view.num_players):
                        if choices[i, other] == WAIT:
                            choices[i, other] = WAITED_OR_POUNCED

    return _Kernels(
        kernel(reopen_windows), kernel(group_games), kernel(ask_seats), kernel(read_choices)
    )
