"""The `cards` and `relational` networks of Stop the Bus, and its all-seeing critic's inputs.

In `cards`, one small network reads every two cards, and another every three from their pairs. A
pair is read by its ranks, how far apart they lie, and whether its suits agree, so that what is
learnt of one suit or rank holds for the others. Which hands are good is left to be learnt.

The `events` encoder does not tell the next seat's known cards. There, a memory of the latest events
takes their place.

In `relational`, one small network reads how each card in reach relates to the others. A candidate
is scored from its own features, the card that it gives and the card that it takes. The last hidden
layer also reads the best that any candidate has to show, so that each is judged against its
alternatives.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.cards import CARD_SIZE, NUM_RANKS
from kortspel.engine.compiling import compiled
from kortspel.engine.encoders import Encoder
from kortspel.engine.encoding import NUM_LATEST
from kortspel.engine.intrinsics import count
from kortspel.engine.layout import Encoding, Layout, Part, Row
from kortspel.engine.state import NOBODY, left_of
from kortspel.errors import KortspelError
from kortspel.stop_the_bus.encoders.features_v2 import CARD, NUM_CARDS, RELATIONS
from kortspel.stop_the_bus.ranking import SHARE_BEATEN, strength
from kortspel.stop_the_bus.rules import strongest_swap
from kortspel.stop_the_bus.state import HAND_SIZE, NUM_SWAPS, BusState, slots_swapped
from kortspel_agents.networks.architecture import (
    Architecture,
    Layered,
    Moments,
    Outputs,
    head,
    through,
)
from kortspel_agents.networks.kinds import CandidateScorer, selection
from kortspel_agents.networks.layers import MEAN, SCALE, Array, Floats, Layers, Weights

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


class BusCardsNetwork(Layered):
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


_CARD_WIDTH = 32
# By candidate, the slot that it gives and the slot that it takes. The last one keeps the hand.
_SLOTS = np.array([*map(slots_swapped, range(NUM_SWAPS)), (-1, -1)])
_GIVES, _TAKES = (_SLOTS.T[..., None] == np.arange(HAND_SIZE)).astype(np.float32)


class Relational(CandidateScorer):
    kind, encoders = "relational", ("features-v2",)

    def __init__(self, encoder: Encoder, hidden: tuple[int, ...]) -> None:
        super().__init__(encoder, hidden)
        if len(hidden) < 2:
            raise KortspelError('kind "relational" needs at least two hidden layers.')
        self._game = slice(RELATIONS.size, self.context)

    def widths(self) -> dict[str, tuple[int, ...]]:
        context = self.context - RELATIONS.size + 2 * _CARD_WIDTH
        return {
            "card": (CARD.size, _CARD_WIDTH),
            "given": (_CARD_WIDTH, self.hidden[0]),
            "taken": (_CARD_WIDTH, self.hidden[0]),
            "context": (context, self.hidden[0]),
            "actor": (self.size, *self.hidden, self.scores),
            "best": self.hidden[-2:],
            "critic": (context + self.hidden[-2], 2 * self.hidden[-1], 1),
        }

    def run(self, layers: Layers[Array], inputs: Array, with_critic: bool) -> Outputs[Array]:
        cards = layers.reshaped(inputs[:, : RELATIONS.size], -1, NUM_CARDS, CARD.size)
        cards = through(layers, "card", range(1), cards.swapaxes(0, 1))
        hand, table = cards[:HAND_SIZE], cards[HAND_SIZE:]
        context = layers.side_by_side(inputs[:, self._game], layers.mean(hand), layers.mean(table))

        signal = layers.weigh("actor.0", self.candidates(layers, inputs))
        signal += layers.mixed(_GIVES, layers.linear("given.0", hand))
        signal += layers.mixed(_TAKES, layers.linear("taken.0", table))
        signal += layers.linear("context.0", context, "actor.0")
        last = len(self.hidden) - 1
        signal = through(layers, "actor", range(1, last), layers.relu(signal))
        best = layers.greatest(signal)
        signal = layers.weigh(f"actor.{last}", signal)
        signal += layers.linear("best.0", best, f"actor.{last}")
        values = logits = self.logits(layers, layers.relu(signal))
        if with_critic:
            values = head(layers, "critic", 1, layers.side_by_side(context, best))
        return Outputs(logits, values[:, 0], inputs[:, :0])

    def input_moments(self, picked: NDArray[np.float64]) -> Moments:
        """The same moments for all cards. Scripted play is too short to show later relations."""
        mean, variance = super().input_moments(picked)
        mean[: RELATIONS.size], variance[: RELATIONS.size] = 0, HAND_SIZE**-2
        return mean, variance

    def can_grow_from(self, smaller: Architecture) -> bool:
        """Also from `candidates` on the same features, with one layer less and none wider."""
        widths = (*smaller.hidden, *smaller.hidden[-1:])
        return super().can_grow_from(smaller) or (
            type(smaller) is CandidateScorer
            and smaller.observed == self.observed - RELATIONS.size
            and len(widths) == len(self.hidden)
            and all(np.less_equal(widths, self.hidden))
        )

    def grown(self, smaller: Weights, new: Weights) -> Weights:
        """From `candidates` it takes only the actor, and passes that through one more layer."""
        if "best.0.bias" in smaller:
            return super().grown(smaller, new)
        last = len(self.hidden)
        first_width, last_width = (len(smaller[f"actor.{n}.bias"]) for n in (0, last - 2))
        sources = {
            layer: layer for layer in ("context.0", *(f"actor.{n}" for n in range(last - 1)))
        }
        kept = {
            f"{layer}.{part}": smaller[f"{source}.{part}"]
            for layer, source in (sources | {f"actor.{last}": f"actor.{last - 1}"}).items()
            for part in ("weight", "bias")
        }
        for layer, matrix in {
            f"actor.{last - 1}": np.eye(last_width),
            "given.0": np.zeros((first_width, 0)),
            "taken.0": np.zeros((first_width, 0)),
            "best.0": np.zeros((last_width, 0)),
        }.items():
            kept |= {
                f"{layer}.weight": _floats(matrix),
                f"{layer}.bias": _floats([0] * len(matrix)),
            }
        for name in (MEAN, SCALE):
            kept[name] = np.concatenate([new[name][: RELATIONS.size], smaller[name]])
        return super().grown(kept, new)


_SEATS, _PER_SEAT = 4, 6
_LAYOUT = Layout(
    Part(
        "seats",
        _SEATS * _PER_SEAT,
        "in turn from the seat to act: the share of hands that its own beats, the same after its "
        "best swap, whether each of those is below the best swap of the seat to act, whether it "
        "stopped, and whether it is on its last token",
    ),
    Part("round", 3, "whether the bus has stopped, 1 / players, and the weakest opponent's share"),
)
_AT = _LAYOUT.at


@compiled
def _write(state: BusState, row: Row) -> None:
    view = state.seen
    seat, weakest = view.to_act, 1.0
    own_best = strongest_swap(state.hands[seat], view.table)[1]
    for turn in range(count(view.playing)):
        hand = state.hands[seat]
        held, at = strength(hand[0], hand[1], hand[2]), _AT.seats + turn * _PER_SEAT
        if turn:
            weakest = min(weakest, float(SHARE_BEATEN[held]))
        if turn < _SEATS:
            best = strongest_swap(hand, view.table)[1]
            row[at], row[at + 1] = SHARE_BEATEN[held], SHARE_BEATEN[best]
            row[at + 2], row[at + 3] = held < own_best, best < own_best
            row[at + 4], row[at + 5] = seat == view.stopper, view.tokens[seat] == 1
        seat = left_of(seat, view.playing)
    row[_AT.round], row[_AT.round + 1] = view.stopper != NOBODY, 1 / count(view.playing)
    row[_AT.round + 2] = weakest


CRITIC_INPUTS = Encoding(_LAYOUT, _write)
