"""The rules of Stop the Bus. The numbers are those of docs/games/stop_the_bus.md."""

import numpy as np

from kortspel.cards import DECK_SIZE
from kortspel.engine.chance import FIRST_SEAT, SHUFFLE, below, shuffle_front, stream_for
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.events import announce, announce_each, three_cards, two_cards
from kortspel.engine.intrinsics import count, scratch
from kortspel.engine.sets import (
    NONE,
    ActionSet,
    SeatSet,
    has,
    in_both,
    minus,
    only,
    only_if,
    without,
)
from kortspel.engine.state import NOBODY, declare_winner, left_of
from kortspel.engine.structs import Array
from kortspel.stop_the_bus.ranking import NUM_STRENGTHS, in_order, strength
from kortspel.stop_the_bus.state import (
    ANY_SWAP,
    ANY_SWAP_AND_STOP,
    DEALS,
    GOES_OUT,
    HAND_SIZE,
    KEEP,
    KEEPS,
    LOSES_TOKEN,
    SHOWS,
    SPARED,
    STOPS,
    SWAPS,
    TURNS_UP,
    BusState,
    BusView,
    ThreeCards,
    asks_to_stop,
    slots_swapped,
    swap_action,
)


@compiled
def deal(state: BusState) -> None:
    """Rule 1."""
    view = state.seen
    for seat in range(view.num_players):
        view.tokens[seat] = view.starting_tokens
    view.dealer = below(view.num_players, stream_for(state.seed, FIRST_SEAT, 0), 0)
    state.rounds = 0
    _deal_round(state)


@compiled
def _deal_round(state: BusState) -> None:
    """Rule 2. A seat's cards do not depend on who is out."""
    deck = scratch(DECK_SIZE, np.int8)
    for card in range(DECK_SIZE):
        deck[card] = card
    deal_from(state, deck, DECK_SIZE)


@inlined
def deal_from(state: BusState, deck: Array[int], size: int) -> None:
    view = state.seen
    shuffle = stream_for(state.seed, SHUFFLE, state.rounds)
    shuffle_front(deck, size, HAND_SIZE * (1 + view.num_players), shuffle)
    state.rounds += 1
    _arrange(view.table, deck[0], deck[1], deck[2])
    for seat in range(view.num_players):
        first = HAND_SIZE * (1 + seat)
        _arrange(state.hands[seat], deck[first], deck[first + 1], deck[first + 2])
        view.known[seat] = NONE


@compiled
def begin_round(state: BusState) -> None:
    """Rule 2."""
    view, table = state.seen, state.seen.table
    view.turns = 0
    view.stopper = NOBODY
    view.to_act = left_of(view.dealer, view.playing)
    view.round_start = view.num_events
    announce(view, DEALS, view.dealer, 0)
    announce(view, TURNS_UP, view.dealer, three_cards(table[0], table[1], table[2]))


@inlined
def bus_has_stopped(view: BusView) -> bool:
    return view.stopper != NOBODY


@inlined
def legal_action_mask(view: BusView) -> ActionSet:
    """Rules 3 to 5."""
    if bus_has_stopped(view):
        return ANY_SWAP | only_if(view.stand_pat, KEEP)
    is_first_turn = view.turns < count(view.playing)
    return ANY_SWAP | ANY_SWAP_AND_STOP | only_if(is_first_turn, KEEP)


@compiled
def step(state: BusState, action: int) -> bool:
    """Rules 3 to 6."""
    view = state.seen
    take_turn(state, action)
    out_of_turns = not bus_has_stopped(view) and view.turns == view.max_turns * count(view.playing)
    if view.to_act == view.stopper or out_of_turns:
        _showdown(state)
        return True
    return False


@inlined
def take_turn(state: BusState, action: int) -> None:
    """Rules 3 to 5."""
    view = state.seen
    seat = view.to_act
    if action == KEEP:
        announce(view, KEEPS, seat, 0)
    else:
        _swap(state, seat, action)
    if asks_to_stop(action) and not bus_has_stopped(view):
        view.stopper = seat
        announce(view, STOPS, seat, 0)
    view.turns += 1
    view.to_act = left_of(seat, view.playing)


@inlined
def _swap(state: BusState, seat: int, action: int) -> None:
    """Rule 3."""
    view = state.seen
    hand, table = state.hands[seat], view.table
    hand_slot, table_slot = slots_swapped(action)
    given, taken = hand[hand_slot], table[table_slot]
    hand[hand_slot], table[table_slot] = taken, given
    _arrange(hand, hand[0], hand[1], hand[2])
    _arrange(table, table[0], table[1], table[2])
    view.known[seat] = without(view.known[seat], given) | only(taken)
    announce(view, SWAPS, seat, two_cards(given, taken))


@compiled
def _showdown(state: BusState) -> None:
    """Rule 7, and the next deal by rule 1."""
    view = state.seen
    losers = show_hands(state)
    going_out = in_both(losers, _on_last_token(view))
    if going_out == view.playing:
        announce_each(view, SPARED, losers)
    else:
        for seat in range(view.num_players):
            view.tokens[seat] -= has(losers, seat)
        view.playing = minus(view.playing, going_out)
        announce_each(view, LOSES_TOKEN, losers)
        announce_each(view, GOES_OUT, going_out)

    if count(view.playing) == 1:
        declare_winner(view)
    else:
        view.dealer = left_of(view.dealer, view.playing)
        _deal_round(state)
        begin_round(state)


@inlined
def show_hands(state: BusState) -> SeatSet:
    """Rule 7. Returns the seats tied for the worst hand."""
    view = state.seen
    worst, losers = NUM_STRENGTHS, NONE
    for seat in range(view.num_players):
        if has(view.playing, seat):
            hand = state.hands[seat]
            announce(view, SHOWS, seat, three_cards(hand[0], hand[1], hand[2]))
            held = strength(hand[0], hand[1], hand[2])
            if held < worst:
                worst, losers = held, NONE
            losers |= only_if(held == worst, seat)
    return losers


@inlined
def _on_last_token(view: BusView) -> SeatSet:
    seats = NONE
    for seat in range(view.num_players):
        seats |= only_if(view.tokens[seat] == 1, seat)
    return seats


@inlined
def _arrange(slots: ThreeCards, a: int, b: int, c: int) -> None:
    """Put three cards into the slots in card order."""
    slots[0], slots[1], slots[2] = in_order(a, b, c)


@inlined
def pot_share(view: BusView, seat: int) -> float:
    in_play = 0
    for other in range(view.num_players):
        in_play += view.tokens[other]
    return view.tokens[seat] / in_play


@inlined
def observe(state: BusState, seat: int) -> BusView:
    """What is in plain sight, and the seat's own hand."""
    view = state.seen
    view.seat = seat
    for slot in range(HAND_SIZE):
        view.hand[slot] = state.hands[seat][slot] if has(view.playing, seat) else 0
    return view


@inlined
def strongest_swap(hand: ThreeCards, table: ThreeCards) -> tuple[int, int]:
    """The action of the strongest swap, the lowest among equals, and the strength it gives."""
    action, best = 0, -1
    for given, (a, b) in enumerate(((hand[1], hand[2]), (hand[0], hand[2]), (hand[0], hand[1]))):
        for taken in range(HAND_SIZE):
            after = strength(a, b, table[taken])
            action = swap_action(given, taken, False) if after > best else action
            best = max(best, after)
    return action, best
