"""The suite's opponents and scenarios in Banka bäver. A released suite never changes."""

import numpy as np

from kortspel.banka_baver.encoders.features import FORECAST, NEVER, worth, write_forecast
from kortspel.banka_baver.rules import DEBT, POUNCE, SLAP, WAIT, legal_action_mask, would_match
from kortspel.banka_baver.state import PENALTIES, PILE, BankaView, back_card, front_card
from kortspel.cards import UNKNOWN
from kortspel.engine.cards import rank_of
from kortspel.engine.chance import below
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.intrinsics import count, scratch
from kortspel.engine.sets import has, without
from kortspel.engine.state import NOBODY, left_of
from kortspel_agents.description import Bots, duels, table

_GAMBLER, _FOULER, _FORGETFUL, _PLANNER, _TRICKSTER, _RAIDER, _SLEEPY = range(7)

_FORECAST_SIZE, _GAIN = FORECAST.size, FORECAST.at.gain
_MOST_FOULS = 3
_JACK = 9


@compiled
def _own_card(view: BankaView, place: int) -> int:
    """A card of the viewer's stack, counting from 0 at the top."""
    slot = view.front[view.seat]
    for _ in range(place):
        slot = view.behind[slot]
    return view.face[slot] if place < view.size[view.seat] else UNKNOWN


@inlined
def _may_pounce(view: BankaView) -> bool:
    return has(legal_action_mask(view), POUNCE)


@compiled
def _match_is_coming(view: BankaView) -> bool:
    return view.next_to_lay != NOBODY and would_match(view, front_card(view, view.next_to_lay))


@compiled
def _match_is_likely(view: BankaView) -> bool:
    """Whether the next card has never been shown, and over a tenth of such cards would match."""
    if front_card(view, view.next_to_lay) != UNKNOWN:
        return False
    top, bottom = rank_of(back_card(view, PILE)), rank_of(front_card(view, PILE))
    matching = 0xF << 4 * top | 0xF << 4 * bottom
    return 10 * count(view.unshown & matching) > count(view.unshown)


@compiled
def _court_card_is_just_too_deep(view: BankaView) -> bool:
    """Whether it is paying, and one foul would bring a court card into the payment."""
    if view.next_to_lay != view.seat or view.claimant == NOBODY:
        return False
    for place in range(view.owed + 1):
        if DEBT[rank_of(_own_card(view, place))]:
            return place == view.owed
    return False


@compiled
def _jack_is_near(view: BankaView) -> bool:
    """Whether a few fouls would bring a jack to the top of its stack."""
    for place in range(_MOST_FOULS + 1):
        if rank_of(_own_card(view, place)) == _JACK:
            return place > 0
    return False


@compiled
def _fouling_pays(view: BankaView) -> bool:
    """Whether the known cards favour a foul. It can foul once in each window before it lays."""
    forecast = scratch(_FORECAST_SIZE, np.float32)
    opponent = left_of(view.seat, without(view.playing, view.seat))
    pot = worth(view, PILE) + worth(view, PENALTIES)
    lays_in = write_forecast(view, 0, opponent, 0, pot, forecast, 0)
    if lays_in == NEVER:
        return False
    fair_gain = forecast[_GAIN]
    for fouls in range(1, min(lays_in + 1, _MOST_FOULS, view.size[view.seat] - 1) + 1):
        write_forecast(view, fouls, opponent, 0, pot, forecast, 0)
        if forecast[_GAIN] > fair_gain:
            return True
    return False


@compiled
def _choose(style: int, view: BankaView, rng_key: int) -> int:
    if view.match:
        return WAIT if style == _SLEEPY and below(4, rng_key, 0) == 0 else SLAP
    if style == _FORGETFUL and below(2, rng_key, 0) == 0:
        return WAIT
    if style != _SLEEPY and _may_pounce(view):
        if _match_is_coming(view):
            lures = style == _TRICKSTER and view.next_to_lay == view.seat
            return SLAP if lures and below(2, rng_key, 0) == 0 else POUNCE
        if style == _GAMBLER and _match_is_likely(view):
            return POUNCE
    if style == _GAMBLER:
        return WAIT
    if style == _RAIDER:
        return SLAP if _jack_is_near(view) else WAIT
    if style in (_FOULER, _FORGETFUL):
        return SLAP if _court_card_is_just_too_deep(view) else WAIT
    return SLAP if _fouling_pays(view) else WAIT


STYLES = Bots[BankaView](
    names=(
        *("train-gambler", "train-fouler", "train-forgetful"),
        *("heldout-planner", "heldout-trickster", "heldout-raider", "heldout-sleepy"),
    ),
    choose=_choose,
)


SUITE_V1 = (
    *duels("counter train-gambler train-fouler train-forgetful train-novice pretrained", 500),
    table("train-three", "pretrained train-fouler", 200),
    table("train-four", "counter pretrained train-novice", 100),
    table("train-six", "train-gambler train-fouler train-forgetful counter pretrained", 50),
    table("train-no-pounce", "train-novice pretrained", 200, pounce=False),
    table("train-costly-pounce", "pretrained", 500, early_rate=0.25, early_penalty="card"),
    *duels("heldout-raider heldout-sleepy heldout-planner heldout-trickster", 500),
    *duels("heldout-amateur heldout-veteran", 500),
    table("heldout-three", "heldout-veteran heldout-planner", 200),
    table("heldout-four", "heldout-raider heldout-veteran heldout-amateur", 100),
    table(
        "heldout-six",
        "heldout-sleepy heldout-planner heldout-trickster heldout-raider heldout-veteran",
        50,
    ),
    table("heldout-no-pounce", "heldout-amateur heldout-veteran", 200, pounce=False),
    table("heldout-costly-pounce", "heldout-veteran", 500, early_rate=0.25, early_penalty="card"),
)

TRACK_STEPS = {"features": 4_000_000, "bare cards": 6_000_000, "memory": 24_000_000}
