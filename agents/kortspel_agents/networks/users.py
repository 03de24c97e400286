"""A user's own torch module as a kind of network. Torch is imported only where they have it."""

import copy
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from kortspel.engine.encoders import Encoder
from kortspel.errors import KortspelError, short_repr, whole_number
from kortspel.user_code import Named, describe
from kortspel_agents.networks.architecture import Architecture, Network, Outputs
from kortspel_agents.networks.layers import Floats, Shapes, Weights

if TYPE_CHECKING:
    from torch import Tensor, nn

Module: TypeAlias = "nn.Module"

MAX_MEMORY = 65_536
_TRIAL_ROWS = (7, 1)  # one row shows a `squeeze()` that takes too much
# Held while torch's global generator is borrowed, so that threads never draw from each other's.
GLOBAL_GENERATORS = threading.RLock()


@contextmanager
def borrowed_generator() -> Iterator[None]:
    import torch

    with GLOBAL_GENERATORS, torch.random.fork_rng(devices=[]):
        yield


def stored_name(key: str) -> str:
    """A state dict's key without what `torch.compile` adds to it."""
    return key.replace("_orig_mod.", "")


def weights_of(module: "nn.Module") -> Weights:
    """The state dict as float32, which holds a batch norm's count or a buffer of flags too."""
    state = module.state_dict().items()
    return {stored_name(name): tensor.cpu().float().numpy().copy() for name, tensor in state}


def load_weights(module: "nn.Module", weights: Weights) -> None:
    import torch

    keys = {stored_name(key): key for key in module.state_dict()}
    module.load_state_dict({keys.get(name, name): torch.tensor(weights[name]) for name in weights})


class UsersArchitecture(Architecture):
    def __init__(self, encoder: Encoder, own: Named, options: Mapping[str, object]) -> None:
        """A module is made and tried at once, so that a wrong one is refused before any work."""
        import torch

        super().__init__(encoder)
        self.own, self.kind, self.options, self._space = own, own.name, dict(options), encoder.space
        with borrowed_generator():
            module = self.module().eval()
            size = getattr(module, "memory_size", None) or 0
            self.memory = whole_number(f"{self.kind}.memory_size", size, 0, MAX_MEMORY)
            self._shapes = self._shapes_of(module)
            before = torch.get_rng_state()
            for rows in _TRIAL_ROWS:
                self.call(module, torch.zeros(rows, self.observed))
            self.draws_noise = not torch.equal(before, torch.get_rng_state())

    def module(self) -> "nn.Module":
        """A new module, whose weights are drawn from torch's global generator."""
        from torch import nn

        call = f"{self.kind}(observation_space, num_actions, **{dict(self.options)})"
        try:
            made = self.own.found(self._space, self.actions, **copy.deepcopy(self.options))
        except Exception as error:
            raise KortspelError(f"{call} gave {describe(error)}") from error
        if not isinstance(made, nn.Module):
            raise KortspelError(f"{call} must give a torch module, not {short_repr(made)}.")
        return made

    def _shapes_of(self, module: "nn.Module") -> Shapes:
        import torch

        self.call(module, torch.zeros(2, self.observed))  # lazy layers get their shapes
        for name, value in module.state_dict().items():
            if not isinstance(value, torch.Tensor) or not value.float().isfinite().all():
                raise KortspelError(
                    f"{self.kind}: a checkpoint holds only finite numbers, which {name} is not. "
                    "Register a constant with persistent=False."
                )
        return {name: array.shape for name, array in weights_of(module).items()}

    def call(self, module: "nn.Module", inputs: "Tensor", steps: int = 1) -> "Outputs[Tensor]":
        """The inputs are as `with_memory` gives them, or observations alone at a game's start.

        They may be so many steps of a rollout: all its tables at one, and then at the next.
        """
        import torch

        if not self.memory or inputs.shape[1] == self.observed:
            return self._step(module, inputs, inputs.new_zeros(len(inputs), self.memory))
        outputs: list[Outputs[Tensor]] = []
        for step in inputs.chunk(steps):
            observations, memory, continues = step.split([self.observed, self.memory, 1], dim=1)
            memory = torch.where(continues > 0, outputs[-1].memory, memory) if outputs else memory
            outputs.append(self._step(module, observations, memory))
        return Outputs(*map(torch.cat, zip(*outputs, strict=True)))

    def _step(
        self, module: "nn.Module", observations: "Tensor", memory: "Tensor"
    ) -> "Outputs[Tensor]":
        import torch

        rows, given = len(observations), [observations, memory][: 1 + bool(self.memory)]
        shapes = {"logits": (rows, self.actions), "values": (rows,)}
        shapes |= {"the next memory": (rows, self.memory)} if self.memory else {}
        expected = " and ".join(f"{name} of shape {shape}" for name, shape in shapes.items())
        task = f"Given observations of shape {tuple(observations.shape)}"
        task += f"{' and a memory' * bool(self.memory)}, {self.kind} must return {expected}"
        try:
            answer = module(*(each.clone() for each in given))  # it may change them in place
        except Exception as error:
            raise KortspelError(f"{task}. It raised {describe(error)}") from error
        parts = answer if isinstance(answer, tuple | list) else [answer]
        found = [tuple(p.shape) if isinstance(p, torch.Tensor) else type(p).__name__ for p in parts]
        if found != list(shapes.values()):
            raise KortspelError(f"{task}, not {' and '.join(map(str, found))}.")
        return Outputs(*(each.float() for each in [*parts, memory][:3]))

    def loaded(self, weights: Weights, seed: int = 0) -> "nn.Module":
        """The seed is for what the class draws when it is made, which the weights must replace."""
        import torch

        with borrowed_generator():
            torch.default_generator.manual_seed(seed)
            module = self.module().eval()
            load_weights(module, weights)
        return module

    def answer(
        self, module: "nn.Module", inputs: Floats, seed: int | None = None
    ) -> Outputs[Floats]:
        import torch

        with torch.no_grad(), borrowed_generator() if self.draws_noise else nullcontext():
            if self.draws_noise:  # so that a game repeats, on any worker
                torch.default_generator.manual_seed(
                    zlib.crc32(inputs.tobytes()) if seed is None else seed
                )
            outputs = self.call(module, torch.from_numpy(inputs))
        return Outputs(*(np.array(each.detach().numpy(), order="C") for each in outputs))

    def shapes(self) -> Shapes:
        return self._shapes

    def activations(self) -> int:
        return self.observed + self.memory  # the least that it can be

    def network(self, weights: Weights) -> Network:
        return _UsersNetwork(self, weights)


class _UsersNetwork(Network):
    def __init__(self, architecture: UsersArchitecture, weights: Weights) -> None:
        self._architecture, self._weights = architecture, weights
        self._module = architecture.loaded(weights)

    def __reduce__(self) -> tuple[object, ...]:
        """A worker builds the module anew, since a scripted or compiled one cannot be sent."""
        return _UsersNetwork, (self._architecture, self._weights)

    def run(self, inputs: Floats, with_critic: bool) -> Outputs[Floats]:
        return self._architecture.answer(self._module, inputs)
