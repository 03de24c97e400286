"""A window of Banka bäver as each seat meets it, and what the seats were then seen to choose."""

from collections.abc import Callable
from functools import cache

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
from kortspel.engine.compiling import compiled, kernel
from kortspel.engine.events import kind_of, logged, oldest_logged, seat_of, since_last_decision
from kortspel.engine.sets import has, minus, without
from kortspel.engine.state import MAX_PLAYERS, left_of
from kortspel.engine.structs import Array
from kortspel.engine.tables import Rows
from kortspel.engine.views import ViewBatch
from kortspel_agents.lookahead.imagining import Imagined

WAITED_OR_POUNCED = 3  # a pounce never shows if the pile is taken first


def reopen(games: Imagined) -> None:
    """Those who chose before the viewer did so in secret, so they choose again."""
    _kernels()[0](games.states)


def as_asked(views: ViewBatch, seats: Rows) -> ViewBatch:
    """Changes the views to what these seats see when their turn comes in the same window."""
    _kernels()[1](views.records, seats)
    return views


def choices_seen(views: ViewBatch) -> NDArray[np.int64]:
    """By view and seat, in the viewer's last window."""
    choices = np.full((len(views), MAX_PLAYERS), WAIT)
    _kernels()[2](views.records, choices)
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


@cache
def _kernels() -> tuple[Callable[..., None], Callable[..., None], Callable[..., None]]:
    def reopen_windows(states: Array[BankaState]) -> None:
        for row in range(len(states)):
            _reopen(states[row].seen)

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

    return kernel(reopen_windows), kernel(ask_seats), kernel(read_choices)
