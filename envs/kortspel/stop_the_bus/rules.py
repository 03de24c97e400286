"""The rules of Stop the Bus. The numbers are those of docs/stop_the_bus.md."""

from typing import Any

import numpy as np

from kortspel.cards import ALL_CARDS, DECK_SIZE
from kortspel.engine.chance import FIRST_SEAT, SHUFFLE, below, shuffle_front, stream_for
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.intrinsics import count, int64, lowest, scratch
from kortspel.engine.state import (
    MAX_PLAYERS,
    NOBODY,
    State,
    ViewRecord,
    announce,
    announce_each,
    declare_winner,
    has,
    left_of,
    state_dtype,
)
from kortspel.stop_the_bus.ranking import in_order, strength

STATE = state_dtype(
    view=[
        ("starting_tokens", "i4"),
        ("max_turns", "i4"),
        ("turns", "i4"),
        ("stand_pat", "?"),
        ("dealer", "i1"),
        ("stopper", "i1"),
        ("hand", "i1", 3),  # the viewer's own
        ("table", "i1", 3),
        ("tokens", "i4", MAX_PLAYERS),
        ("known", "i8", MAX_PLAYERS),  # the cards that each seat took and still holds
    ],
    secrets=[("hands", "i1", (MAX_PLAYERS, 3)), ("rounds", "i8")],
)

# Actions: 3 * hand slot + table slot swaps, AND_STOP more also stops, and KEEP swaps nothing.
NUM_SWAPS = AND_STOP = 9
KEEP = 18
_SWAPS = (1 << NUM_SWAPS) - 1

# Events. A value holds its cards six bits each, the first lowest.
DEALS, SWAPS, KEEPS, STOPS, SHOWS, LOSES_TOKEN, SPARED, GOES_OUT = range(8)


@compiled
def deal(state: State) -> None:
    """Rule 1."""
    view = state.seen
    for seat in range(view.num_players):
        view.tokens[seat] = view.starting_tokens
    view.dealer = below(view.num_players, stream_for(state.seed, FIRST_SEAT, 0), 0)
    state.rounds = 0
    _deal_round(state)


@compiled
def _deal_round(state: State) -> None:
    """Rule 2. A seat's cards do not depend on who is out."""
    view = state.seen
    deck = scratch(DECK_SIZE, np.int8)
    for card in range(DECK_SIZE):
        deck[card] = card
    shuffle = stream_for(state.seed, SHUFFLE, state.rounds)
    shuffle_front(deck, DECK_SIZE, 3 + 3 * view.num_players, shuffle)
    state.rounds += 1
    _arrange(view.table, deck[0], deck[1], deck[2])
    for seat in range(view.num_players):
        _arrange(state.hands[seat], deck[3 * seat + 3], deck[3 * seat + 4], deck[3 * seat + 5])
        view.known[seat] = 0


@compiled
def begin_round(state: State) -> None:
    """Rule 2."""
    view = state.seen
    view.turns = 0
    view.stopper = NOBODY
    view.to_act = left_of(view.dealer, view.playing)
    announce(state, DEALS, view.dealer, 0)


@inlined
def legal(view: ViewRecord) -> Any:
    """Rules 3 to 5."""
    if view.stopper != NOBODY:
        return _SWAPS | view.stand_pat << KEEP
    first_turn = view.turns < count(view.playing)
    return _SWAPS | _SWAPS << AND_STOP | first_turn << KEEP


@compiled
def play(state: State, action: int) -> bool:
    """Rules 3 to 6."""
    view = state.seen
    seat = view.to_act
    if action == KEEP:
        announce(state, KEEPS, seat, 0)
    else:
        swap = action - AND_STOP if action >= AND_STOP else action
        _swap(state, seat, swap // 3, swap % 3)
    if action >= AND_STOP and view.stopper == NOBODY:
        view.stopper = seat
        announce(state, STOPS, seat, 0)

    view.turns += 1
    view.to_act = left_of(seat, view.playing)
    out_of_turns = view.stopper == NOBODY and view.turns == view.max_turns * count(view.playing)
    if view.to_act == view.stopper or out_of_turns:
        _showdown(state)
        return True
    return False


@inlined
def _swap(state: State, seat: int, hand_slot: int, table_slot: int) -> None:
    view = state.seen
    hand, table = state.hands[seat], view.table
    given, taken = hand[hand_slot], table[table_slot]
    hand[hand_slot], table[table_slot] = taken, given
    _arrange(hand, hand[0], hand[1], hand[2])
    _arrange(table, table[0], table[1], table[2])
    view.known[seat] = view.known[seat] & ~(1 << given) | 1 << taken
    announce(state, SWAPS, seat, given | taken << 6)


@compiled
def _showdown(state: State) -> None:
    """Rule 7, and the next deal by rule 1."""
    view = state.seen
    worst, losers, on_last_token = 1 << 30, 0, 0
    for seat in range(view.num_players):
        if has(view.playing, seat):
            a, b, c = state.hands[seat, 0], state.hands[seat, 1], state.hands[seat, 2]
            announce(state, SHOWS, seat, a | b << 6 | c << 12)
            held = int64(strength(a, b, c))
            if held < worst:
                worst, losers = held, 0
            losers |= (held == worst) << seat
            on_last_token |= (view.tokens[seat] == 1) << seat

    going_out = losers & on_last_token
    if going_out == view.playing:
        announce_each(state, SPARED, losers)
    else:
        for seat in range(view.num_players):
            view.tokens[seat] -= has(losers, seat)
        view.playing &= ~going_out
        announce_each(state, LOSES_TOKEN, losers)
        announce_each(state, GOES_OUT, going_out)

    if count(view.playing) == 1:
        declare_winner(view)
    else:
        view.dealer = left_of(view.dealer, view.playing)
        _deal_round(state)
        begin_round(state)


@inlined
def _arrange(slots: Any, a: int, b: int, c: int) -> None:
    """Put three cards into the slots in card order."""
    slots[0], slots[1], slots[2] = in_order(a, b, c)


@inlined
def share(view: ViewRecord, seat: int) -> Any:
    in_play = 0
    for other in range(view.num_players):
        in_play += view.tokens[other]
    return view.tokens[seat] / in_play


@inlined
def look(state: State, seat: int) -> ViewRecord:
    """What is in plain sight, and the seat's own hand."""
    view = state.seen
    view.seat = seat
    for slot in range(3):
        view.hand[slot] = state.hands[seat, slot] if has(view.playing, seat) else 0
    return view


@compiled
def fill_in(state: State) -> None:
    """Complete every other hand from the cards that the viewer cannot place."""
    view = state.seen
    own = 0
    unseen = ALL_CARDS
    for slot in range(3):
        own |= 1 << view.hand[slot]
        unseen &= ~(1 << view.table[slot])
    if has(view.playing, view.seat):
        unseen &= ~own
    for seat in range(view.num_players):
        if has(view.playing, seat):
            unseen &= ~view.known[seat]

    luck = stream_for(state.seed, SHUFFLE, 0)
    tries = 0
    for seat in range(view.num_players):
        if has(view.playing, seat):
            held = own if seat == view.seat else view.known[seat]
            while count(held) < 3:
                drawn = unseen & 1 << below(DECK_SIZE, luck, tries)
                held |= drawn
                unseen &= ~drawn
                tries += 1
            for slot in range(3):
                state.hands[seat, slot] = lowest(held)
                held &= held - 1
    state.rounds = 1
