"""`reflex` and `counter`, and how `search` plays Banka bäver out."""

from kortspel.banka_baver.encoders.features import worth
from kortspel.banka_baver.rules import (
    POUNCE,
    SLAP,
    WAIT,
    legal_action_mask,
    open_window,
    step,
    would_match,
)
from kortspel.banka_baver.state import PENALTIES, PILE, BankaState, BankaView, front_card, resample
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.intrinsics import count
from kortspel.engine.sets import has
from kortspel.engine.steps import make_move
from kortspel_agents.description import Bots, FlatPlayouts

_PILES_AHEAD = 2


@inlined
def _reflex(view: BankaView) -> int:
    return SLAP if view.match else WAIT


@inlined
def _counter(view: BankaView) -> int:
    if not view.match and has(legal_action_mask(view), POUNCE):
        # A card never shown has no rank, so it matches nothing.
        return POUNCE * would_match(view, front_card(view, view.next_to_lay))
    return _reflex(view)


@inlined
def _choose(number: int, view: BankaView, rng_key: int) -> int:
    return _counter(view) if number else _reflex(view)


@compiled
def _determinize(state: BankaState) -> None:
    """Deals the hidden cards. Seats that chose earlier are taken to have played as `counter`."""
    view = state.seen
    resample(state)
    open_window(view)
    while view.to_act != view.seat:
        make_move(step, state, _counter(view))


@inlined
def _piles_later(view: BankaView, start: BankaView) -> bool:
    return view.piles_taken >= start.piles_taken + _PILES_AHEAD


@inlined
def _worth_held(view: BankaView, seat: int) -> float:
    in_the_middle = (worth(view, PILE) + worth(view, PENALTIES)) / count(view.playing)
    return worth(view, seat) + in_the_middle if has(view.playing, seat) else 0.0


BASELINES = Bots[BankaView](("reflex", "counter"), _choose)
FLAT_PLAYOUTS = FlatPlayouts[BankaState, BankaView](
    32, _determinize, _counter, _piles_later, _worth_held
)
