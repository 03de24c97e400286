"""Each player in turn keeps a secret number from 0 to 99, or draws another. The highest wins."""

from typing import Annotated

import numpy as np

from kortspel.engine.chance import SHUFFLE, below, stream_for
from kortspel.engine.compiling import compiled
from kortspel.engine.game import Game
from kortspel.engine.layout import Encoding, Layout, Part
from kortspel.engine.options import RuleOptions
from kortspel.engine.state import MAX_PLAYERS, StateRecord, ViewRecord, declare_winner
from kortspel.engine.structs import Array, Int64
from kortspel.engine.view import View


class Seen(ViewRecord):
    number: Int64


class State(StateRecord):
    seen: Seen
    numbers: Annotated[Array[Int64], MAX_PLAYERS]


class HighCardView(View):
    @property
    def _record(self):
        return Seen(memoryview(self._core.record))


@compiled
def deal(state):
    for seat in range(state.seen.num_players):
        state.numbers[seat] = below(100, stream_for(state.seed, SHUFFLE, 0), seat)


@compiled
def begin(state):
    state.seen.to_act = 0


@compiled
def step(state, action):
    view = state.seen
    if action:
        state.numbers[view.to_act] = below(100, stream_for(state.seed, SHUFFLE, 1), view.to_act)
    view.to_act += 1
    if view.to_act == view.num_players:
        view.playing = 1 << np.argmax(state.numbers)
        declare_winner(view)
    return True


@compiled
def observe(state, seat):
    state.seen.seat, state.seen.number = seat, state.numbers[seat]
    return state.seen


@compiled
def legal_action_mask(view):
    return 0b11


@compiled
def pot_share(view, seat):
    return 1 / view.num_players if view.winner < 0 else 1.0 * (seat == view.winner)


@compiled
def resample(state):
    deal(state)
    state.numbers[state.seen.seat] = state.seen.number


@compiled
def write_view(view, row):
    row[0] = view.number / 50 - 1


@compiled
def write_state(state, row):
    for seat in range(MAX_PLAYERS):
        row[seat] = state.numbers[seat] / 100


GAME = Game(
    name="high_card",
    title="High Card",
    actions=("keep", "draw"),
    rules=RuleOptions,
    state=State,
    view=HighCardView,
    deal=deal,
    begin=begin,
    step=step,
    observe=observe,
    legal_action_mask=legal_action_mask,
    pot_share=pot_share,
    resample=resample,
    encoders={"features": Encoding(Layout(Part("number", 1, "the seat's")), write_view, -1.0)},
    whole_state=Encoding(Layout(Part("numbers", MAX_PLAYERS, "every seat's")), write_state),
)
