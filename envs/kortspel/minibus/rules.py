"""The rules of Minibus. The numbers are those of docs/games/minibus.md."""

import numpy as np

from kortspel.cards import DECK_SIZE
from kortspel.engine.chance import FIRST_SEAT, RACE, below, stream_for
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.events import announce
from kortspel.engine.intrinsics import count, lowest, scratch
from kortspel.engine.sets import ActionSet, has, only, without, without_lowest
from kortspel.engine.state import NOT_YET, declare_winner
from kortspel.minibus.state import LAST_TURN, NUM_PLAYERS, MiniState, MiniView
from kortspel.stop_the_bus.hidden import resample_from
from kortspel.stop_the_bus.rules import (
    bus_has_stopped,
    deal_from,
    show_hands,
    strongest_swap,
    take_turn,
)
from kortspel.stop_the_bus.state import ANY_SWAP, ANY_SWAP_AND_STOP, GOES_OUT, KEEP, LOSES_TOKEN


@compiled
def deal(state: MiniState) -> None:
    """Rule 2."""
    view = state.seen
    deck, cards = scratch(DECK_SIZE, np.int8), view.deck
    for place in range(count(view.deck)):
        deck[place], cards = lowest(cards), without_lowest(cards)
    view.tokens[0] = view.tokens[1] = view.starting_tokens
    view.dealer = below(NUM_PLAYERS, stream_for(state.seed, FIRST_SEAT, 0), 0)
    state.rounds = 0
    deal_from(state, deck, count(view.deck))


@inlined
def legal_action_mask(view: MiniView) -> ActionSet:
    """Rules 3 and 4."""
    if bus_has_stopped(view):
        return only(strongest_swap(view.hand, view.table)[0])
    if view.turns == LAST_TURN:
        return ANY_SWAP_AND_STOP
    return ANY_SWAP | ANY_SWAP_AND_STOP | only(KEEP)


@compiled
def step(state: MiniState, action: int) -> bool:
    """Rules 3 and 4."""
    view = state.seen
    take_turn(state, action)
    if not bus_has_stopped(view):
        return False
    seat = view.to_act
    if seat != view.stopper:
        if has(state.always_asked, seat) and view.last_decision[seat] == NOT_YET:
            return False
        take_turn(state, strongest_swap(state.hands[seat], view.table)[0])
    _showdown(state)
    return True


@inlined
def _showdown(state: MiniState) -> None:
    """Rule 5."""
    view, worst = state.seen, show_hands(state)
    by_lot = below(NUM_PLAYERS, stream_for(state.seed, RACE, 0), 0)
    loser = by_lot if count(worst) == NUM_PLAYERS else lowest(worst)
    view.tokens[loser] = 0
    view.playing = without(view.playing, loser)
    announce(view, LOSES_TOKEN, loser, 0)
    announce(view, GOES_OUT, loser, 0)
    declare_winner(view)


@compiled
def resample(state: MiniState) -> None:
    resample_from(state, state.seen.deck)
