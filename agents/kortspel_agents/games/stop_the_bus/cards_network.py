"""The `cards` network of Stop the Bus. It is told which cards a move leaves where, and no more.

One small network reads every two cards, and another every three from their pairs. A pair is read
by its ranks, how far apart they lie, and whether its suits agree, so that what is learnt of one
suit or rank holds for the others. Which hands are good is left to be learnt.

The `events` encoder does not tell the next seat's known cards. There, a memory of the latest events
takes their place.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.cards import CARD_SIZE, NUM_RANKS
from kortspel.engine.encoders import Encoder
from kortspel.engine.event_encoding import NUM_LATEST
from kortspel.stop_the_bus.actions import NUM_SWAPS, slots_swapped
from kortspel_agents.networks.architecture import Layered, Moments, Outputs, head, through
from kortspel_agents.networks.candidates import selection
from kortspel_agents.networks.layers import Array, Floats, Layers

# The nine cards that it reads: the seat's, the table's, and the next seat's known ones
_HAND, _TABLE, _KNOWN = {0, 1, 2}, {3, 4, 5}, {6, 7, 8}
_PAIRS = [*combinations(sorted(_HAND | _TABLE), 2), *combinations(sorted(_KNOWN), 2)]
_PAIR_SIZE = 2 * NUM_RANKS + 2  # its ranks, their sum as a number, their distance, and the suits

# A candidate is a swap, or keeping the hand. It has two scores: to go on, and to stop.
_SWAPPED = [{given, 3 + taken} for given, taken in map(slots_swapped, range(NUM_SWAPS))] + [set()]
_CANDIDATES = len(_SWAPPED)
_THREES = [*(_HAND ^ two for two in _SWAPPED), *(_TABLE ^ two for two in _SWAPPED), _KNOWN]
_TO_ACTIONS = selection(
    2 * _CANDIDATES, [*range(0, 2 * NUM_SWAPS, 2), *range(1, 2 * _CANDIDATES, 2)]
)


def _floats(rows: object) -> Floats:
    return np.array(rows, np.float32)


_BOTH = _floats([[card in pair for card in range(9)] for pair in _PAIRS])
_FIRST = _floats([[card == pair[0] for card in range(9)] for pair in _PAIRS])
_DIFFERENCE = 2 * _FIRST - _BOTH
_PAIRS_OF = _floats([[set(pair) <= three for pair in _PAIRS] for three in _THREES])
# From a card to the number of its rank, the number of its suit, and whether it is there at all
_NUMBERS = _floats(
    [(rank, 0, 1) for rank in range(NUM_RANKS)] + [(0, suit, 0) for suit in range(4)]
)
_DISTANCES = np.arange(NUM_RANKS, dtype=np.float32)
_EVENTS_READ, _IN_REACH = 3, _floats(np.arange(9 * CARD_SIZE) < 6 * CARD_SIZE)
_NONE, _TWO, _RANK_SCALE = _floats(0), _floats(2), _floats(1 / NUM_RANKS)


class Cards(Layered):
    kind, encoders = "cards", ("cards-v1", "events")

    def __init__(self, encoder: Encoder, hidden: tuple[int, ...]) -> None:
        super().__init__(encoder, hidden)
        at = {name: range(part.start, part.stop) for name, part in encoder.layout.items()}
        context = [*range(at["seated"].start, at["hand"].start), *at.get("turns", ())]
        if "known" in at:
            past = at["known"][3 * CARD_SIZE : 6 * CARD_SIZE]
        else:
            past = at["latest"][: len(at["latest"]) // NUM_LATEST * _EVENTS_READ]
            self.memory = hidden[0]
        self._columns, self._context = [*context, *at["hand"], *at["table"], *past], len(context)
        self.inputs = len(self._columns)
        self._past = slice(self.inputs - len(past), self.inputs)

    def widths(self) -> dict[str, tuple[int, ...]]:
        width = self.hidden[0]
        writing = {"write": (self._past.stop - self._past.start, 2 * width)} if self.memory else {}
        return writing | {
            "pair": (_PAIR_SIZE, width),
            "three": (width, width),
            "context": (self._context + width, width, width),
            "table": (width, width),
            "actor": (width, *self.hidden, 2),
            "critic": (width + self.hidden[-1], 2 * self.hidden[-1], 1),
        }

    def pick(self, layers: Layers[Array], observations: Array) -> Array:
        return layers.columns(observations, self._columns)

    def input_moments(self, picked: NDArray[np.float64]) -> Moments:
        mean, variance = super().input_moments(picked)
        mean[self._context :] = variance[self._context :] = 0  # cards stay as they are
        return mean, variance

    def run(self, layers: Layers[Array], inputs: Array, with_critic: bool) -> Outputs[Array]:
        cards = inputs[:, self._context : self._context + 9 * CARD_SIZE]
        if self.memory:  # the last three are then no cards
            cards = cards * layers.constant(_IN_REACH)
        cards = layers.reshaped(cards, -1, 9, CARD_SIZE).swapaxes(0, 1)
        pairs = through(layers, "pair", range(1), _pairs(layers, cards))
        threes = through(layers, "three", range(1), layers.mixed(_PAIRS_OF, pairs))
        hands, tables, known = threes[:_CANDIDATES], threes[_CANDIDATES:-1], threes[-1]
        memory = inputs[:, :0]
        if self.memory:
            known = memory = self._remember(layers, inputs)
        context = layers.side_by_side(inputs[:, : self._context], known)
        context = through(layers, "context", range(1), context)

        signal = layers.weigh("actor.0", hands) + layers.linear("table.0", tables)
        signal += layers.linear("context.1", context, "actor.0")
        last = len(self.hidden)
        signal = through(layers, "actor", range(1, last), layers.relu(signal))
        scores = layers.linear(f"actor.{last}", signal).swapaxes(0, 1)
        values = logits = layers.times(layers.reshaped(scores, -1, 2 * _CANDIDATES), _TO_ACTIONS)
        if with_critic:
            values = head(layers, "critic", 1, layers.side_by_side(context, layers.mean(signal)))
        return Outputs(logits, values[:, 0], memory)

    def _remember(self, layers: Layers[Array], inputs: Array) -> Array:
        """A minimal GRU, as in the `recurrent` network."""
        written = layers.linear("write.0", inputs[:, self._past])
        gate, news = layers.sigmoid(written[:, : self.memory]), written[:, self.memory :]
        return layers.remember(gate, news, inputs[:, self.inputs : -1], inputs[:, -1:])[1]

    def activations(self) -> int:
        return 4 * len(_THREES) * self.hidden[0] + _CANDIDATES * sum(self.hidden)


def _pairs(layers: Layers[Array], cards: Array) -> Array:
    numbers = layers.times(cards, _NUMBERS)
    sums, differences = layers.mixed(_BOTH, numbers), layers.mixed(_DIFFERENCE, numbers)
    distances = layers.absolute(differences)
    whole = layers.is_near(sums[..., 2:], _TWO)  # a seat may be known to hold fewer than three
    return layers.side_by_side(
        layers.mixed(_BOTH, cards[..., :NUM_RANKS]),
        sums[..., :1] * layers.constant(_RANK_SCALE),
        layers.is_near(distances[..., :1], _DISTANCES) * whole,
        layers.is_near(distances[..., 1:2], _NONE) * whole,
    )
