"""What every kind of network is, and what our own kinds share.

Ours are written against `Layers`, so the same lines play through NumPy and train through torch.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import pairwise
from typing import Generic, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.encoders import Encoder
from kortspel.engine.layout import Observations
from kortspel_agents.networks.layers import (
    MEAN,
    SCALE,
    Array,
    Floats,
    Layers,
    NumpyLayers,
    Shapes,
    Weights,
)

_ROWS_AT_ONCE = 256  # so that a layer's output stays in the processor's cache

Moments = tuple[NDArray[np.float64], NDArray[np.float64]]


class Outputs(NamedTuple, Generic[Array]):
    logits: Array
    values: Array  # without the critic, anything
    memory: Array  # after the decision; no columns if the network has none


class Network(ABC):
    """An architecture with weights, ready to play."""

    def inputs(self, observations: Observations) -> Floats:
        """The part of the work that no training changes, and so is done once."""
        return np.asarray(observations, np.float32)

    @abstractmethod
    def run(self, inputs: Floats, with_critic: bool) -> Outputs[Floats]:
        """A network with a memory takes its inputs through `with_memory`."""


def with_memory(inputs: Floats, memory: Floats) -> Floats:
    """The last column would tell that a row continues another, as only training has it."""
    if not memory.shape[1]:
        return inputs
    return np.concatenate([inputs, memory, np.zeros((len(inputs), 1), np.float32)], axis=1)


class Architecture(ABC):
    """A kind of network at a given size, without weights."""

    kind: str
    hidden: tuple[int, ...] = ()
    options: Mapping[str, object] = {}
    memory = 0  # the numbers that a seat carries from one decision to the next

    def __init__(self, encoder: Encoder) -> None:
        self.observed = self.inputs = encoder.space.shape[0]
        self.actions = encoder.game.num_actions

    def can_grow_from(self, smaller: "Architecture") -> bool:
        """Whether this holds that network, and so can start from its weights."""
        return False

    @abstractmethod
    def shapes(self) -> Shapes: ...

    @abstractmethod
    def activations(self) -> int:
        """Roughly how many numbers one observation gives rise to."""

    @abstractmethod
    def network(self, weights: Weights) -> Network:
        """A network that is ready to play, with its own copy of the weights."""


class Layered(Architecture):
    encoders: tuple[str, ...] = ()  # for a game's own kind, those that it can read
    widens = False  # whether each layer reads a wider layer's new units last, if at all

    def __init__(self, encoder: Encoder, hidden: tuple[int, ...]) -> None:
        super().__init__(encoder)
        self.hidden = hidden

    @abstractmethod
    def widths(self) -> dict[str, tuple[int, ...]]:
        """The widths of each stack of layers, from its input to its output."""

    @abstractmethod
    def run(self, layers: Layers[Array], inputs: Array, with_critic: bool) -> Outputs[Array]: ...

    def pick(self, layers: Layers[Array], observations: Array) -> Array:
        """What the network reads of the observations: `inputs` numbers, yet to be standardised."""
        return observations

    def input_moments(self, picked: NDArray[np.float64]) -> Moments:
        """The mean and variance by which each input is standardised. No variance: no scaling."""
        return picked.mean(axis=0), picked.var(axis=0)

    def can_grow_from(self, smaller: Architecture) -> bool:
        is_alike = type(smaller) is type(self) and len(smaller.hidden) == len(self.hidden)
        return self.widens and is_alike and all(np.less_equal(smaller.hidden, self.hidden))

    def grown(self, smaller: Weights, new: Weights) -> Weights:
        """New weights, changed to play as those of a network that this one `can_grow_from`.

        Each layer's first units are the smaller one's, and at first read no others.
        """
        weights = {name: array.copy() for name, array in new.items()}
        for name, array in smaller.items():
            weights[name][: len(array)] = 0
            weights[name][*map(slice, array.shape)] = array
        return weights

    def shapes(self) -> Shapes:
        return dict.fromkeys((MEAN, SCALE), (self.inputs,)) | {
            f"{stack}.{layer}.{part}": shape
            for stack, widths in self.widths().items()
            for layer, (inputs, outputs) in enumerate(pairwise(widths))
            for part, shape in (("weight", (outputs, inputs)), ("bias", (outputs,)))
        }

    def network(self, weights: Weights) -> Network:
        return _NumpyNetwork(self, NumpyLayers(weights))


def through(layers: Layers[Array], stack: str, numbers: range, signal: Array) -> Array:
    """Passes a signal through these layers of a stack, each with a ReLU after it."""
    for number in numbers:
        signal = layers.relu(layers.linear(f"{stack}.{number}", signal))
    return signal


def head(layers: Layers[Array], stack: str, depth: int, signal: Array) -> Array:
    """A whole stack: `depth` hidden layers and the output."""
    return layers.linear(f"{stack}.{depth}", through(layers, stack, range(depth), signal))


class _NumpyNetwork(Network):
    def __init__(self, architecture: Layered, layers: NumpyLayers) -> None:
        self._architecture, self._layers = architecture, layers

    def inputs(self, observations: Observations) -> Floats:
        picked = self._architecture.pick(self._layers, super().inputs(observations))
        return self._layers.standardised(picked)

    def run(self, inputs: Floats, with_critic: bool) -> Outputs[Floats]:
        parts = [
            self._architecture.run(self._layers, inputs[first : first + _ROWS_AT_ONCE], with_critic)
            for first in range(0, len(inputs), _ROWS_AT_ONCE)
        ]
        if len(parts) == 1:
            return parts[0]
        return Outputs(*map(np.concatenate, zip(*parts, strict=True)))
