"""The kinds of network that fit any game: the MLPs, `candidates` and `recurrent`.

Both memories of `recurrent` are minimal GRUs (Feng et al., 2024): the gates depend on the
observation alone, so all but one multiplication of a sequence can be done for all steps at once.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.cards import NUM_RANKS
from kortspel.engine.encoders import Encoder
from kortspel.errors import KortspelError
from kortspel_agents.networks.architecture import Layered, Moments, Outputs, head, through
from kortspel_agents.networks.layers import Array, Floats, Layers


class Mlp(Layered):
    kind, widens = "mlp", True

    def widths(self) -> dict[str, tuple[int, ...]]:
        return {
            "actor": (self.inputs, *self.hidden, self.actions),
            "critic": (self.inputs, *self.hidden, 1),
        }

    def run(self, layers: Layers[Array], inputs: Array, with_critic: bool) -> Outputs[Array]:
        logits = head(layers, "actor", len(self.hidden), inputs)
        values = head(layers, "critic", len(self.hidden), inputs) if with_critic else logits
        return Outputs(logits, values[:, 0], inputs[:, :0])

    def activations(self) -> int:
        return 2 * sum(self.hidden)


class Sb3Mlp(Mlp):
    """The default MLP of Stable-Baselines3, behind inputs that are clipped as by `VecNormalize`."""

    kind, activation, bound = "sb3_tanh", "tanh", 10.0

    def run(self, layers: Layers[Array], inputs: Array, with_critic: bool) -> Outputs[Array]:
        def output(stack: str) -> Array:
            signal = layers.clipped(inputs, self.bound)
            for number in range(len(self.hidden)):
                signal = getattr(layers, self.activation)(
                    layers.linear(f"{stack}.{number}", signal)
                )
            return layers.linear(f"{stack}.{len(self.hidden)}", signal)

        logits = output("actor")
        return Outputs(logits, (output("critic") if with_critic else logits)[:, 0], inputs[:, :0])


class Sb3ReluMlp(Sb3Mlp):
    kind, activation = "sb3_relu", "relu"


def selection(size: int, which: Sequence[int]) -> Floats:
    """The matrix that takes these of `size` columns. An index would slow the backward pass."""
    return np.eye(size, dtype=np.float32)[:, list(which)].copy()


class CandidateScorer(Layered):
    """The actor scores each candidate alone, with the rest of the observation as context.

    The critic pools the actor's last hidden layer over the candidates.
    """

    kind, widens = "candidates", True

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
        """The inputs by candidate and row, so that what all share is pooled in long strides."""
        described = layers.reshaped(inputs[:, self.context :], -1, self._number, self.size)
        return described.swapaxes(0, 1)

    def logits(self, layers: Layers[Array], last_hidden: Array) -> Array:
        scores = layers.linear(f"actor.{len(self.hidden)}", last_hidden).swapaxes(0, 1)
        scores = layers.reshaped(scores, -1, self._number * self.scores)
        return layers.times(scores, self._to_actions)

    def activations(self) -> int:
        return self._number * sum(self.hidden)

    def input_moments(self, picked: NDArray[np.float64]) -> Moments:
        """The same moments for all candidates, since one network reads them all."""
        mean, variance = super().input_moments(picked)
        described = picked[:, self.context :].reshape(-1, self.size)
        mean[self.context :] = np.tile(described.mean(axis=0), self._number)
        variance[self.context :] = np.tile(described.var(axis=0), self._number)
        return mean, variance


_REGISTERS = 8
_SIZE = _REGISTERS * NUM_RANKS
_TO_EACH_RANK = np.tile(np.eye(_REGISTERS, dtype=np.float32), NUM_RANKS)
# Two cards agree seldom, so their product is made as loud as a standardised input.
_OVER_RANKS = 8 * _TO_EACH_RANK.T.copy()
_OPENNESS = np.linspace(-3, 3, _REGISTERS, dtype=np.float32)  # from slow to quick, at the start


class Recurrent(Layered):
    """The network learns which of the observation's cards each register takes in, when it does
    so, and which it is compared with. All ranks share those weights. Without cards in the
    observation there are no registers."""

    kind = "recurrent"

    def __init__(self, encoder: Encoder, hidden: tuple[int, ...]) -> None:
        super().__init__(encoder, hidden)
        ranks = [card + rank for rank in range(NUM_RANKS) for card in encoder.cards]
        context = sorted(set(range(self.observed)) - set(encoder.tokens) - set(ranks))
        self._columns, self._context, self._cards = (
            context + ranks,
            len(context),
            len(encoder.cards),
        )
        self._general = (hidden[0] + 1) // 2
        self.inputs = len(self._columns)
        self.memory = self._general + (_SIZE if ranks else 0)

    def widths(self) -> dict[str, tuple[int, ...]]:
        width = self.hidden[0]
        seen = width + (_REGISTERS if self._cards else 0)
        registers = {
            "ranks": (self._cards * NUM_RANKS, width),
            "register_gate": (width, _REGISTERS),
            "register_write": (self._cards, _REGISTERS),
            "register_ask": (self._cards, _REGISTERS),
        }
        return (registers if self._cards else {}) | {
            "context": (self._context, width),
            "write": (seen, 2 * self._general),
            "actor": (seen + self._general, *self.hidden[1:], self.actions),
            "critic": (seen + self._general, *self.hidden[1:], 1),
        }

    def pick(self, layers: Layers[Array], observations: Array) -> Array:
        return layers.columns(observations, self._columns)

    def input_moments(self, picked: NDArray[np.float64]) -> Moments:
        mean, variance = super().input_moments(picked)
        mean[self._context :] = variance[self._context :] = 0  # ranks stay as they are
        return mean, variance

    def run(self, layers: Layers[Array], inputs: Array, with_critic: bool) -> Outputs[Array]:
        stored, continues = inputs[:, self.inputs : -1], inputs[:, -1:]
        signal = layers.linear("context.0", inputs[:, : self._context])
        registers = stored[:, self._general :]
        if self._cards:
            ranks = inputs[:, self._context : self.inputs]
            signal = layers.relu(signal + layers.linear("ranks.0", ranks))
            recalled, registers = self._recall(layers, ranks, signal, registers, continues)
            signal = layers.side_by_side(signal, recalled)
        else:
            signal = layers.relu(signal)

        written, size = layers.linear("write.0", signal), self._general
        gate, news = layers.sigmoid(written[:, :size]), written[:, size:]
        before, after = layers.remember(gate, news, stored[:, :size], continues)
        signal, depth = layers.side_by_side(signal, before), len(self.hidden) - 1
        logits = head(layers, "actor", depth, signal)
        values = head(layers, "critic", depth, signal) if with_critic else logits
        return Outputs(logits, values[:, 0], layers.side_by_side(after, registers))

    def _recall(
        self, layers: Layers[Array], ranks: Array, context: Array, stored: Array, continues: Array
    ) -> tuple[Array, Array]:
        """How well each register agrees with the cards on show, and the registers afterwards."""
        ranks = layers.reshaped(ranks, -1, self._cards)
        news, asked = (
            layers.reshaped(layers.linear(name, ranks), -1, _SIZE)
            for name in ("register_write.0", "register_ask.0")
        )
        gate = layers.linear("register_gate.0", context) + layers.constant(_OPENNESS)
        gate = layers.times(layers.sigmoid(gate), _TO_EACH_RANK)
        before, after = layers.remember(gate, news, stored, continues)
        return layers.times(asked * before, _OVER_RANKS), after

    def activations(self) -> int:
        return self.inputs + 6 * self.memory + 2 * sum(self.hidden)
