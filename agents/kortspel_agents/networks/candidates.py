"""A network for encoders that describe each choice alike."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.encoders import Encoder
from kortspel.errors import KortspelError
from kortspel_agents.networks.architecture import Layered, Moments, Outputs, head, through
from kortspel_agents.networks.layers import Array, Floats, Layers


def selection(size: int, which: Sequence[int]) -> Floats:
    """The matrix that takes these of `size` columns. An index would slow the backward pass."""
    return np.eye(size, dtype=np.float32)[:, list(which)].copy()


class CandidateScorer(Layered):
    """The actor scores each candidate alone, with the rest of the observation as context.

    The critic pools the actor's last hidden layer over the candidates.
    """

    kind = "candidates"

    def __init__(self, encoder: Encoder, hidden: tuple[int, ...]) -> None:
        super().__init__(encoder, hidden)
        if not encoder.candidates:
            raise KortspelError(f'The {encoder.name} encoder has no candidates: use kind "mlp".')
        self._number, self.size, self.scores, actions = encoder.candidates
        self._to_actions = selection(self._number * self.scores, actions)
        self.context = self.inputs - self._number * self.size  # the numbers before the candidates

    def widths(self) -> dict[str, tuple[int, ...]]:
        return {
            "context": (self.context, self.hidden[0]),
            "actor": (self.size, *self.hidden, self.scores),
            "critic": (self.context + self.hidden[-1], 2 * self.hidden[-1], 1),
        }

    def run(self, layers: Layers[Array], inputs: Array, with_critic: bool) -> Outputs[Array]:
        context, last = inputs[:, : self.context], len(self.hidden)
        signal = layers.weigh("actor.0", self.candidates(layers, inputs))
        # The actor's bias is the same for all candidates, so it is added once, with the context.
        signal += layers.linear("context.0", context, "actor.0")
        signal = through(layers, "actor", range(1, last), layers.relu(signal))
        values = logits = self.logits(layers, signal)
        if with_critic:
            values = head(layers, "critic", 1, layers.side_by_side(context, layers.mean(signal)))
        return Outputs(logits, values[:, 0], inputs[:, :0])

    def candidates(self, layers: Layers[Array], inputs: Array) -> Array:
        """By candidate and row, so that what all share is added and pooled in long strides."""
        described = layers.reshaped(inputs[:, self.context :], -1, self._number, self.size)
        return described.swapaxes(0, 1)

    def logits(self, layers: Layers[Array], last_hidden: Array) -> Array:
        scores = layers.linear(f"actor.{len(self.hidden)}", last_hidden).swapaxes(0, 1)
        scores = layers.reshaped(scores, -1, self._number * self.scores)
        return layers.times(scores, self._to_actions)

    def activations(self) -> int:
        return self._number * sum(self.hidden)

    def input_moments(self, picked: NDArray[np.float64]) -> Moments:
        """All candidates alike, since one network reads them all."""
        mean, variance = super().input_moments(picked)
        described = picked[:, self.context :].reshape(-1, self.size)
        mean[self.context :] = np.tile(described.mean(axis=0), self._number)
        variance[self.context :] = np.tile(described.var(axis=0), self._number)
        return mean, variance
