"""The `cards` network of Banka bäver, and the inputs of its all-seeing critic.

`cards` looks at the places nearest to play. One small network reads the card in each, and every two
are compared by rank, so that what is learnt of one rank holds for the others. Which places make a
match, and what a court card does, is left to be learnt.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from kortspel.banka_baver.encoders.plain import PLACE
from kortspel.banka_baver.rules import DEBT, would_match
from kortspel.banka_baver.state import PILE, BankaState
from kortspel.cards import DECK_SIZE, UNKNOWN
from kortspel.engine.cards import NUM_RANKS, rank_of
from kortspel.engine.compiling import compiled
from kortspel.engine.encoders import Encoder
from kortspel.engine.intrinsics import count
from kortspel.engine.layout import Encoding, Layout, Part, Row
from kortspel.engine.state import MAX_PLAYERS, left_of
from kortspel_agents.networks.architecture import Layered, Moments, Outputs, head, through
from kortspel_agents.networks.layers import Array, Floats, Layers

# The heaps that it looks into, and how far from the top. The last is the pile's bottom card.
_OWN, _NEXT_SEAT, _NEXT_TO_LAY, _PILE, _BOTTOM = range(5)
_DEPTHS = {_OWN: 5, _NEXT_SEAT: 4, _NEXT_TO_LAY: 2, _PILE: 2, _BOTTOM: 1}
_PLACES = [(heap, depth) for heap, deepest in _DEPTHS.items() for depth in range(deepest)]
_PAIRS = list(combinations(range(len(_PLACES)), 2))
_CARD_SIZE = NUM_RANKS + 1  # its rank, if it has been shown, and whether a card lies there
_CARD_WIDTH = 6


def _floats(rows: object) -> Floats:
    return np.array(rows, np.float32)


_SEATS = np.arange(MAX_PLAYERS)
_CARDS_BEFORE = _floats(DECK_SIZE * (_SEATS[:, None] < _SEATS))  # from the stacks' shares
_SUM, _CARDS_IN_ALL = np.ones((MAX_PLAYERS, 1), np.float32), _floats([[DECK_SIZE]] * MAX_PLAYERS)
_HEAP_OF = _floats([[heap == own for own, _ in _PLACES] for heap in _DEPTHS])
_DEPTH_OF = _floats([depth for _, depth in _PLACES])
_DIFFERENCE = _floats([[(i == a) - (i == b) for a, b in _PAIRS] for i in range(len(_PLACES))])
# Each unshown card gets a number of its own, far from any rank's.
_APART = _floats([2 * NUM_RANKS * (place + 1) for place in range(len(_PLACES))])
_RANK_AND_SHOWN = _floats([(rank, 1) for rank in range(NUM_RANKS)])
_NONE, _ONE, _DECK = _floats(0), _floats(1), _floats(DECK_SIZE)


class BankaCardsNetwork(Layered):
    kind, encoders = "cards", ("cards-v1",)

    def __init__(self, encoder: Encoder, hidden: tuple[int, ...]) -> None:
        super().__init__(encoder, hidden)
        self._at = at = encoder.layout
        self._columns = [
            *range(at["seated"].start, at["to_act"].start),
            *range(at["middle"].start, at["rules"].stop),
        ]
        self._plain = len(self._columns) + len(_PAIRS)  # the inputs that come before the cards
        self.inputs = self._plain + len(_PLACES) * _CARD_SIZE

    def widths(self) -> dict[str, tuple[int, ...]]:
        joined = self._plain + len(_PLACES) * _CARD_WIDTH
        return {
            "card": (_CARD_SIZE, _CARD_WIDTH),
            "trunk": (joined, self.hidden[0]),
            "actor": (*self.hidden, self.actions),
            "critic": (*self.hidden, 1),
        }

    def pick(self, layers: Layers[Array], observations: Array) -> Array:
        rows, filled = self._places(layers, observations)
        grids = layers.reshaped(observations[:, self._at["places"]], -1, DECK_SIZE, PLACE.size)
        ranks = layers.rows_at(grids[..., :NUM_RANKS], rows) * filled[..., None]
        numbers = layers.times(ranks, _RANK_AND_SHOWN)
        unshown = layers.constant(_ONE) - numbers[..., 1]
        apart = layers.times(numbers[..., 0] + unshown * layers.constant(_APART), _DIFFERENCE)
        cards = layers.side_by_side(ranks, filled[..., None])
        return layers.side_by_side(
            layers.columns(observations, self._columns),
            layers.is_near(apart, _NONE),
            layers.reshaped(cards, -1, len(_PLACES) * _CARD_SIZE),
        )

    def _places(self, layers: Layers[Array], observations: Array) -> tuple[Array, Array]:
        """Each place's row among the observation's places, and whether a card lies there."""
        at, one, deck = self._at, layers.constant(_ONE), layers.constant(_DECK)
        shares, to_lay = observations[:, at["stack_sizes"]], observations[:, at["next_to_lay"]]
        starts, sizes = layers.times(shares, _CARDS_BEFORE), shares * deck
        pile_start = layers.times(shares, _CARDS_IN_ALL)
        pile_size = observations[:, at["middle"]][:, :1] * deck
        starts = layers.side_by_side(
            starts[:, :2],
            layers.times(starts * to_lay, _SUM),
            pile_start,
            pile_start + pile_size - one,
        )
        sizes = layers.side_by_side(
            sizes[:, :2], layers.times(sizes * to_lay, _SUM), pile_size, pile_size
        )
        depths = layers.constant(_DEPTH_OF)
        below = layers.relu(layers.times(sizes, _HEAP_OF) - depths)
        return layers.times(starts, _HEAP_OF) + depths, one - layers.is_near(below, _NONE)

    def input_moments(self, picked: NDArray[np.float64]) -> Moments:
        mean, variance = super().input_moments(picked)
        mean[self._plain :] = variance[self._plain :] = 0  # cards stay as they are
        return mean, variance

    def run(self, layers: Layers[Array], inputs: Array, with_critic: bool) -> Outputs[Array]:
        cards = layers.reshaped(inputs[:, self._plain :], -1, _CARD_SIZE)
        cards = layers.reshaped(layers.linear("card.0", cards), -1, len(_PLACES) * _CARD_WIDTH)
        signal = layers.side_by_side(inputs[:, : self._plain], cards)
        signal, depth = through(layers, "trunk", range(1), signal), len(self.hidden) - 1
        logits = head(layers, "actor", depth, signal)
        values = head(layers, "critic", depth, signal) if with_critic else logits
        return Outputs(logits, values[:, 0], inputs[:, :0])

    def activations(self) -> int:
        return self.inputs + 2 * sum(self.hidden)


_CRITICS_SEATS, _DEPTH, _PER_CARD = 4, 4, 3
_PER_SEAT = 3 + _DEPTH * _PER_CARD
_LAYOUT = Layout(
    Part(
        "seats",
        _CRITICS_SEATS * _PER_SEAT,
        "in turn from the seat to act: whether it lays next, whether it is owed, the debts of all "
        "its unshown cards, and of its top cards whether each is unshown, its debt, and its match",
    ),
    Part("pile", 2, "its share of the deck, and the cards owed over 4"),
)
_AT = _LAYOUT.at


@compiled
def _write(state: BankaState, row: Row) -> None:
    view = state.seen
    seat = view.to_act
    for turn in range(min(count(view.playing), _CRITICS_SEATS)):
        at, slot = _AT.seats + turn * _PER_SEAT, view.front[seat]
        row[at], row[at + 1] = seat == view.next_to_lay, seat == view.claimant
        for depth in range(view.size[seat]):
            card, unshown = state.deck[slot], view.face[slot] == UNKNOWN
            row[at + 2] += unshown * DEBT[rank_of(card)] / 20
            if depth < _DEPTH:
                own = at + 3 + depth * _PER_CARD
                row[own], row[own + 1] = unshown, DEBT[rank_of(card)] / 4
                row[own + 2] = would_match(view, card)
            slot = view.behind[slot]
        seat = left_of(seat, view.playing)
    row[_AT.pile], row[_AT.pile + 1] = view.size[PILE] / DECK_SIZE, view.owed / 4


CRITIC_INPUTS = Encoding(_LAYOUT, _write)
