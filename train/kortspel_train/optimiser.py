"""The optimiser, and its state as plain arrays."""

import torch
from pytorch_optimizer import SOAP
from torch import Tensor, nn

from kortspel_agents.layers import Shapes, Weights

_MOMENTS = ("exp_avg", "exp_avg_sq")
_MATRICES = {"covariance": "GG", "basis": "Q"}  # our names for the library's, one per axis
_WIDEST_ROTATED = 256  # an axis costs the cube of its width


class Optimiser(SOAP):
    """SOAP (Vyas et al., 2024): Adam, along the principal axes of each layer's gradients.

    Features that tell two moves apart are often small differences of large ones, which plain Adam
    is slow to find.
    """

    def __init__(self, network: nn.Module, learning_rate: float) -> None:
        self._named = dict(network.named_parameters())
        super().__init__(
            self._named.values(),
            learning_rate,
            betas=(0.9, 0.99),
            weight_decay=0.0,
            precondition_frequency=32,
            max_precondition_dim=_WIDEST_ROTATED,
            eps=1e-6,
        )

    def _tensors(self) -> dict[str, Tensor]:
        found: dict[str, Tensor] = {}
        for name, parameter in self._named.items():
            state = self.state[parameter]
            found |= {f"{moment}/{name}": state[moment] for moment in _MOMENTS}
            for kind, key in _MATRICES.items():
                rotated = ((axis, matrix) for axis, matrix in enumerate(state[key]) if len(matrix))
                found |= {f"{kind}{axis}/{name}": matrix for axis, matrix in rotated}
        return found

    def arrays(self) -> Weights:
        """Empty before the first step."""
        if not self.state:
            return {}
        tensors = self._tensors() | {"step": torch.tensor(float(self.param_groups[0]["step"]))}
        return {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}

    def blank(self) -> Shapes:
        """Make a state to restore into, and tell the shapes that it needs."""
        for parameter in self._named.values():
            parameter.grad = torch.zeros_like(parameter)
        self.init_group(self.param_groups[0])
        return {name: array.shape for name, array in self.arrays().items()}

    def restore(self, arrays: Weights) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.tensor(arrays[name]))
        self.param_groups[0]["step"] = max(int(arrays["step"]), 0)
