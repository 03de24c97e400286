"""The few operations that networks are made of, and their NumPy form. Training has torch's."""

from collections.abc import Sequence
from typing import Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Weights = dict[str, Floats]
Shapes = dict[str, tuple[int, ...]]

# Beside its layers, a network has a shift and a scale for each input. They are not trained.
MEAN, SCALE = "input_mean", "input_scale"


class _Array(Protocol):
    """What NumPy's arrays and torch's tensors spell alike."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: tuple[slice, slice | None], /) -> Self: ...
    def __add__(self, other: Self, /) -> Self: ...
    def __iadd__(self, other: Self, /) -> Self: ...


Array = TypeVar("Array", bound=_Array)


class Layers(Protocol[Array]):
    """A network's weights, by layer: "actor.0" is the first of the stack "actor"."""

    def standardised(self, observations: Array) -> Array: ...

    def linear(self, layer: str, signal: Array, with_bias_of: str | None = None) -> Array:
        """The layer's weights and bias, and another layer's bias too if one is named."""

    def weigh(self, layer: str, signal: Array) -> Array:
        """The layer's weights alone, along the last axis."""

    def relu(self, signal: Array) -> Array:
        """In place."""

    def reshaped(self, signal: Array, *shape: int) -> Array: ...

    def mean(self, signal: Array, axis: int) -> Array: ...

    def columns(self, signal: Array, which: Sequence[int]) -> Array: ...

    def side_by_side(self, left: Array, right: Array) -> Array: ...


class NumpyLayers(Layers[Floats]):
    def __init__(self, weights: Weights) -> None:
        self._weights = {name: array.T.copy() for name, array in weights.items()}

    def standardised(self, observations: Floats) -> Floats:
        inputs = observations - self._weights[MEAN]
        inputs *= self._weights[SCALE]
        return inputs

    def linear(self, layer: str, signal: Floats, with_bias_of: str | None = None) -> Floats:
        bias = self._weights[f"{layer}.bias"]
        signal = signal @ self._weights[f"{layer}.weight"]
        signal += bias + self._weights[f"{with_bias_of}.bias"] if with_bias_of else bias
        return signal

    def weigh(self, layer: str, signal: Floats) -> Floats:
        # As one matrix: NumPy would multiply a stack of them one at a time.
        flat = signal.reshape(-1, signal.shape[-1]) @ self._weights[f"{layer}.weight"]
        return flat.reshape(*signal.shape[:-1], -1)

    def relu(self, signal: Floats) -> Floats:
        np.maximum(signal, 0, out=signal)
        return signal

    def reshaped(self, signal: Floats, *shape: int) -> Floats:
        return signal.reshape(shape)

    def mean(self, signal: Floats, axis: int) -> Floats:
        return np.asarray(signal.mean(axis))

    def columns(self, signal: Floats, which: Sequence[int]) -> Floats:
        return signal.take(which, axis=1)

    def side_by_side(self, left: Floats, right: Floats) -> Floats:
        return np.concatenate([left, right], axis=1)
