"""`reflex` and `counter`, and how `search` plays Banka bäver out."""

from typing import Any

from kortspel.banka_baver.forecast import worth
from kortspel.banka_baver.heaps import PENALTIES, PILE, front_card
from kortspel.banka_baver.rules import (
    POUNCE,
    SLAP,
    WAIT,
    fill_in,
    legal,
    open_window,
    play,
    would_match,
)
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.intrinsics import count
from kortspel.engine.moves import move
from kortspel.engine.state import State, ViewRecord, has
from kortspel_agents.baselines.catalogue import Baselines, Playouts

_PILES_AHEAD = 2


@inlined
def _reflex(view: ViewRecord) -> Any:
    return SLAP if view.match else WAIT


@inlined
def _counter(view: ViewRecord) -> Any:
    if not view.match and has(legal(view), POUNCE):
        # A card never shown has no rank, so it matches nothing.
        return POUNCE * would_match(view, front_card(view, view.next_to_lay))
    return _reflex(view)


@inlined
def _choose(script: int, view: ViewRecord) -> Any:
    return _counter(view) if script else _reflex(view)


@compiled
def _imagine(state: State) -> None:
    """Those who chose earlier in this window are taken to have played as `counter`."""
    view = state.seen
    fill_in(state)
    open_window(view)
    while view.to_act != view.seat:
        move(play, state, _counter(view))


@inlined
def _piles_later(view: ViewRecord, start: ViewRecord) -> Any:
    return view.piles_taken >= start.piles_taken + _PILES_AHEAD


@inlined
def _worth_held(view: ViewRecord, seat: int) -> Any:
    in_the_middle = (worth(view, PILE) + worth(view, PENALTIES)) / count(view.playing)
    return worth(view, seat) + in_the_middle if has(view.playing, seat) else 0.0


BASELINES = Baselines(
    names=("reflex", "counter"),
    choose=_choose,
    playouts=Playouts(32, _imagine, _counter, _piles_later, _worth_held),
)
