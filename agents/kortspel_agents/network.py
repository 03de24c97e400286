"""The two kinds of network, played through NumPy. Training has their twins in torch."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.encoders import Encoder
from kortspel.engine.layout import Candidates
from kortspel.errors import KortspelError, whole_number

Floats = NDArray[np.float32]
Weights = dict[str, Floats]

# Beside its layers, a network has a shift and a scale for each input. They are not trained.
MEAN, SCALE = "input_mean", "input_scale"

MAX_LAYERS, MAX_WIDTH, MAX_PARAMETERS = 16, 4096, 20_000_000
_ROWS_AT_ONCE = 256  # so that a layer's output stays in the processor's cache


@dataclass(frozen=True)
class Architecture:
    """ReLU layers of the `hidden` widths.

    "mlp": an actor and a critic, side by side. "candidates": the actor scores each candidate
    alone, with the rest of the observation as context, and the critic pools its last layer.
    """

    kind: Literal["mlp", "candidates"]
    hidden: tuple[int, ...]
    inputs: int
    actions: int
    candidates: Candidates | None

    @classmethod
    def of(cls, kind: str, hidden: list[int], encoder: Encoder) -> "Architecture":
        if kind == "candidates" and not encoder._candidates:
            raise KortspelError(f'The {encoder.name} encoder has no candidates: use kind "mlp".')
        whole_number("The number of hidden layers", len(hidden), 1, MAX_LAYERS)
        candidates = None if kind == "mlp" else encoder._candidates
        architecture = cls(
            "candidates" if candidates else "mlp",
            tuple(whole_number("A hidden layer's width", width, 1, MAX_WIDTH) for width in hidden),
            encoder.space.shape[0],
            encoder._game.num_actions,
            candidates,
        )
        parameters = sum(int(np.prod(shape)) for shape in architecture.shapes().values())
        whole_number("The network's number of parameters", parameters, 1, MAX_PARAMETERS)
        return architecture

    @property
    def context(self) -> int:
        """How many numbers come before the candidates."""
        assert self.candidates
        return self.inputs - self.candidates.number * self.candidates.size

    def widths(self) -> dict[str, tuple[int, ...]]:
        """Of each stack of layers, from its input to its output."""
        if not self.candidates:
            return {
                "actor": (self.inputs, *self.hidden, self.actions),
                "critic": (self.inputs, *self.hidden, 1),
            }
        return {
            "context": (self.context, self.hidden[0]),
            "actor": (self.candidates.size, *self.hidden, self.candidates.scores),
            "critic": (self.context + self.hidden[-1], 2 * self.hidden[-1], 1),
        }

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return dict.fromkeys((MEAN, SCALE), (self.inputs,)) | {
            f"{stack}.{layer}.{part}": shape
            for stack, widths in self.widths().items()
            for layer, (inputs, outputs) in enumerate(pairwise(widths))
            for part, shape in (("weight", (outputs, inputs)), ("bias", (outputs,)))
        }


class Network:
    """An actor with its own copy of the weights."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        def layer(name: str) -> tuple[Floats, Floats]:
            return weights[f"{name}.weight"].T.copy(), weights[f"{name}.bias"].copy()

        self._mean, self._scale = weights[MEAN].copy(), weights[SCALE].copy()
        self._candidates = architecture.candidates
        self._layers = [layer(f"actor.{i}") for i in range(len(architecture.hidden) + 1)]
        if self._candidates:
            weight, bias = layer("context.0")
            self._context = weight, bias + self._layers[0][1]

    def logits(self, observations: Floats) -> Floats:
        if len(observations) > _ROWS_AT_ONCE:
            starts = range(0, len(observations), _ROWS_AT_ONCE)
            return np.concatenate(
                [self.logits(observations[i : i + _ROWS_AT_ONCE]) for i in starts]
            )
        rows, candidates = len(observations), self._candidates
        observations = observations - self._mean
        observations *= self._scale
        (weight, bias), *later = self._layers
        if candidates:
            context_weight, context_bias = self._context
            context, described = np.split(observations, [len(context_weight)], axis=1)
            signal = described.reshape(-1, candidates.size) @ weight
            by_row = signal.reshape(rows, candidates.number, -1)
            by_row += (context @ context_weight + context_bias)[:, None]
        else:
            signal = observations @ weight
            signal += bias
        for weight, bias in later:
            signal = np.maximum(signal, 0, out=signal) @ weight
            signal += bias
        return signal.reshape(rows, -1).take(candidates.actions, axis=1) if candidates else signal
