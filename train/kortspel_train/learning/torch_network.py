"""A network of our own kinds, as a torch module."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from kortspel_agents.networks.architecture import Architecture, Layered, Outputs
from kortspel_agents.networks.layers import MEAN, SCALE, Floats, Layers
from kortspel_agents.networks.users import UsersArchitecture

_HIDDEN_GAIN = 2**0.5
_ACTOR_GAIN = 0.01  # so that a new policy is close to uniform


def module_of(architecture: Architecture) -> nn.Module:
    """With new weights. Its state dict is a checkpoint's weights."""
    if isinstance(architecture, UsersArchitecture):
        return architecture.module()
    assert isinstance(architecture, Layered)
    return (RecurrentActorCritic if architecture.memory else ActorCritic)(architecture)


def as_floats(observations: Tensor) -> Tensor:
    """Those of the `compact` encoder are bytes."""
    return observations if observations.is_floating_point() else observations.float()


class Stacks(nn.Module):
    def __init__(self, architecture: Layered) -> None:
        super().__init__()
        self.architecture = architecture
        self.register_buffer(MEAN, torch.zeros(architecture.inputs))
        self.register_buffer(SCALE, torch.ones(architecture.inputs))
        for name, widths in architecture.widths().items():
            stack = [nn.Linear(*sizes) for sizes in pairwise(widths)]
            last_gain = _ACTOR_GAIN if name == "actor" else 1.0
            for layer in stack:
                nn.init.orthogonal_(layer.weight, last_gain if layer is stack[-1] else _HIDDEN_GAIN)
                nn.init.zeros_(layer.bias)
            self.add_module(name, nn.ModuleList(stack))
        self._linear = {
            name: layer for name, layer in self.named_modules() if isinstance(layer, nn.Linear)
        }

    def inputs(self, observations: Tensor) -> Tensor:
        layers = _TorchLayers(self, self._linear, 1)
        return layers.standardised(self.architecture.pick(layers, as_floats(observations)))

    def run(self, inputs: Tensor, steps: int = 1) -> Outputs[Tensor]:
        """The rows may be so many steps of a rollout: all its tables at one, then at the next."""
        return self.architecture.run(_TorchLayers(self, self._linear, steps), inputs, True)


class ActorCritic(Stacks):
    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and values."""
        logits, values, _ = self.run(self.inputs(observations))
        return logits, values


class RecurrentActorCritic(Stacks):
    def forward(
        self, observations: Tensor, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Logits, values, and the memory for each row's next decision. A game starts without."""
        blank = torch.zeros_like(as_floats(observations[:, :1]))
        memory = blank.expand(-1, self.architecture.memory) if memory is None else memory
        logits, values, after = self.run(torch.cat([self.inputs(observations), memory, blank], 1))
        return logits, values, after


class _TorchLayers(Layers[Tensor]):
    def __init__(self, network: nn.Module, linear: dict[str, nn.Linear], steps: int) -> None:
        self._mean, self._scale = network.get_buffer(MEAN), network.get_buffer(SCALE)
        self._linear, self._steps = linear, steps

    def standardised(self, picked: Tensor) -> Tensor:
        return (picked - self._mean) * self._scale

    def linear(self, layer: str, signal: Tensor, with_bias_of: str | None = None) -> Tensor:
        bias = self._linear[layer].bias
        bias_sum = bias + self._linear[with_bias_of].bias if with_bias_of else bias
        # Adding afterwards gives a tensor that `relu` may change at no cost to the backward pass.
        return self.weigh(layer, signal).add_(bias_sum)

    def weigh(self, layer: str, signal: Tensor) -> Tensor:
        return nn.functional.linear(signal.contiguous(), self._linear[layer].weight)

    def times(self, signal: Tensor, matrix: Floats) -> Tensor:
        return signal.contiguous() @ self.constant(matrix)

    def mixed(self, matrix: Floats, signal: Tensor) -> Tensor:
        return (self.constant(matrix) @ signal.flatten(1)).reshape(len(matrix), *signal.shape[1:])

    def constant(self, numbers: Floats) -> Tensor:
        return torch.as_tensor(numbers, dtype=self._mean.dtype, device=self._mean.device)

    def relu(self, signal: Tensor) -> Tensor:
        return signal.relu_()

    def sigmoid(self, signal: Tensor) -> Tensor:
        return signal.sigmoid()

    def absolute(self, signal: Tensor) -> Tensor:
        return signal.abs()

    def is_near(self, signal: Tensor, numbers: Floats) -> Tensor:
        return (signal.round() == self.constant(numbers)).to(signal.dtype)

    def reshaped(self, signal: Tensor, *shape: int) -> Tensor:
        return signal.reshape(shape)

    def mean(self, signal: Tensor) -> Tensor:
        return signal.sum(0) / len(signal)  # whose gradient is never laid out in full

    def greatest(self, signal: Tensor) -> Tensor:
        return signal.amax(0)

    def columns(self, signal: Tensor, which: Sequence[int]) -> Tensor:
        return signal.index_select(1, torch.as_tensor(which, device=signal.device))

    def rows_at(self, grids: Tensor, numbers: Tensor) -> Tensor:
        rows = numbers.round().long().clamp(0, grids.shape[1] - 1)
        return grids.gather(1, rows[..., None].expand(-1, -1, grids.shape[2]))

    def side_by_side(self, *signals: Tensor) -> Tensor:
        return torch.cat(signals, dim=-1)

    def remember(
        self, gate: Tensor, news: Tensor, stored: Tensor, continues: Tensor
    ) -> tuple[Tensor, Tensor]:
        before = stored
        if self._steps > 1:
            gates, written, starts, goes_on = (
                each.unflatten(0, (self._steps, -1))
                for each in (gate, gate * news, stored, continues)
            )
            kept = goes_on[1:] * (1 - gates[:-1])
            added = torch.lerp(starts[1:], written[:-1], goes_on[1:])
            memories = [starts[0]]
            for keep, add in zip(kept.unbind(), added.unbind(), strict=True):
                memories.append(torch.addcmul(add, keep, memories[-1]))
            before = torch.cat(memories)
        return before, before + gate * (news - before)
