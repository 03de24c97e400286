"""The `features` encoder of Banka bäver, with its forecast of how the pile would end."""

import numpy as np

from kortspel.banka_baver.rules import (
    DEBT,
    debt_after,
    hands_over,
    matches,
    owner,
    who_lays,
    would_match,
)
from kortspel.banka_baver.state import NUM_HEAPS, PENALTIES, PILE, BankaView, back_card, front_card
from kortspel.cards import DECK_SIZE, UNKNOWN
from kortspel.engine.cards import rank_of
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.intrinsics import copy_array, count, lowest, scratch
from kortspel.engine.lanes import IntLanes, as_floats, lanes_of, larger, places, write_columns
from kortspel.engine.layout import Encoding, Layout, Part, Row
from kortspel.engine.sets import SeatSet, has, minus, only_if, without, without_lowest
from kortspel.engine.state import NOBODY, left_of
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
    """The extra worth of each set of the eight cards of two ranks."""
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


_OWN_AHEAD, _OPPONENT_AHEAD = places(range(6)), places(range(4))
_MOST_PENALTIES = 3

LAYOUT = Layout(
    Part("match", 1, "whether the pile is a match"),
    Part("next_matches", 1, "the chance that the next card matches, if all wait"),
    Part(
        "next_layer", 3, "whether the seat lays next, its opponent does, or the pile is handed over"
    ),
    Part("claimant", 2, "whether the seat is the claimant, or another is"),
    Part("owed", 4, "whether 1, 2, 3 or 4 cards are owed"),
    Part("lays_in", 4, "whether 0, 1, 2 or more cards come before the seat's on this pile"),
    Part("players", 2, "1 / the number of opponents still in, and whether there is just one"),
    Part(
        "cards", 4, "the share of the deck in the middle, the seat's, its opponent's, the leader's"
    ),
    Part("worth", 4, "the same by worth: a jack is 9 cards, queen 6, king 4, ace 3, unknown 2"),
    Part("jacks", 3, "the known share of the jacks in the middle, the seat's and its opponent's"),
    Part("short", 2, "1 / (1 + cards), for the seat and its opponent"),
    Part("lost_turn", 2, "for the seat and its opponent"),
    Part("unshown", 1, "the share of the deck that has never been shown"),
    Part("rules", 4, "`pounce`, `early_rate`, whether early costs a card, the seat's speed edge"),
    Part(
        "own_next",
        2 * len(_OWN_AHEAD),
        "the seat's next cards: 1 / the debt, and 1 if it would match",
    ),
    Part(
        "rival_next",
        2 * len(_OPPONENT_AHEAD),
        "the same for its opponent, the next other seat to lay",
    ),
    Part(
        "forecasts",
        (_MOST_PENALTIES + 2) * FORECAST.size,
        "how the pile ends if the seat pays 0, 1, 2 or 3 penalty cards now, or its opponent pays 1 "
        "(as does the seat, if it is about to lay a match); "
        "blank on a match, and all but the first where the seat has no part in the pile",
    ),
)
_AT, _FORECAST_SIZE = LAYOUT.at, FORECAST.size
# By rank. Then come an unknown card, which is marked below 0, and no card.
_THREAT = np.array([1 / debt if debt else 0 for debt in list(DEBT)[:-1]] + [-0.25, 0], np.float32)
_NO_CARD = len(_THREAT) - 1
# By a number of cards, since looking up is quicker than converting and dividing.
_SIZES = np.arange(DECK_SIZE + 1)
_OF_THE_DECK = _SIZES.astype(np.float32) * np.float32(1 / DECK_SIZE)
_SHORT = (1 - _SIZES / (_SIZES + 1)).astype(np.float32)
_QUARTERS = _SIZES.astype(np.float32) / 4


@compiled
def write_features(view: BankaView, row: Row) -> None:
    seat = view.seat
    opponents = without(view.playing, seat)
    row[_AT.players] = ONE_IN[count(opponents)]
    row[_AT.players + 1] = count(opponents) == 1
    if not opponents or not has(view.playing, seat):
        return
    opponent = opponent_among(view, opponents)
    pot = worth(view, PILE) + worth(view, PENALTIES)
    _write_standing(view, opponents, opponent, pot, row)
    if not view.size[PILE]:  # truncated between two piles
        return
    _write_window(view, opponent, row)
    _write_next_cards(view, seat, _OWN_AHEAD, row, _AT.own_next)
    _write_next_cards(view, opponent, _OPPONENT_AHEAD, row, _AT.rival_next)
    if view.match:  # the pile is about to be slapped
        return

    lays_in = write_forecast(view, 0, opponent, 0, pot, row, _AT.forecasts)
    if lays_in != NEVER:
        row[_AT.lays_in + min(lays_in, 3)] = 1.0
    for penalties in range(1, _MOST_PENALTIES + 1):
        at = _AT.forecasts + penalties * _FORECAST_SIZE
        # Paying changes nothing for a seat that would not lay: those forecasts stay blank.
        if lays_in != NEVER and penalties <= view.size[seat]:
            write_forecast(view, penalties, opponent, 0, pot, row, at)
    if lays_in != NEVER or view.claimant == seat:
        at = _AT.forecasts + (_MOST_PENALTIES + 1) * _FORECAST_SIZE
        # A foul that takes away the seat's own matching card leaves a pouncing opponent to pay.
        lure = int(row[_AT.next_layer] * row[_AT.next_matches])
        write_forecast(view, lure, opponent, 1, pot, row, at)


@inlined
def opponent_among(view: BankaView, opponents: SeatSet) -> int:
    """The next other seat to lay."""
    return left_of(view.lays_after, opponents & view.holding or opponents)


@inlined
def _write_standing(view: BankaView, opponents: SeatSet, opponent: int, pot: int, row: Row) -> None:
    seat, leader = view.seat, opponent
    fastest = view.reaction_ms[opponent]
    while opponents:
        other = lowest(opponents)
        leader = other if view.size[other] > view.size[leader] else leader
        fastest = min(fastest, view.reaction_ms[other])
        opponents = without_lowest(opponents)

    row[_AT.cards] = _OF_THE_DECK[view.size[PILE] + view.size[PENALTIES]]
    row[_AT.worth] = SCALED[pot]
    row[_AT.jacks] = _QUARTERS[count((view.shown[PILE] | view.shown[PENALTIES]) & JACKS)]
    _write_stack(view, seat, 0, row)
    _write_stack(view, opponent, 1, row)
    _write_stack(view, leader, 2, row)
    row[_AT.unshown] = _OF_THE_DECK[count(view.unshown)]
    row[_AT.rules] = view.pounce
    row[_AT.rules + 1] = view.early_rate
    row[_AT.rules + 2] = view.early_costs_card
    row[_AT.rules + 3] = min(max((fastest - view.reaction_ms[seat]) / 400, -1.0), 1.0)


@inlined
def _write_stack(view: BankaView, seat: int, place: int, row: Row) -> None:
    """The places are the viewer's, its opponent's and the leader's."""
    row[_AT.cards + 1 + place] = _OF_THE_DECK[view.size[seat]]
    row[_AT.worth + 1 + place] = np.float32(min(worth(view, seat), 128)) / np.float32(128)
    if place < 2:
        row[_AT.jacks + 1 + place] = _QUARTERS[count(view.shown[seat] & JACKS)]
        row[_AT.short + place] = _SHORT[view.size[seat]]
        row[_AT.lost_turn + place] = has(view.lost_turn, seat)


@inlined
def _write_window(view: BankaView, opponent: int, row: Row) -> None:
    row[_AT.match] = view.match
    row[_AT.next_layer] = view.next_to_lay == view.seat
    row[_AT.next_layer + 1] = view.next_to_lay == opponent
    row[_AT.next_layer + 2] = view.next_to_lay == NOBODY
    row[_AT.claimant + (view.claimant != view.seat)] = view.claimant != NOBODY
    row[_AT.owed + max(view.owed - 1, 0)] = view.owed > 0
    if view.next_to_lay != NOBODY:
        card = front_card(view, view.next_to_lay)
        if card == UNKNOWN:
            matching = 0xF << (back_card(view, PILE) & ~3) | 0xF << (front_card(view, PILE) & ~3)
            row[_AT.next_matches] = count(view.unshown & matching) / count(view.unshown)
        else:
            row[_AT.next_matches] = would_match(view, card)


@inlined
def _write_next_cards(view: BankaView, seat: int, ahead: IntLanes, row: Row, at: int) -> None:
    face, behind, a = view.face, view.behind, view.front[seat]
    b = behind[a]
    c = behind[b]
    d = behind[c]
    e = behind[d]
    cards = lanes_of((face[a], face[b], face[c], face[d], face[e], face[behind[e]]))[ahead]
    past_the_end = lanes_of((0, 1, 2, 3, 4, 5))[ahead] >= view.size[seat]
    ranks = larger(cards >> 2, past_the_end * _NO_CARD)
    top, bottom = rank_of(back_card(view, PILE)), rank_of(front_card(view, PILE))
    write_columns(row, at, 2, (_THREAT[ranks], as_floats((ranks == top) | (ranks == bottom))))


FEATURES = Encoding(LAYOUT, write_features, -1.0)
