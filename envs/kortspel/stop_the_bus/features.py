"""The `features` encoder of Stop the Bus: the game in a few numbers, then ten candidate hands.

The hand and the table are six cards, numbered 0 to 5. Every hand within two swaps is one of
their twenty triples, so each triple is ranked once.
"""

from itertools import combinations
from typing import Any

import numpy as np

from kortspel.engine.compiling import compiled, inlined
from kortspel.engine.intrinsics import count, lowest, scratch
from kortspel.engine.layout import Candidates, Encoding, Layout, Part, squashed
from kortspel.engine.state import NOBODY, ViewRecord, has, left_of
from kortspel.stop_the_bus.odds import (
    BELOW,
    CERTAIN,
    LEVEL,
    MEAN_LEVEL,
    ONE_UNKNOWN,
    TAKING,
    TAKING_BLIND,
    pair_of,
)
from kortspel.stop_the_bus.ranking import SHARE_BEATEN, strength
from kortspel.stop_the_bus.rules import NUM_SWAPS

CANDIDATE = Layout(
    Part("strength", 1, "the share of all hands that it beats, cubed to spread the strong ones"),
    Part("best", 1, "1 if no swap gives a stronger hand"),
    Part("gap", 1, "its strength less that of the best swap"),
    Part("prospect", 1, "the best strength after one more swap with the table that it leaves"),
    Part("fallback", 1, "the same, if that table card is gone"),
    Part("unblocked", 1, "the same, if the next player takes the card that suits them best"),
    Part("draw", 1, "how good its best two cards are with a random third"),
    Part("offer", 1, "how good the next player's hand gets from the table that it leaves"),
    Part("sure_offer", 1, "the strength that the next player's known cards are sure of there"),
    Part("beats_next", 1, "an estimated chance of beating the next player after their swap"),
    Part("beats_another", 1, "an estimated chance of beating at least one of the other players"),
    Part("exposed", 1, "the share of its cards that the others would know"),
)
_NUM_CANDIDATES = NUM_SWAPS + 1
LAYOUT = Layout(
    Part("rivals", 3, "1 / the number of rivals still in; whether there is one; whether two"),
    Part("tokens", 4, "the seat's, the next player's, the poorest and richest rival's, squashed"),
    Part("stopped", 1, "whether the bus has stopped"),
    Part("last_to_play", 1, "whether the showdown follows this turn"),
    Part("first_turn", 1, "whether some player is yet to have a turn"),
    Part("laps", 2, "turns each so far, and left before the limit, squashed"),
    Part("next_known", 3, "whether 1, 2 or 3 of the next player's cards are known"),
    Part("next_holds", 1, "the next player's strength if known, else how good it should be"),
    Part("stand_pat", 1, "the rule option"),
    Part(
        "candidates",
        _NUM_CANDIDATES * CANDIDATE.size,
        "the hand after each of the nine swaps, in action order, then the hand as it is",
    ),
)
_AT, _OF, _CANDIDATE_SIZE = LAYOUT.at, CANDIDATE.at, CANDIDATE.size

_VALUE = (SHARE_BEATEN**3).astype(np.float32)
_TRIPLES = np.array(list(combinations(range(6), 3)), np.uint8)
_PAIRS = np.array(list(combinations(range(6), 2)), np.uint8)


def _index_candidates() -> list[Any]:
    triples, pairs = _TRIPLES.tolist(), _PAIRS.tolist()
    hands = [sorted({0, 1, 2, 3 + swap % 3} - {swap // 3}) for swap in range(NUM_SWAPS)]
    hands.append([0, 1, 2])
    tables = [sorted(set(range(6)) - set(hand)) for hand in hands]
    onward = [
        [[triples.index(sorted([*kept, card])) for kept in combinations(hand, 2)] for card in table]
        for hand, table in zip(hands, tables, strict=True)
    ]
    kept_pairs = [[pairs.index(list(kept)) for kept in combinations(hand, 2)] for hand in hands]
    own = [triples.index(hand) for hand in hands]
    return [np.array(index, np.uint8) for index in (own, hands, tables, onward, kept_pairs)]


# By candidate: its triple, its cards, the table's, the triples one swap on, and its pairs.
_TRIPLE, _HAND, _TABLE, _ONWARD, _KEPT_PAIRS = _index_candidates()


@compiled
def _write(view: ViewRecord, row: Any) -> None:
    rivals = view.playing & ~(1 << view.seat)
    if not has(view.playing, view.seat) or not rivals:
        row[_AT.rivals] = 1.0
        return
    next_player = left_of(view.seat, rivals)
    _write_game(view, rivals, next_player, row)

    cards = scratch(6, np.int64)
    for slot in range(3):
        cards[slot], cards[3 + slot] = view.hand[slot], view.table[slot]
    ranks, values = scratch(20, np.uint16), scratch(20, np.float32)
    for i in range(20):
        ranks[i] = strength(cards[_TRIPLES[i, 0]], cards[_TRIPLES[i, 1]], cards[_TRIPLES[i, 2]])
        values[i] = _VALUE[ranks[i]]
    _write_own_prospects(view, cards, values, row)
    _write_against_next(view.known[next_player], cards, ranks, values, row)
    _write_against_others(view, rivals & ~(1 << next_player), ranks, row)


@inlined
def _write_game(view: ViewRecord, rivals: int, next_player: int, row: Any) -> None:
    players = count(view.playing)
    row[_AT.rivals] = 1 / (players - 1)
    row[_AT.rivals + 1] = players == 2
    row[_AT.rivals + 2] = players == 3

    poorest = richest = view.tokens[next_player]
    while rivals:
        tokens = view.tokens[lowest(rivals)]
        poorest, richest = min(poorest, tokens), max(richest, tokens)
        rivals &= rivals - 1
    row[_AT.tokens] = squashed(view.tokens[view.seat] - 1, 1.0)
    row[_AT.tokens + 1] = squashed(view.tokens[next_player] - 1, 1.0)
    row[_AT.tokens + 2] = squashed(poorest - 1, 1.0)
    row[_AT.tokens + 3] = squashed(richest - 1, 1.0)

    stopped = view.stopper != NOBODY
    turns_left = max(view.max_turns * players - view.turns - 1, 0)
    row[_AT.stopped] = stopped
    row[_AT.last_to_play] = view.stopper == next_player if stopped else turns_left == 0
    row[_AT.first_turn] = view.turns + 1 < players
    row[_AT.laps] = squashed(view.turns, 2.0 * players)
    row[_AT.laps + 1] = squashed(turns_left, 1.0 * players)
    row[_AT.stand_pat] = view.stand_pat

    known = view.known[next_player]
    a, b, c = _cards_in(known)
    if known:
        row[_AT.next_known + count(known) - 1] = 1.0
    if count(known) == 3:
        row[_AT.next_holds] = _VALUE[strength(a, b, c)]
    elif count(known) == 2:
        row[_AT.next_holds] = MEAN_LEVEL[ONE_UNKNOWN + pair_of(a, b)]
    elif known:
        row[_AT.next_holds] = MEAN_LEVEL[TAKING_BLIND + (a >> 2)]


@inlined
def _write_own_prospects(view: ViewRecord, cards: Any, values: Any, row: Any) -> None:
    draws, exposed = scratch(15, np.float32), scratch(6, np.float32)
    for i in range(15):
        draws[i] = MEAN_LEVEL[np.uint64(pair_of(cards[_PAIRS[i, 0]], cards[_PAIRS[i, 1]]))]
    for slot in range(3):
        exposed[slot] = has(view.known[view.seat], cards[slot]) / 3
        exposed[3 + slot] = 1 / 3
    best = values[_TRIPLE[0]]
    for swap in range(1, NUM_SWAPS):
        best = max(best, values[_TRIPLE[swap]])

    for i in range(_NUM_CANDIDATES):
        at = _AT.candidates + i * _CANDIDATE_SIZE
        value = values[_TRIPLE[i]]
        a, b, c = _onward(values, i, 0), _onward(values, i, 1), _onward(values, i, 2)
        row[at + _OF.strength] = value
        row[at + _OF.best] = value >= best
        row[at + _OF.gap] = value - best
        row[at + _OF.prospect] = max(a, b, c)
        row[at + _OF.fallback] = max(min(a, b), min(max(a, b), c))
        row[at + _OF.draw] = _highest(draws, _KEPT_PAIRS[i])
        row[at + _OF.exposed] = exposed[_HAND[i, 0]] + exposed[_HAND[i, 1]] + exposed[_HAND[i, 2]]


@inlined
def _write_against_next(known: int, cards: Any, ranks: Any, values: Any, row: Any) -> None:
    """Each card left on the table is taken as an independent way for the next player to win."""
    sure, offers = scratch(6, np.uint16), scratch(6, np.float32)
    odds, more_odds = scratch(6, np.uint64), scratch(6, np.uint64)
    a, b, c = _cards_in(known)
    for i in range(6):
        card = cards[i]
        sure[i], odds[i], more_odds[i] = 0, CERTAIN, CERTAIN
        if count(known) == 3:
            sure[i] = max(strength(a, b, card), strength(a, c, card), strength(b, c, card))
        elif count(known) == 2:
            sure[i] = strength(a, b, card)
            odds[i], more_odds[i] = ONE_UNKNOWN + pair_of(a, card), ONE_UNKNOWN + pair_of(b, card)
        elif known:
            odds[i] = TAKING + pair_of(a, card)
        else:
            odds[i] = TAKING_BLIND + (card >> 2)
        offers[i] = max(_VALUE[sure[i]], MEAN_LEVEL[odds[i]], MEAN_LEVEL[more_odds[i]])

    for i in range(_NUM_CANDIDATES):
        at = _AT.candidates + i * _CANDIDATE_SIZE
        x, y, z = _TABLE[i, 0], _TABLE[i, 1], _TABLE[i, 2]
        rank, surest = ranks[_TRIPLE[i]], max(sure[x], sure[y], sure[z])
        level = LEVEL[rank]
        beats = BELOW[odds[x], level] * BELOW[odds[y], level] * BELOW[odds[z], level]
        beats *= BELOW[more_odds[x], level] * BELOW[more_odds[y], level]
        beats *= BELOW[more_odds[z], level] * np.float32(rank > surest)
        offer = max(offers[x], offers[y], offers[z])
        takes_x = offers[x] == offer
        takes_y = (offers[y] == offer) & ~takes_x
        row[at + _OF.offer] = offer
        row[at + _OF.sure_offer] = _VALUE[surest]
        row[at + _OF.beats_next] = beats
        row[at + _OF.unblocked] = max(
            _onward(values, i, 0) * np.float32(not takes_x),
            _onward(values, i, 1) * np.float32(not takes_y),
            _onward(values, i, 2) * np.float32(takes_x | takes_y),
        )


@inlined
def _write_against_others(view: ViewRecord, others: int, ranks: Any, row: Any) -> None:
    """The table will have changed by their turn, so only their own known cards count."""
    beats_none = scratch(_NUM_CANDIDATES, np.float32)
    for i in range(_NUM_CANDIDATES):
        beats_none[i] = 1.0
    while others:
        odds = np.uint64(_odds_of_hand(view.known[lowest(others)]))
        for i in range(_NUM_CANDIDATES):
            below = BELOW[odds, LEVEL[ranks[_TRIPLE[i]]]]
            beats_none[i] *= np.float32(1) - below * below * below  # three cards to choose from
        others &= others - 1
    for i in range(_NUM_CANDIDATES):
        row[_AT.candidates + i * _CANDIDATE_SIZE + _OF.beats_another] = 1 - beats_none[i]


@inlined
def _odds_of_hand(known: int) -> Any:
    a, b, c = _cards_in(known)
    if count(known) < 2:
        return TAKING_BLIND + (a >> 2 if known else 6)
    best = TAKING + pair_of(a, b)
    if count(known) == 3:
        for other in (TAKING + pair_of(a, c), TAKING + pair_of(b, c)):
            best = other if MEAN_LEVEL[other] > MEAN_LEVEL[best] else best
    return best


@inlined
def _cards_in(cards: int) -> tuple[Any, Any, Any]:
    """The lowest three of a set. Those past its size mean nothing."""
    rest = cards & (cards - 1)
    return lowest(cards), lowest(rest), lowest(rest & (rest - 1))


@inlined
def _onward(values: Any, candidate: int, table_slot: int) -> Any:
    return _highest(values, _ONWARD[candidate, table_slot])


@inlined
def _highest(values: Any, three: Any) -> Any:
    return max(values[three[0]], values[three[1]], values[three[2]])


# A candidate's two scores are for going on and for stopping; keeping the hand is a stop.
_GO_ON = tuple(2 * swap for swap in range(NUM_SWAPS))
_STOP = tuple(2 * candidate + 1 for candidate in range(_NUM_CANDIDATES))
FEATURES = Encoding(
    LAYOUT, _write, -1.0, Candidates(_NUM_CANDIDATES, CANDIDATE.size, 2, _GO_ON + _STOP)
)
