"""The few operations that networks are made of, and their NumPy form. Training has torch's."""

from collections.abc import Sequence
from functools import cache
from types import EllipsisType
from typing import Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Weights = dict[str, Floats]
Shapes = dict[str, tuple[int, ...]]

# Beside its layers, a network has a shift and a scale for each input. They are not trained.
MEAN, SCALE = "input_mean", "input_scale"

_MANY_ROWS = 32
_Index = int | slice | EllipsisType | None


class _Array(Protocol):
    """What NumPy's arrays and torch's tensors spell alike."""

    def __getitem__(self, index: _Index | tuple[_Index, ...], /) -> Self: ...
    def __add__(self, other: Self, /) -> Self: ...
    def __iadd__(self, other: Self, /) -> Self: ...
    def __sub__(self, other: Self, /) -> Self: ...
    def __mul__(self, other: Self, /) -> Self: ...
    def swapaxes(self, first: int, second: int, /) -> Self: ...


Array = TypeVar("Array", bound=_Array)


class Layers(Protocol[Array]):
    """A network's weights, by layer: "actor.0" is the first of the stack "actor".

    Layers, and the operations that take a matrix, work along a signal's last axis.
    """

    def standardised(self, picked: Array) -> Array: ...

    def linear(self, layer: str, signal: Array, with_bias_of: str | None = None) -> Array:
        """The layer's weights and bias, and another layer's bias too if one is named."""

    def weigh(self, layer: str, signal: Array) -> Array:
        """The layer's weights alone."""

    def times(self, signal: Array, matrix: Floats) -> Array: ...

    def mixed(self, matrix: Floats, signal: Array) -> Array:
        """Weighted sums along the first axis: one for each row of the matrix."""

    def constant(self, numbers: Floats) -> Array: ...

    def relu(self, signal: Array) -> Array:
        """Applies a ReLU in place."""

    def sigmoid(self, signal: Array) -> Array: ...

    def tanh(self, signal: Array) -> Array: ...

    def clipped(self, signal: Array, bound: float) -> Array: ...

    def absolute(self, signal: Array) -> Array: ...

    def is_near(self, signal: Array, numbers: Floats) -> Array:
        """1 where the two, broadcast together, round to the same whole number. Else 0."""

    def reshaped(self, signal: Array, *shape: int) -> Array: ...

    def mean(self, signal: Array) -> Array:
        """Over the first axis."""

    def greatest(self, signal: Array) -> Array:
        """Over the first axis."""

    def columns(self, signal: Array, which: Sequence[int]) -> Array: ...

    def rows_at(self, grids: Array, numbers: Array) -> Array:
        """Each grid's rows with these numbers, which are rounded and kept within the grid."""

    def side_by_side(self, *signals: Array) -> Array: ...

    def remember(
        self, gate: Array, news: Array, stored: Array, continues: Array
    ) -> tuple[Array, Array]:
        """The memory before and after each decision, which moves it by `gate` toward `news`.

        Before, it is `stored`, or what the seat's last decision left, if this one `continues` it.
        """


@cache
def _zeros(size: int) -> Floats:
    return np.zeros(size, np.float32)


class NumpyLayers(Layers[Floats]):
    """The layers in NumPy. Each row is a decision of its own, and continues no other."""

    def __init__(self, weights: Weights) -> None:
        self._weights = {name: array.T.copy() for name, array in weights.items()}

    def standardised(self, picked: Floats) -> Floats:
        inputs = picked - self._weights[MEAN]
        inputs *= self._weights[SCALE]
        return inputs

    def linear(self, layer: str, signal: Floats, with_bias_of: str | None = None) -> Floats:
        bias = self._weights[f"{layer}.bias"]
        signal = self.weigh(layer, signal)
        bias = bias + self._weights[f"{with_bias_of}.bias"] if with_bias_of else bias
        if signal.size % (_MANY_ROWS * len(bias)):
            signal += bias
        else:  # NumPy pays for each row that it adds to, so many are taken as one
            long_rows = signal.reshape(-1, _MANY_ROWS * len(bias))
            long_rows += bias[None].repeat(_MANY_ROWS, axis=0).ravel()
        return signal

    def weigh(self, layer: str, signal: Floats) -> Floats:
        return self.times(signal, self._weights[f"{layer}.weight"])

    def times(self, signal: Floats, matrix: Floats) -> Floats:
        if signal.ndim == 2 or signal.shape[-2] >= _MANY_ROWS:
            return np.ascontiguousarray(signal @ matrix)
        # As one matrix: NumPy would multiply a stack of small ones one at a time.
        flat = signal.reshape(-1, signal.shape[-1]) @ matrix
        return flat.reshape(*signal.shape[:-1], -1)

    def mixed(self, matrix: Floats, signal: Floats) -> Floats:
        return (matrix @ signal.reshape(len(signal), -1)).reshape(-1, *signal.shape[1:])

    def constant(self, numbers: Floats) -> Floats:
        return numbers

    def relu(self, signal: Floats) -> Floats:
        # NumPy compares two arrays several times as fast as an array and a number.
        zeros = _zeros(1 << signal.size.bit_length())[: signal.size].reshape(signal.shape)
        return np.maximum(signal, zeros, out=signal)

    def sigmoid(self, signal: Floats) -> Floats:
        half = np.float32(0.5)
        return np.asarray(np.tanh(half * signal) * half + half)  # which cannot overflow

    def tanh(self, signal: Floats) -> Floats:
        return np.tanh(signal)

    def clipped(self, signal: Floats, bound: float) -> Floats:
        return signal.clip(-bound, bound)

    def absolute(self, signal: Floats) -> Floats:
        return np.abs(signal)

    def is_near(self, signal: Floats, numbers: Floats) -> Floats:
        return np.asarray(signal.round() == numbers, np.float32)

    def reshaped(self, signal: Floats, *shape: int) -> Floats:
        return signal.reshape(shape)

    def mean(self, signal: Floats) -> Floats:
        shares = np.full((1, len(signal)), 1 / len(signal), np.float32)
        return self.mixed(shares, signal).reshape(signal.shape[1:])

    def greatest(self, signal: Floats) -> Floats:
        return np.asarray(signal.max(axis=0))

    def columns(self, signal: Floats, which: Sequence[int]) -> Floats:
        return signal.take(which, axis=1)

    def rows_at(self, grids: Floats, numbers: Floats) -> Floats:
        rows = numbers.round().astype(np.intp).clip(0, grids.shape[1] - 1)
        return np.asarray(grids[np.arange(len(grids))[:, None], rows])

    def side_by_side(self, *signals: Floats) -> Floats:
        return np.concatenate(signals, axis=-1)

    def remember(
        self, gate: Floats, news: Floats, stored: Floats, continues: Floats
    ) -> tuple[Floats, Floats]:
        return stored, stored + gate * (news - stored)
