"""The rules of Banka bäver. The numbers are those of docs/games/banka_baver.md."""

import math

import numpy as np

from kortspel.banka_baver.state import (
    BARRED,
    CLAIMS,
    GOES_OUT,
    LAYS,
    NUM_HEAPS,
    PASSED_OVER,
    PAYS,
    PENALTIES,
    PILE,
    POUNCES_EARLY,
    POUNCES_ON_TIME,
    SLAPS,
    SLAPS_WRONGLY,
    STEPS_PER_MS,
    TAKES,
    TURNS_UP,
    BankaState,
    BankaView,
    add,
    back_card,
    front_card,
    move_all,
    show,
    take_top,
)
from kortspel.cards import ALL_CARDS, DECK_SIZE, UNKNOWN
from kortspel.engine.cards import rank_of
from kortspel.engine.chance import (
    FIRST_SEAT,
    POUNCES,
    RACE,
    SHUFFLE,
    below,
    exponential,
    normal,
    shuffle_front,
    stream_for,
    uniform,
)
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.events import announce, announce_each
from kortspel.engine.intrinsics import count, lowest
from kortspel.engine.sets import (
    NONE,
    ActionSet,
    SeatSet,
    has,
    minus,
    nth,
    only,
    only_if,
    without,
    without_lowest,
)
from kortspel.engine.state import MAX_PLAYERS, NOBODY, declare_winner, left_of
from kortspel.engine.structs import Array

WAIT, SLAP, POUNCE = range(3)

# The cards owed, by rank. The last entry is for an unknown card.
DEBT: Array[int] = np.array([0] * 9 + [1, 2, 3, 4, 0], np.int64)
REACTION_SD_MS, HESITATION_MS = 40.0, 75.0


@compiled
def deal(state: BankaState) -> None:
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
def begin(state: BankaState) -> None:
    """Rule 1: build the heaps, and lay the first card."""
    view = state.seen
    view.unshown = ALL_CARDS
    view.holding = view.barred = view.lost_turn = NONE
    view.cards_laid = view.piles_taken = 0
    view.claimant, view.owed = NOBODY, 0
    state.slapping = state.pouncing = state.timed = NONE
    slot = 0
    for heap in range(NUM_HEAPS):
        size = view.size[heap]
        view.size[heap] = view.shown[heap] = view.front[heap] = view.back[heap] = 0
        for _ in range(size):
            view.face[slot], view.behind[slot] = UNKNOWN, 0
            if heap == PILE:
                show(view, slot, state.deck[slot])
                announce(view, TURNS_UP, view.lays_after + 1, state.deck[slot])
            add(view, heap, slot)
            slot += 1
    _lay_until_window(state)


@inlined
def legal_action_mask(view: BankaView) -> ActionSet:
    """Rule 5."""
    may_pounce = view.pounce and view.next_to_lay != NOBODY
    return only(WAIT) | only(SLAP) | only_if(may_pounce, POUNCE)


@inlined
def step(state: BankaState, action: int) -> bool:
    """Rule 5: a choice stays secret until all have chosen."""
    view = state.seen
    seat = view.to_act
    state.slapping |= only_if(action == SLAP, seat)
    state.pouncing |= only_if(action == POUNCE, seat)
    view.yet_to_choose = without(view.yet_to_choose, seat)
    if view.yet_to_choose:
        view.to_act = left_of(seat, view.yet_to_choose)
        return False
    _close_window(state)
    return True


@compiled
def _close_window(state: BankaState) -> None:
    """Rules 6 and 8."""
    view = state.seen
    if state.slapping and view.match:
        _take_pile(state, _first_hand_down(state))
    else:
        if state.slapping:
            announce_each(view, SLAPS_WRONGLY, state.slapping)
            _pay_penalties(state, state.slapping)
        if hands_over(view.holding, view.layer, view.claimant, view.owed):
            _take_pile(state, owner(view.layer, view.claimant))
    state.slapping = state.timed = NONE
    _lay_until_window(state)


@compiled
def _lay_until_window(state: BankaState) -> None:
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
            if minus(view.playing, view.barred):
                open_window(view)
                return
            _take_pile(state, owner(view.layer, view.claimant))
    view.next_to_lay = NOBODY
    declare_winner(view)


@inlined
def open_window(view: BankaView) -> None:
    """Rule 5."""
    view.yet_to_choose = minus(view.playing, view.barred)
    view.to_act = left_of(view.layer - 1, view.yet_to_choose)
    last_card = hands_over(view.holding, view.layer, view.claimant, view.owed)
    view.next_to_lay = NOBODY if last_card else _next_to_lay(view)


@inlined
def _next_to_lay(view: BankaView) -> int:
    return who_lays(view.holding, view.lays_after, view.claimant, view.lost_turn)[0]


@inlined
def who_lays(
    holding: SeatSet, after: int, claimant: int, lost_turn: SeatSet
) -> tuple[int, SeatSet]:
    """Rules 2 and 11: the seat, and the lost turns that are then left."""
    seat = left_of(after, holding)
    while has(lost_turn, seat) and claimant == NOBODY:
        lost_turn = without(lost_turn, seat)
        seat = left_of(seat, holding)
    return seat, lost_turn


@inlined
def _lay_card(state: BankaState) -> None:
    """Rules 2 to 4."""
    view = state.seen
    seat, lost_turn = who_lays(view.holding, view.lays_after, view.claimant, view.lost_turn)
    if lost_turn != view.lost_turn:
        announce_each(view, PASSED_OVER, minus(view.lost_turn, lost_turn))
        view.lost_turn = lost_turn

    slot = take_top(view, seat)
    card = state.deck[slot]
    view.match = view.size[PILE] > 0 and would_match(view, card)
    show(view, slot, card)
    add(view, PILE, slot)
    view.layer = seat
    view.cards_laid += 1
    announce(view, LAYS, seat, card)

    view.claimant, view.owed, view.lays_after = debt_after(card, seat, view.claimant, view.owed)
    if DEBT[rank_of(card)]:
        announce(view, CLAIMS, seat, view.owed)


@inlined
def debt_after(card: int, layer: int, claimant: int, owed: int) -> tuple[int, int, int]:
    """Rule 3: the claimant, the cards owed, and the seat to whose left the next card is laid."""
    debt = DEBT[rank_of(card)]
    claimant = layer if debt else claimant
    return claimant, debt if debt else max(owed - 1, 0), owner(layer, claimant)


@inlined
def matches(card: int, top: int, bottom: int) -> bool:
    """Rule 4."""
    return (rank_of(card) == rank_of(top)) | (rank_of(card) == rank_of(bottom))


@inlined
def would_match(view: BankaView, card: int) -> bool:
    return matches(card, back_card(view, PILE), front_card(view, PILE))


@compiled
def _first_hand_down(state: BankaState) -> int:
    """Rule 6."""
    view = state.seen
    first, first_ms = NOBODY, math.inf
    for seat in range(view.num_players):
        if has(state.slapping, seat):
            ms = slap_ms(state, seat)
            if has(state.timed, seat):
                ms = state.timed_ms
            announce(view, SLAPS, seat, int(STEPS_PER_MS * ms))
            if ms < first_ms:
                first, first_ms = seat, ms
    return first


@inlined
def slap_ms(state: BankaState, seat: int) -> float:
    """Rule 6: how long the seat's slap on this card takes."""
    race = stream_for(state.seed, RACE, state.seen.cards_laid)
    ms = state.seen.reaction_ms[seat] + REACTION_SD_MS * normal(race, 3 * seat)
    return ms + HESITATION_MS * exponential(race, 3 * seat + 2)


@compiled
def _land_pounces(state: BankaState) -> None:
    """Rule 7."""
    view = state.seen
    rng_key = stream_for(state.seed, POUNCES, view.cards_laid)
    early, seats = NONE, state.pouncing
    while seats:
        early |= only_if(uniform(rng_key, lowest(seats)) < view.early_rate, lowest(seats))
        seats = without_lowest(seats)
    on_time = minus(state.pouncing, early)
    state.pouncing = NONE
    announce_each(view, POUNCES_EARLY, early)
    announce_each(view, POUNCES_ON_TIME, on_time)

    paying = NONE if view.match else on_time
    if view.early_costs_card:
        paying |= early
    else:
        view.lost_turn |= early
    _pay_penalties(state, paying)

    if view.match and on_time:
        _take_pile(state, nth(on_time, below(count(on_time), rng_key, MAX_PLAYERS)))


@inlined
def owner(layer: int, claimant: int) -> int:
    """Rule 8."""
    return layer if claimant == NOBODY else claimant


@inlined
def hands_over(holding: SeatSet, layer: int, claimant: int, owed: int) -> bool:
    """Rule 8."""
    paid_in_full = claimant != NOBODY and owed == 0
    return paid_in_full | (without(holding, owner(layer, claimant)) == NONE)


@compiled
def _take_pile(state: BankaState, taker: int) -> None:
    """Rule 9."""
    view = state.seen
    announce(view, TAKES, taker, view.size[PENALTIES] + view.size[PILE])
    move_all(view, PENALTIES, taker)
    move_all(view, PILE, taker)
    view.claimant, view.owed, view.match = NOBODY, 0, False
    view.barred = state.pouncing = NONE
    view.lays_after = taker - 1
    view.piles_taken += 1
    announce_each(view, GOES_OUT, minus(view.playing, view.holding))
    view.playing = view.holding


@compiled
def _pay_penalties(state: BankaState, seats: SeatSet) -> None:
    """Rule 10."""
    view = state.seen
    while seats:
        seat = left_of(view.layer - 1, seats)
        seats = without(seats, seat)
        if view.size[seat]:
            add(view, PENALTIES, take_top(view, seat))
            announce(view, PAYS, seat, 0)
        else:
            view.barred |= only(seat)
            announce(view, BARRED, seat, 0)


@inlined
def pot_share(view: BankaView, seat: int) -> float:
    in_the_middle = (view.size[PILE] + view.size[PENALTIES]) / count(view.playing)
    return (view.size[seat] + in_the_middle) / DECK_SIZE if has(view.playing, seat) else 0.0


@inlined
def observe(state: BankaState, seat: int) -> BankaView:
    """Every seat knows the same."""
    state.seen.seat = seat
    return state.seen
