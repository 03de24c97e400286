"""A network of any kind, as a torch module."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from kortspel_agents.layers import MEAN, SCALE, Layers, Weights
from kortspel_agents.network import Architecture

_HIDDEN_GAIN = 2**0.5
_ACTOR_GAIN = 0.01  # so that a new policy is close to uniform


class ActorCritic(nn.ModuleDict):
    """Its state dict is a checkpoint's weights."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self._architecture = architecture
        self.register_buffer(MEAN, torch.zeros(architecture.inputs))
        self.register_buffer(SCALE, torch.ones(architecture.inputs))
        for name, widths in architecture.widths().items():
            stack = [nn.Linear(*sizes) for sizes in pairwise(widths)]
            last_gain = _ACTOR_GAIN if name == "actor" else 1.0
            for layer in stack:
                nn.init.orthogonal_(layer.weight, last_gain if layer is stack[-1] else _HIDDEN_GAIN)
                nn.init.zeros_(layer.bias)
            self[name] = nn.ModuleList(stack)
        self._layers = _TorchLayers(self)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and values."""
        inputs = self._layers.standardised(observations)
        logits, shared = self._architecture.actor(self._layers, inputs)
        return logits, self._architecture.critic(self._layers, inputs, shared)

    def weights(self) -> Weights:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}

    def load(self, weights: Weights) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


class _TorchLayers(Layers[Tensor]):
    def __init__(self, network: nn.Module) -> None:
        self._network = network
        self._linear = {
            name: layer for name, layer in network.named_modules() if isinstance(layer, nn.Linear)
        }

    def standardised(self, observations: Tensor) -> Tensor:
        return (observations - self._network.get_buffer(MEAN)).mul_(self._network.get_buffer(SCALE))

    def linear(self, layer: str, signal: Tensor, with_bias_of: str | None = None) -> Tensor:
        output: Tensor = self._linear[layer](signal)
        return output.add(self._linear[with_bias_of].bias) if with_bias_of else output

    def weigh(self, layer: str, signal: Tensor) -> Tensor:
        return signal @ self._linear[layer].weight.T

    def relu(self, signal: Tensor) -> Tensor:
        return signal.relu_()

    def reshaped(self, signal: Tensor, *shape: int) -> Tensor:
        return signal.reshape(shape)

    def mean(self, signal: Tensor, axis: int) -> Tensor:
        return signal.mean(axis)

    def columns(self, signal: Tensor, which: Sequence[int]) -> Tensor:
        return signal[:, which]

    def side_by_side(self, left: Tensor, right: Tensor) -> Tensor:
        return torch.cat([left, right], dim=1)
