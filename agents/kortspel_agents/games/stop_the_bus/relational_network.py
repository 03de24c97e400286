"""The `relational` network of Stop the Bus.

One small network reads how each card in reach relates to the others. A candidate is scored from its
own features, the card that it gives and the card that it takes. The last hidden layer also reads
the best that any candidate has to show, so that each is judged against its alternatives.
"""

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.encoders import Encoder
from kortspel.errors import KortspelError
from kortspel.stop_the_bus.actions import NUM_SWAPS, slots_swapped
from kortspel.stop_the_bus.relations import CARD, NUM_CARDS, RELATIONS
from kortspel.stop_the_bus.state import HAND_SIZE
from kortspel_agents.networks.architecture import Architecture, Moments, Outputs, head, through
from kortspel_agents.networks.candidates import CandidateScorer
from kortspel_agents.networks.layers import MEAN, SCALE, Array, Layers, Weights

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
        """All cards alike. Scripted play is too short to show the later relations at all."""
        mean, variance = super().input_moments(picked)
        mean[: RELATIONS.size], variance[: RELATIONS.size] = 0, HAND_SIZE**-2
        return mean, variance

    def can_grow_from(self, smaller: Architecture) -> bool:
        """A `candidates` network on the same features, with one layer less and none wider."""
        widths = (*smaller.hidden, *smaller.hidden[-1:])
        return (
            type(smaller) is CandidateScorer
            and smaller.observed == self.observed - RELATIONS.size
            and len(widths) == len(self.hidden)
            and all(np.less_equal(widths, self.hidden))
        )

    def grown(self, smaller: Weights, new: Weights) -> Weights:
        """Each layer's first units are the smaller actor's, and at first read no others."""
        last, weights = len(self.hidden), {name: array.copy() for name, array in new.items()}
        first_width, last_width = (len(smaller[f"actor.{n}.bias"]) for n in (0, last - 2))

        def put(layer: str, matrix: NDArray[np.floating], bias: NDArray[np.floating]) -> None:
            weights[f"{layer}.weight"][: len(bias)] = 0
            weights[f"{layer}.weight"][: len(bias), : matrix.shape[1]] = matrix
            weights[f"{layer}.bias"][: len(bias)] = bias

        kept = {layer: layer for layer in ("context.0", *(f"actor.{n}" for n in range(last - 1)))}
        for layer, source in (kept | {f"actor.{last}": f"actor.{last - 1}"}).items():
            put(layer, smaller[f"{source}.weight"], smaller[f"{source}.bias"])
        put(f"actor.{last - 1}", np.eye(last_width), np.zeros(last_width))
        unread = {"given.0": first_width, "taken.0": first_width, "best.0": last_width}
        for layer, width in unread.items():
            put(layer, np.zeros((width, 0)), np.zeros(width))
        for name in (MEAN, SCALE):
            weights[name][RELATIONS.size :] = smaller[name]
        return weights
