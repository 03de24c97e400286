"""A user's own torch module as a kind of network. Torch is imported only where they have it."""

import copy
import zlib
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from kortspel.engine.encoders import EncoderCore
from kortspel.errors import KortspelError, shown
from kortspel.user_code import Named, describe
from kortspel_agents.networks.architecture import Architecture, Network, Outputs
from kortspel_agents.networks.layers import Floats, Shapes, Weights

if TYPE_CHECKING:
    from torch import Tensor, nn

_TRIAL_ROWS = (7, 1)  # one row shows a `squeeze()` that takes too much


def weights_of(module: "nn.Module") -> Weights:
    """All as float32, which holds a batch norm's count or a buffer of flags too."""
    state = module.state_dict().items()
    return {name: tensor.cpu().float().numpy().copy() for name, tensor in state}


def load_weights(module: "nn.Module", weights: Weights) -> None:
    import torch

    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


class UsersArchitecture(Architecture):
    def __init__(self, encoder: EncoderCore, own: Named, options: Mapping[str, object]) -> None:
        """A module is made and tried at once, so that a wrong one is refused before any work."""
        import torch

        super().__init__(encoder)
        self.kind, self.options = own.name, dict(options)
        self._factory, self._space = own.found, encoder.space
        with torch.random.fork_rng(devices=[]):
            module = self.module().eval()
            self._shapes = self._shapes_of(module)
            before = torch.get_rng_state()
            for rows in _TRIAL_ROWS:
                self.call(module, torch.zeros(rows, self.observed))
            self.draws_noise = not torch.equal(before, torch.get_rng_state())

    def module(self) -> "nn.Module":
        """With new weights, drawn from torch's global generator."""
        from torch import nn

        call = f"{self.kind}(observation_space, num_actions, **{dict(self.options)})"
        try:
            made = self._factory(self._space, self.actions, **copy.deepcopy(self.options))
        except Exception as error:
            raise KortspelError(f"{call} gave {describe(error)}") from error
        if not isinstance(made, nn.Module):
            raise KortspelError(f"{call} must give a torch module, not {shown(made)}.")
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

    def call(self, module: "nn.Module", observations: "Tensor") -> "tuple[Tensor, Tensor]":
        import torch

        rows = len(observations)
        expected = f"logits of shape {(rows, self.actions)} and values of shape {(rows,)}"
        task = f"Given observations of shape {tuple(observations.shape)}, {self.kind} must return"
        try:
            answer = module(observations.clone())  # it may change them in place
        except Exception as error:
            raise KortspelError(f"{task} {expected}. It raised {describe(error)}") from error
        parts = answer if isinstance(answer, tuple | list) else [answer]
        found = [tuple(p.shape) if isinstance(p, torch.Tensor) else type(p).__name__ for p in parts]
        if found != [(rows, self.actions), (rows,)]:
            raise KortspelError(f"{task} {expected}, not {' and '.join(map(str, found))}.")
        return parts[0].float(), parts[1].float()

    def loaded(self, weights: Weights) -> "nn.Module":
        import torch

        with torch.random.fork_rng(devices=[]):
            module = self.module().eval()
            load_weights(module, weights)
        return module

    def shapes(self) -> Shapes:
        return self._shapes

    def activations(self) -> int:
        return self.observed  # the least that it can be

    def network(self, weights: Weights) -> Network:
        return _UsersNetwork(self, self.loaded(weights))


class _UsersNetwork(Network):
    def __init__(self, architecture: UsersArchitecture, module: "nn.Module") -> None:
        self._architecture, self._module = architecture, module

    def run(self, inputs: Floats, with_critic: bool) -> Outputs[Floats]:
        import torch

        noisy = self._architecture.draws_noise
        with torch.no_grad(), torch.random.fork_rng(devices=[], enabled=noisy):
            if noisy:  # so that a game repeats, on any worker
                torch.default_generator.manual_seed(zlib.crc32(inputs.tobytes()))
            logits, values = self._architecture.call(self._module, torch.from_numpy(inputs))
        return Outputs(np.array(logits.numpy(), order="C"), values.numpy(), inputs[:, :0])
