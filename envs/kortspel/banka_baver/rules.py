"""The rules of Banka bäver. The numbers are those of docs/banka_baver.md."""

import math
from typing import Any

import numpy as np

from kortspel.banka_baver.heaps import (
    FIELDS,
    NUM_HEAPS,
    PENALTIES,
    PILE,
    add,
    back_card,
    front_card,
    move_all,
    show,
    take_top,
)
from kortspel.cards import ALL_CARDS, DECK_SIZE, UNKNOWN
from kortspel.engine.chance import (
    FIRST_SEAT,
    POUNCES,
    RACE,
    SHUFFLE,
    below,
    shuffle_front,
    stream_for,
    uniform,
)
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.intrinsics import count, lowest, scratch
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

STATE = state_dtype(
    view=[
        ("layer", "i1"),
        ("claimant", "i1"),
        ("owed", "i1"),
        ("lays_after", "i1"),  # the next card comes from the first seat to the left of this one
        ("next_to_lay", "i1"),
        ("match", "?"),
        ("pounce", "?"),
        ("early_costs_card", "?"),
        ("yet_to_choose", "i4"),
        ("barred", "i4"),
        ("lost_turn", "i4"),
        ("cards_laid", "i4"),
        ("piles_taken", "i4"),
        ("max_cards", "i4"),
        ("early_rate", "f8"),
        *FIELDS,
        ("reaction_ms", "f4", MAX_PLAYERS),
    ],
    secrets=[
        ("deck", "i1", DECK_SIZE),  # the card in each slot
        ("slapping", "i4"),
        ("pouncing", "i4"),
        ("timed", "i4"),  # a seat whose slap was measured, as a set
        ("timed_ms", "f4"),
    ],
)

WAIT, SLAP, POUNCE = range(3)

# The cards owed, by rank. The last entry is for an unknown card.
DEBT = np.array([0] * 9 + [1, 2, 3, 4, 0], np.int64)
REACTION_SD_MS, HESITATION_MS = 40.0, 75.0

# Events. Values: LAYS the card, OWES and TAKES a number of cards, SLAPS the time in 0.1 ms.
LAYS, OWES, SLAPS, SLAPS_WRONGLY, POUNCES_ON_TIME, POUNCES_EARLY = range(6)
PAYS, BARRED, PASSED_OVER, TAKES, GOES_OUT = range(6, 11)


@compiled
def deal(state: State) -> None:
    """Rule 1: the deck, in slot order, is each seat's stack and then the leftovers."""
    view = state.seen
    for slot in range(DECK_SIZE):
        state.deck[slot] = slot
    shuffle_front(state.deck, DECK_SIZE, DECK_SIZE, stream_for(state.seed, SHUFFLE, 0))
    for heap in range(NUM_HEAPS):
        view.size[heap] = DECK_SIZE // view.num_players if heap < view.num_players else 0
    view.size[PILE] = DECK_SIZE % view.num_players
    view.lays_after = below(view.num_players, stream_for(state.seed, FIRST_SEAT, 0), 0) - 1


@compiled
def begin(state: State) -> None:
    """Rule 1: build the heaps, and lay the first card."""
    view = state.seen
    view.unshown = ALL_CARDS
    view.holding = view.barred = view.lost_turn = view.cards_laid = view.piles_taken = 0
    view.claimant, view.owed = NOBODY, 0
    state.slapping = state.pouncing = state.timed = 0
    slot = 0
    for heap in range(NUM_HEAPS):
        size = view.size[heap]
        view.size[heap] = view.shown[heap] = view.front[heap] = view.back[heap] = 0
        for _ in range(size):
            view.face[slot], view.behind[slot] = UNKNOWN, 0
            if heap == PILE:
                show(view, slot, state.deck[slot])
            add(view, heap, slot)
            slot += 1
    _lay_until_window(state)


@inlined
def legal(view: ViewRecord) -> Any:
    """Rule 5."""
    may_pounce = view.pounce and view.next_to_lay != NOBODY
    return 1 << WAIT | 1 << SLAP | may_pounce << POUNCE


@inlined
def play(state: State, action: int) -> bool:
    """Rule 5: a choice stays secret until all have chosen."""
    view = state.seen
    seat = view.to_act
    state.slapping |= (action == SLAP) << seat
    state.pouncing |= (action == POUNCE) << seat
    view.yet_to_choose &= ~(1 << seat)
    if view.yet_to_choose:
        view.to_act = left_of(seat, view.yet_to_choose)
        return False
    _close_window(state)
    return True


@compiled
def _close_window(state: State) -> None:
    """Rules 6 and 8."""
    view = state.seen
    if state.slapping and view.match:
        _take_pile(state, _first_hand_down(state))
    else:
        if state.slapping:
            announce_each(state, SLAPS_WRONGLY, state.slapping)
            _pay_penalties(state, state.slapping)
        if hands_over(view.holding, view.layer, view.claimant, view.owed):
            _take_pile(state, owner(view.layer, view.claimant))
    state.slapping = state.timed = 0
    _lay_until_window(state)


@compiled
def _lay_until_window(state: State) -> None:
    """Rules 2, 8 and 12: play on until there is something to decide, or the game ends."""
    view = state.seen
    while count(view.playing) > 1:
        if view.cards_laid == view.max_cards:
            view.to_act = NOBODY
            view.next_to_lay = _next_to_lay(view)
            return
        _lay_card(state)
        if state.pouncing:
            _land_pounces(state)
        if view.size[PILE]:
            if view.playing & ~view.barred:
                open_window(view)
                return
            _take_pile(state, owner(view.layer, view.claimant))
    view.next_to_lay = NOBODY
    declare_winner(view)


@inlined
def open_window(view: ViewRecord) -> None:
    """Rule 5."""
    view.yet_to_choose = view.playing & ~view.barred
    view.to_act = left_of(view.layer - 1, view.yet_to_choose)
    last_card = hands_over(view.holding, view.layer, view.claimant, view.owed)
    view.next_to_lay = NOBODY if last_card else _next_to_lay(view)


@inlined
def _next_to_lay(view: ViewRecord) -> Any:
    return who_lays(view.holding, view.lays_after, view.claimant, view.lost_turn)[0]


@inlined
def who_lays(holding: int, after: int, claimant: int, lost_turn: int) -> tuple[Any, Any]:
    """Rules 2 and 11: the seat, and the lost turns that are then left."""
    seat = left_of(after, holding)
    while has(lost_turn, seat) and claimant == NOBODY:
        lost_turn &= ~(1 << seat)
        seat = left_of(seat, holding)
    return seat, lost_turn


@inlined
def _lay_card(state: State) -> None:
    """Rules 2 to 4."""
    view = state.seen
    seat, lost_turn = who_lays(view.holding, view.lays_after, view.claimant, view.lost_turn)
    if lost_turn != view.lost_turn:
        announce_each(state, PASSED_OVER, view.lost_turn & ~lost_turn)
        view.lost_turn = lost_turn

    slot = take_top(view, seat)
    card = state.deck[slot]
    view.match = view.size[PILE] > 0 and would_match(view, card)
    show(view, slot, card)
    add(view, PILE, slot)
    view.layer = seat
    view.cards_laid += 1
    announce(state, LAYS, seat, card)

    view.claimant, view.owed, view.lays_after = debt_after(card, seat, view.claimant, view.owed)
    if DEBT[card >> 2]:
        announce(state, OWES, seat, view.owed)


@inlined
def debt_after(card: int, layer: int, claimant: int, owed: int) -> tuple[Any, Any, Any]:
    """Rule 3: the claimant, the cards owed, and the seat to whose left the next card is laid."""
    debt = DEBT[card >> 2 & 15]
    claimant = layer if debt else claimant
    return claimant, debt if debt else max(owed - 1, 0), owner(layer, claimant)


@inlined
def matches(card: int, top: int, bottom: int) -> Any:
    """Rule 4."""
    return (card >> 2 == top >> 2) | (card >> 2 == bottom >> 2)


@inlined
def would_match(view: ViewRecord, card: int) -> Any:
    return matches(card, back_card(view, PILE), front_card(view, PILE))


@compiled
def _first_hand_down(state: State) -> Any:
    """Rule 6."""
    view = state.seen
    race = stream_for(state.seed, RACE, view.cards_laid)
    first, first_ms = NOBODY, math.inf
    for seat in range(view.num_players):
        if has(state.slapping, seat):
            radius = math.sqrt(-2 * math.log(1 - uniform(race, 3 * seat)))
            normal = radius * math.cos(2 * math.pi * uniform(race, 3 * seat + 1))
            exponential = -math.log(1 - uniform(race, 3 * seat + 2))
            ms = view.reaction_ms[seat] + REACTION_SD_MS * normal + HESITATION_MS * exponential
            if has(state.timed, seat):
                ms = state.timed_ms
            announce(state, SLAPS, seat, int(10 * ms))
            if ms < first_ms:
                first, first_ms = seat, ms
    return first


@compiled
def _land_pounces(state: State) -> None:
    """Rule 7."""
    view = state.seen
    luck = stream_for(state.seed, POUNCES, view.cards_laid)
    early = 0
    for seat in range(view.num_players):
        if has(state.pouncing, seat) and uniform(luck, seat) < view.early_rate:
            early |= 1 << seat
    on_time = state.pouncing & ~early
    state.pouncing = 0
    announce_each(state, POUNCES_EARLY, early)
    announce_each(state, POUNCES_ON_TIME, on_time)

    paying = 0 if view.match else on_time
    if view.early_costs_card:
        paying |= early
    else:
        view.lost_turn |= early
    _pay_penalties(state, paying)

    if view.match and on_time:
        for _ in range(below(count(on_time), luck, MAX_PLAYERS)):
            on_time &= on_time - 1
        _take_pile(state, lowest(on_time))


@inlined
def owner(layer: int, claimant: int) -> Any:
    """Rule 8."""
    return layer if claimant == NOBODY else claimant


@inlined
def hands_over(holding: int, layer: int, claimant: int, owed: int) -> Any:
    """Rule 8."""
    paid_in_full = (claimant != NOBODY) & (owed == 0)
    return paid_in_full | (holding & ~(1 << owner(layer, claimant)) == 0)


@compiled
def _take_pile(state: State, taker: int) -> None:
    """Rule 9."""
    view = state.seen
    announce(state, TAKES, taker, view.size[PENALTIES] + view.size[PILE])
    move_all(view, PENALTIES, taker)
    move_all(view, PILE, taker)
    view.claimant, view.owed, view.match = NOBODY, 0, False
    view.barred = state.pouncing = 0
    view.lays_after = taker - 1
    view.piles_taken += 1
    announce_each(state, GOES_OUT, view.playing & ~view.holding)
    view.playing = view.holding


@compiled
def _pay_penalties(state: State, seats: int) -> None:
    """Rule 10."""
    view = state.seen
    while seats:
        seat = left_of(view.layer - 1, seats)
        seats &= ~(1 << seat)
        if view.size[seat]:
            add(view, PENALTIES, take_top(view, seat))
            announce(state, PAYS, seat, 0)
        else:
            view.barred |= 1 << seat
            announce(state, BARRED, seat, 0)


@inlined
def share(view: ViewRecord, seat: int) -> Any:
    in_the_middle = (view.size[PILE] + view.size[PENALTIES]) / count(view.playing)
    return (view.size[seat] + in_the_middle) / DECK_SIZE if has(view.playing, seat) else 0.0


@inlined
def look(state: State, seat: int) -> ViewRecord:
    """Every seat knows the same."""
    state.seen.seat = seat
    return state.seen


@compiled
def fill_in(state: State) -> None:
    """Shuffle the unshown cards into their slots. Those who have chosen are taken to wait."""
    view = state.seen
    cards = scratch(DECK_SIZE, np.int8)
    unshown, number = view.unshown, count(view.unshown)
    for i in range(number):
        cards[i] = lowest(unshown)
        unshown &= unshown - 1
    shuffle_front(cards, number, number, stream_for(state.seed, SHUFFLE, 0))
    for slot in range(DECK_SIZE):
        state.deck[slot] = view.face[slot]
        if view.face[slot] == UNKNOWN:
            number -= 1
            state.deck[slot] = cards[number]
    state.slapping = state.pouncing = state.timed = 0
