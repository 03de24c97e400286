"""The suite's opponents and scenarios in Stop the Bus. A released suite never changes."""

import numpy as np

from kortspel.cards import DECK_SIZE
from kortspel.engine.cards import rank_of, suit_of
from kortspel.engine.chance import below, draw, uniform
from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.intrinsics import lowest, scratch
from kortspel.engine.sets import CardSet, has, only, without, without_lowest
from kortspel.engine.state import left_of
from kortspel.engine.structs import Array
from kortspel.stop_the_bus.ranking import (
    FLUSH,
    NUM_HANDS,
    RANKING,
    SHARE_BEATEN,
    strength,
    strongest_with,
)
from kortspel.stop_the_bus.rules import bus_has_stopped, legal_action_mask
from kortspel.stop_the_bus.state import AND_STOP, HAND_SIZE, KEEP, NUM_SWAPS, BusView, slots_swapped
from kortspel_agents.description import Bots, duels, table

_HASTY, _PATIENT, _CARELESS, _MISER, _RECKONER, _GAMBLER, _COLLECTOR = range(7)

# By strength, the hands that it beats. Whole numbers add up alike on every machine.
_BEATEN: Array[int] = np.array(np.rint(SHARE_BEATEN * 2 * NUM_HANDS) // 2, np.int64)
_STRONG, _VERY_STRONG = (int(np.searchsorted(SHARE_BEATEN, share)) for share in (0.8, 0.93))
_LOWEST_FLUSH = next(place for place, (kind, *_) in enumerate(RANKING) if kind == FLUSH)
_NO_SLOT = -1
_GUESSES = 24  # at the next player's hand
_GUESSES_TO_WIN = 12


@inlined
def _hand_after(view: BusView, swap: int) -> tuple[int, int, int]:
    """The two cards kept, and the one taken."""
    given, taken = slots_swapped(swap)
    return view.hand[0 if given else 1], view.hand[1 if given == 2 else 2], view.table[taken]


@inlined
def _table_after(view: BusView, swap: int) -> tuple[int, int, int]:
    given, taken = slots_swapped(swap)
    return view.table[0 if taken else 1], view.table[1 if taken == 2 else 2], view.hand[given]


@compiled
def _strength_after(view: BusView, swap: int) -> int:
    a, b, c = _hand_after(view, swap)
    return strength(a, b, c)


@compiled
def _strongest_swap(view: BusView, overlooked_slot: int) -> int:
    best, best_strength = 0, -1
    for swap in range(NUM_SWAPS):
        after = _strength_after(view, swap)
        if slots_swapped(swap)[1] != overlooked_slot and after > best_strength:
            best, best_strength = swap, after
    return best


@compiled
def _move(view: BusView, swap: int, stop: bool) -> int:
    """The action for a swap. On its last move, it keeps a hand that the swap would not improve."""
    held, stopped = strength(view.hand[0], view.hand[1], view.hand[2]), bus_has_stopped(view)
    may_keep = (stop or stopped) and has(legal_action_mask(view), KEEP)
    if may_keep and held >= _strength_after(view, swap):
        return KEEP
    return swap + AND_STOP if stop and not stopped else swap


@compiled
def _stop_at(view: BusView, swap: int, least_strength: int) -> int:
    return _move(view, swap, _strength_after(view, swap) >= least_strength)


@compiled
def _guess_next_hand(view: BusView, rng_key: int, hand: Array[int]) -> None:
    """The cards that the next player is known to hold, and any others that are not in sight."""
    placed: CardSet = 0
    for seat in range(view.num_players):
        placed |= view.known[seat]
    for slot in range(HAND_SIZE):
        placed |= only(view.hand[slot]) | only(view.table[slot])
    known, draws = view.known[left_of(view.seat, without(view.playing, view.seat))], 0
    for slot in range(HAND_SIZE):
        if known:
            hand[slot], known = lowest(known), without_lowest(known)
            continue
        card = view.hand[0]
        while has(placed, card):
            card, draws = below(DECK_SIZE, rng_key, draws), draws + 1
        hand[slot], placed = card, placed | only(card)


@inlined
def _best_with(hand: Array[int], card: int) -> int:
    return strongest_with(hand[0], hand[1], hand[2], card)


@compiled
def _weigh_swaps(view: BusView, rng_key: int, leads: Array[int], wins: Array[int]) -> None:
    """Over the guesses: each swap's lead on the next player's best answer, and how often it wins.

    In the lead, what the swap leaves to that player counts fourfold.
    """
    hand = scratch(HAND_SIZE, np.int64)
    for swap in range(NUM_SWAPS):
        leads[swap] = wins[swap] = 0
    for guess in range(_GUESSES):
        _guess_next_hand(view, draw(rng_key, guess), hand)
        for swap in range(NUM_SWAPS):
            a, b, c = _table_after(view, swap)
            answer = max(_best_with(hand, a), _best_with(hand, b), _best_with(hand, c))
            own = _strength_after(view, swap)
            leads[swap] += _BEATEN[own] - 4 * _BEATEN[answer]
            wins[swap] += own > answer


@compiled
def _mind_the_next_player(view: BusView, rng_key: int, by_odds: bool) -> int:
    leads, wins = scratch(NUM_SWAPS, np.int64), scratch(NUM_SWAPS, np.int64)
    _weigh_swaps(view, rng_key, leads, wins)
    best = _strongest_swap(view, _NO_SLOT)
    merits = wins if by_odds else leads
    for swap in range(NUM_SWAPS):
        best = swap if merits[swap] > merits[best] else best
    if by_odds:
        return _move(view, best, wins[best] >= _GUESSES_TO_WIN)
    return _stop_at(view, best, _STRONG)


@compiled
def _swap_for_a_suit(view: BusView) -> int:
    """A flush or better if it can, or else two high cards of one suit."""
    best = _strongest_swap(view, _NO_SLOT)
    if _strength_after(view, best) >= _LOWEST_FLUSH:
        return best
    best_ranks = 0
    for swap in range(NUM_SWAPS):
        a, b, c = _hand_after(view, swap)
        ranks = max(_ranks_if_suited(a, b), _ranks_if_suited(a, c), _ranks_if_suited(b, c))
        if ranks > best_ranks:
            best, best_ranks = swap, ranks
    return best


@inlined
def _ranks_if_suited(a: int, b: int) -> int:
    return rank_of(a) + rank_of(b) if suit_of(a) == suit_of(b) else 0


@compiled
def _choose(style: int, view: BusView, rng_key: int) -> int:
    if style == _CARELESS:
        return _stop_at(view, _strongest_swap(view, below(HAND_SIZE, rng_key, 0)), _STRONG)
    strongest = _strongest_swap(view, _NO_SLOT)
    if style == _HASTY or bus_has_stopped(view):
        return _move(view, strongest, True)
    if style == _PATIENT:
        return _stop_at(view, strongest, _VERY_STRONG)
    if style == _GAMBLER:
        share = _BEATEN[_strength_after(view, strongest)] / NUM_HANDS
        return _move(view, strongest, uniform(rng_key, 0) < share * share)
    if style == _COLLECTOR:
        return _stop_at(view, _swap_for_a_suit(view), _LOWEST_FLUSH)
    return _mind_the_next_player(view, rng_key, style == _RECKONER)


STYLES = Bots[BusView](
    names=(
        *("train-hasty", "train-patient", "train-careless"),
        *("heldout-miser", "heldout-reckoner", "heldout-gambler", "heldout-collector"),
    ),
    choose=_choose,
)


SUITE_V1 = (
    *duels("greedy train-hasty train-patient train-careless train-novice pretrained", 4000),
    table("train-three", "pretrained train-hasty", 1500),
    table("train-four", "greedy pretrained train-patient", 1000),
    table("train-six", "train-careless greedy train-novice train-hasty pretrained", 400),
    table("train-stand-pat", "train-novice pretrained", 1500, stand_pat=True),
    table("train-one-token", "pretrained greedy train-hasty", 1000, tokens=1, max_turns=2),
    *duels("heldout-miser heldout-gambler heldout-collector heldout-reckoner", 4000),
    *duels("heldout-amateur heldout-veteran", 4000),
    table("heldout-three", "heldout-veteran heldout-gambler", 1500),
    table("heldout-four", "heldout-reckoner heldout-veteran heldout-collector", 1000),
    table(
        "heldout-six",
        "heldout-miser heldout-reckoner heldout-amateur heldout-gambler heldout-veteran",
        400,
    ),
    table("heldout-stand-pat", "heldout-amateur heldout-veteran", 1500, stand_pat=True),
    table(
        "heldout-one-token",
        "heldout-veteran heldout-miser heldout-gambler",
        1000,
        tokens=1,
        max_turns=2,
    ),
)

TRACK_STEPS = {"features": 4_000_000, "bare cards": 4_000_000, "memory": 24_000_000}
