"""Takes a game of Stop the Bus back to an earlier deal, and tells the moves that followed it."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.compiling import compiled, kernel
from kortspel.engine.events import card_of, kind_of, logged, oldest_logged, seat_of
from kortspel.engine.intrinsics import lowest
from kortspel.engine.sets import NONE, has, only, without, without_lowest
from kortspel.engine.state import NOT_YET
from kortspel.engine.structs import Array
from kortspel.engine.tables import Rows
from kortspel.stop_the_bus.actions import KEEP, swap_action
from kortspel.stop_the_bus.events import (
    DEALS,
    GOES_OUT,
    KEEPS,
    LOSES_TOKEN,
    SHOWS,
    STOPS,
    SWAPS,
    TURNS_UP,
)
from kortspel.stop_the_bus.ranking import in_order
from kortspel.stop_the_bus.rules import begin_round
from kortspel.stop_the_bus.state import HAND_SIZE, BusState, ThreeCards
from kortspel_agents.agent import Actions
from kortspel_agents.search.determinizations import Determinizations


def rewind(
    games: Determinizations, hands: NDArray[np.int64], rounds_before: Rows
) -> NDArray[np.int64]:
    """From these hands, by game and seat, to the start of this round or of so many before.

    Gives the index at which that round's moves end. It is 0 where the log does not reach so far,
    and such a game is of no further use.
    """
    ends = np.empty(len(games), np.int64)
    _kernels()[0](games.states, np.ascontiguousarray(hands), rounds_before, ends)
    return ends


def moves_made(games: Determinizations, rows: Rows, ends: NDArray[np.int64]) -> Actions:
    """What the seats to act really did, as the actions that would do it with these hands."""
    actions = np.empty(len(rows), np.int64)
    _kernels()[1](games.states, rows, ends, actions)
    return actions


@compiled
def _slot_of(cards: ThreeCards, card: int) -> int:
    return int(cards[1] == card) + 2 * int(cards[2] == card)


@compiled
def _undo(state: BusState, event: int) -> None:
    view, kind, seat = state.seen, kind_of(event), seat_of(event)
    hand = state.hands[seat]
    if kind == SWAPS:
        hand[_slot_of(hand, card_of(event, 1))] = card_of(event, 0)
        hand[0], hand[1], hand[2] = in_order(hand[0], hand[1], hand[2])
    for slot in range(HAND_SIZE):
        if kind == SHOWS:
            hand[slot] = card_of(event, slot)
        elif kind == TURNS_UP:
            view.table[slot] = card_of(event, slot)
    view.moves -= kind in (SWAPS, KEEPS)
    view.tokens[seat] += kind == LOSES_TOKEN
    if kind == GOES_OUT:
        view.playing |= only(seat)
    if kind == DEALS:
        view.dealer = seat


@compiled
def _rewind(state: BusState, rounds_before: int) -> int:
    view = state.seen
    index = end = view.num_events
    oldest = oldest_logged(view)
    while rounds_before >= 0:
        if index == oldest:
            return 0
        index -= 1
        event = logged(view, index)
        _undo(state, event)
        end = index if kind_of(event) == SHOWS else end
        rounds_before -= kind_of(event) == DEALS
    for seat in range(view.num_players):
        view.known[seat] = NONE
        view.last_decision[seat] = oldest if oldest else NOT_YET
    unfound = view.playing
    for earlier in range(index - 1, oldest - 1, -1):
        if not unfound:
            break
        event = logged(view, earlier)
        if kind_of(event) in (SWAPS, KEEPS) and has(unfound, seat_of(event)):
            view.last_decision[seat_of(event)] = earlier
            unfound = without(unfound, seat_of(event))
    view.num_events = index
    begin_round(state)
    return end


@cache
def _kernels() -> tuple[Callable[..., None], Callable[..., None]]:
    def rewind_all(
        states: Array[BusState],
        hands: NDArray[np.int64],
        rounds_before: Array[int],
        ends: Array[int],
    ) -> None:
        for row in range(len(states)):
            state = states[row]
            for seat in range(state.seen.num_players):
                cards = hands[row, seat]
                for slot in range(HAND_SIZE if cards else 0):
                    state.hands[seat][slot] = lowest(cards)
                    cards = without_lowest(cards)
            ends[row] = _rewind(state, rounds_before[row])

    def read_moves(
        states: Array[BusState], rows: Array[int], ends: Array[int], actions: Array[int]
    ) -> None:
        """The log still holds the events that lie ahead."""
        for i in range(len(rows)):
            state = states[rows[i]]
            view, index = state.seen, state.seen.num_events
            event = logged(view, index)
            stops = index + 1 < ends[rows[i]] and kind_of(logged(view, index + 1)) == STOPS
            given = _slot_of(state.hands[view.to_act], card_of(event, 0))
            swap = swap_action(given, _slot_of(view.table, card_of(event, 1)), stops)
            actions[i] = KEEP if kind_of(event) == KEEPS else swap

    return kernel(rewind_all), kernel(read_moves)
