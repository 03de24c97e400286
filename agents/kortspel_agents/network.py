"""The kinds of network. Each is one class, which gives its layers and how a signal runs in them.

A kind is written against `Layers`, so the same lines play through NumPy and train through torch.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.encoders import EncoderCore
from kortspel.engine.layout import Candidates
from kortspel.errors import KortspelError, one_of, whole_number
from kortspel_agents.layers import MEAN, SCALE, Array, Floats, Layers, NumpyLayers, Shapes, Weights

MAX_LAYERS, MAX_WIDTH, MAX_PARAMETERS = 16, 4096, 20_000_000
_ROWS_AT_ONCE = 256  # so that a layer's output stays in the processor's cache

Moments = tuple[NDArray[np.float64], NDArray[np.float64]]


@dataclass(frozen=True)
class Architecture(ABC):
    """A kind of network at a given size, without weights."""

    kind: ClassVar[str]
    hidden: tuple[int, ...]
    inputs: int
    actions: int

    @staticmethod
    def of(kind: str, hidden: Sequence[int], encoder: EncoderCore) -> "Architecture":
        whole_number("The number of hidden layers", len(hidden), 1, MAX_LAYERS)
        widths = tuple(whole_number("A hidden layer's width", w, 1, MAX_WIDTH) for w in hidden)
        architecture = KINDS[one_of("kind of network", kind, KINDS)].fitted_to(encoder, widths)
        parameters = sum(map(math.prod, architecture.shapes().values()))
        whole_number("The network's number of parameters", parameters, 1, MAX_PARAMETERS)
        return architecture

    @classmethod
    def fitted_to(cls, encoder: EncoderCore, hidden: tuple[int, ...]) -> Self:
        return cls(hidden, encoder.space.shape[0], encoder.game.num_actions)

    @abstractmethod
    def widths(self) -> dict[str, tuple[int, ...]]:
        """Of each stack of layers, from its input to its output."""

    @abstractmethod
    def actor(self, layers: Layers[Array], inputs: Array) -> tuple[Array, Array]:
        """The logits, and what the critic reads of the actor's work."""

    @abstractmethod
    def critic(self, layers: Layers[Array], inputs: Array, shared: Array) -> Array:
        """The values, as a column."""

    @abstractmethod
    def activations(self) -> int:
        """About how many numbers one observation gives rise to."""

    def input_moments(self, observations: NDArray[np.float64]) -> Moments:
        """The mean and variance by which each input is to be standardised."""
        return observations.mean(axis=0), observations.var(axis=0)

    def shapes(self) -> Shapes:
        return dict.fromkeys((MEAN, SCALE), (self.inputs,)) | {
            f"{stack}.{layer}.{part}": shape
            for stack, widths in self.widths().items()
            for layer, (inputs, outputs) in enumerate(pairwise(widths))
            for part, shape in (("weight", (outputs, inputs)), ("bias", (outputs,)))
        }


def _through(layers: Layers[Array], stack: str, numbers: range, signal: Array) -> Array:
    for number in numbers:
        signal = layers.relu(layers.linear(f"{stack}.{number}", signal))
    return signal


@dataclass(frozen=True)
class Mlp(Architecture):
    """An actor and a critic, side by side."""

    kind = "mlp"

    def widths(self) -> dict[str, tuple[int, ...]]:
        return {
            "actor": (self.inputs, *self.hidden, self.actions),
            "critic": (self.inputs, *self.hidden, 1),
        }

    def actor(self, layers: Layers[Array], inputs: Array) -> tuple[Array, Array]:
        return self._run(layers, "actor", inputs), inputs

    def critic(self, layers: Layers[Array], inputs: Array, shared: Array) -> Array:
        return self._run(layers, "critic", inputs)

    def _run(self, layers: Layers[Array], stack: str, inputs: Array) -> Array:
        last = len(self.hidden)
        return layers.linear(f"{stack}.{last}", _through(layers, stack, range(last), inputs))

    def activations(self) -> int:
        return 2 * sum(self.hidden)


@dataclass(frozen=True)
class CandidateScorer(Architecture):
    """The actor scores each candidate alone, with the rest of the observation as context.

    The critic pools the actor's last hidden layer over the candidates.
    """

    kind = "candidates"
    candidates: Candidates

    @classmethod
    def fitted_to(cls, encoder: EncoderCore, hidden: tuple[int, ...]) -> Self:
        if not encoder.candidates:
            raise KortspelError(f'The {encoder.name} encoder has no candidates: use kind "mlp".')
        return cls(hidden, encoder.space.shape[0], encoder.game.num_actions, encoder.candidates)

    @property
    def context(self) -> int:
        """How many numbers come before the candidates."""
        return self.inputs - self.candidates.number * self.candidates.size

    def widths(self) -> dict[str, tuple[int, ...]]:
        return {
            "context": (self.context, self.hidden[0]),
            "actor": (self.candidates.size, *self.hidden, self.candidates.scores),
            "critic": (self.context + self.hidden[-1], 2 * self.hidden[-1], 1),
        }

    def actor(self, layers: Layers[Array], inputs: Array) -> tuple[Array, Array]:
        rows, last = len(inputs), len(self.hidden)
        number, size = self.candidates.number, self.candidates.size
        described = layers.reshaped(inputs[:, self.context :], rows, number, size)
        signal = layers.weigh("actor.0", described)
        # The actor's bias is the same for all candidates, so it is added once, with the context.
        signal += layers.linear("context.0", inputs[:, : self.context], "actor.0")[:, None]
        signal = layers.reshaped(layers.relu(signal), rows * number, -1)
        signal = _through(layers, "actor", range(1, last), signal)
        scores = layers.reshaped(layers.linear(f"actor.{last}", signal), rows, -1)
        return layers.columns(scores, self.candidates.actions), signal

    def critic(self, layers: Layers[Array], inputs: Array, shared: Array) -> Array:
        pooled = layers.mean(layers.reshaped(shared, len(inputs), self.candidates.number, -1), 1)
        signal = layers.side_by_side(inputs[:, : self.context], pooled)
        return layers.linear("critic.1", _through(layers, "critic", range(1), signal))

    def activations(self) -> int:
        return self.candidates.number * sum(self.hidden)

    def input_moments(self, observations: NDArray[np.float64]) -> Moments:
        """All candidates alike, since one network reads them all."""
        mean, variance = super().input_moments(observations)
        described = observations[:, self.context :].reshape(-1, self.candidates.size)
        mean[self.context :] = np.tile(described.mean(axis=0), self.candidates.number)
        variance[self.context :] = np.tile(described.var(axis=0), self.candidates.number)
        return mean, variance


KINDS: dict[str, type[Architecture]] = {each.kind: each for each in (Mlp, CandidateScorer)}


def usual_kind(encoder: EncoderCore) -> str:
    return CandidateScorer.kind if encoder.candidates else Mlp.kind


class Network:
    """A network that plays through NumPy, with its own copy of the weights."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self._architecture = architecture
        self._layers = NumpyLayers(weights)

    def logits(self, observations: Floats) -> Floats:
        return self._in_parts(self._logits, observations)

    def values(self, observations: Floats) -> Floats:
        return self._in_parts(self._values, observations)

    def _logits(self, inputs: Floats) -> Floats:
        return self._architecture.actor(self._layers, inputs)[0]

    def _values(self, inputs: Floats) -> Floats:
        shared = self._architecture.actor(self._layers, inputs)[1]
        return self._architecture.critic(self._layers, inputs, shared).reshape(-1)

    def _in_parts(self, compute: Callable[[Floats], Floats], observations: Floats) -> Floats:
        parts = [
            compute(self._layers.standardised(observations[start : start + _ROWS_AT_ONCE]))
            for start in range(0, len(observations), _ROWS_AT_ONCE)
        ]
        return np.concatenate(parts) if len(parts) > 1 else parts[0]
