"""How the pile would end, by the known cards alone, if nobody slapped wrongly from now on."""

import numpy as np

from kortspel.banka_baver.heaps import back_card, front_card
from kortspel.banka_baver.rules import debt_after, hands_over, matches, owner, who_lays
from kortspel.banka_baver.state import NUM_HEAPS, PILE, BankaView
from kortspel.cards import UNKNOWN
from kortspel.engine.compiling import inlined
from kortspel.engine.intrinsics import copy_array, count, scratch
from kortspel.engine.layout import Layout, Part, Row
from kortspel.engine.sets import minus, only_if
from kortspel.engine.state import NOBODY
from kortspel.engine.structs import Array

# A card's worth by rank, in plain cards: a jack is the hardest to pay for. The last is unknown.
WORTH: Array[int] = np.array([1] * 9 + [9, 6, 4, 3, 2], np.int64)
JACKS = 0xF << 36

FORECAST = Layout(
    Part("won", 1, "the pile is handed to the seat"),
    Part("lost", 1, "the pile is handed to another"),
    Part("match", 1, "a match comes first; if none of these three, an unknown card does"),
    Part("claim", 1, "the claimant by then: 1 for the seat, -1 for another"),
    Part("soon", 1, "1 / the cards laid by then, counting the window now"),
    Part("own_stake", 1, "the worth of the cards that the seat adds"),
    Part("their_stake", 1, "the worth of the cards that the others add"),
    Part("gain", 1, "the worth won (above 0) or lost, a match counting as an even race"),
)
_OF = FORECAST.at
NEVER = 64
ONE_IN = 1 / np.arange(NEVER, dtype=np.float32).clip(1)


def _worth_beyond_one(lowest_rank: int) -> Array[int]:
    """For each set of the eight cards of two ranks."""
    each = [WORTH[lowest_rank + card // 4] - 1 for card in range(8)]
    held = np.arange(256)[:, None] >> np.arange(8) & 1
    extras: Array[int] = np.array(held @ each, np.int64)
    return extras


_JACKS_AND_QUEENS, _KINGS_AND_ACES = _worth_beyond_one(9), _worth_beyond_one(11)


@inlined
def worth(view: BankaView, heap: int) -> int:
    shown, size = view.shown[heap], view.size[heap]
    extra = _JACKS_AND_QUEENS[shown >> 36 & 255] + _KINGS_AND_ACES[shown >> 44 & 255]
    return size + extra + (WORTH[UNKNOWN >> 2] - 1) * (size - count(shown))


@inlined
def _pay(view: BankaView, fronts: Array[int], sizes: Array[int], payer: int, penalties: int) -> int:
    """Returns the worth of the cards paid."""
    paid = 0
    for _ in range(min(penalties, view.size[payer])):
        paid += WORTH[view.face[fronts[payer]] >> 2]
        fronts[payer] = view.behind[fronts[payer]]
        sizes[payer] -= 1
    return paid


@inlined
def write_forecast(
    view: BankaView, own_pays: int, opponent: int, opponent_pays: int, pot: int, row: Row, at: int
) -> int:
    """The viewer and its opponent first pay so many penalty cards into a pile worth `pot`.

    Returns how many cards are laid before the viewer's first, or NEVER.
    """
    fronts, sizes = scratch(NUM_HEAPS, np.uint8), scratch(NUM_HEAPS, np.uint8)
    copy_array(fronts, view.front)
    copy_array(sizes, view.size)
    seat = view.seat
    own_stake = _pay(view, fronts, sizes, seat, own_pays)
    staked = own_stake + _pay(view, fronts, sizes, opponent, opponent_pays)
    holding = minus(
        view.holding, only_if(not sizes[seat], seat) | only_if(not sizes[opponent], opponent)
    )

    layer, claimant, owed = view.layer, view.claimant, view.owed
    after, lost_turn = view.lays_after, view.lost_turn
    top, bottom = back_card(view, PILE), front_card(view, PILE)
    laid, own_first, match, unknown = 0, NEVER, False, False
    while not (match | unknown | hands_over(holding, layer, claimant, owed)):
        layer, lost_turn = who_lays(holding, after, claimant, lost_turn)
        slot = fronts[layer]
        card = view.face[slot]
        fronts[layer] = view.behind[slot]
        sizes[layer] -= 1
        holding = minus(holding, only_if(not sizes[layer], layer))
        own = layer == view.seat
        own_first = min(own_first, laid if own else NEVER)
        staked += WORTH[card >> 2]
        own_stake += WORTH[card >> 2] * own
        laid += 1
        match, unknown, top = matches(card, top, bottom), card == UNKNOWN, card
        claimant, owed, after = debt_after(card, layer, claimant, owed)

    handed_over = not (match | unknown)
    won = handed_over & (owner(layer, claimant) == view.seat)
    race = np.float32(not handed_over) * ONE_IN[count(view.playing)]
    row[at + _OF.won] = won
    row[at + _OF.lost] = handed_over & (not won)
    row[at + _OF.match] = match
    row[at + _OF.claim] = 2 * (claimant == view.seat) - (claimant != NOBODY)
    row[at + _OF.soon] = ONE_IN[laid + 1]
    row[at + _OF.own_stake] = SCALED[own_stake]
    row[at + _OF.their_stake] = SCALED[staked - own_stake]
    chance = np.float32(won) + race
    row[at + _OF.gain] = scaled(chance * np.float32(pot + staked) - np.float32(own_stake))
    return own_first


@inlined
def scaled(amount: float | np.float32) -> np.float32:
    """A worth as -1 to 1."""
    return np.float32(amount) / (abs(np.float32(amount)) + np.float32(24))


SCALED = np.array([scaled(amount) for amount in range(256)])  # by worth: the whole deck has less
