"""The optimisers, and their state as plain arrays."""

from collections.abc import Callable
from typing import Any

import torch
from pytorch_optimizer import SOAP
from torch import Tensor, nn

from kortspel.errors import KortspelError
from kortspel_agents.networks.layers import Shapes, Weights

_MOMENTS = ("exp_avg", "exp_avg_sq")
_MATRICES = {"covariance": "GG", "basis": "Q"}  # our names for the library's, one per axis
_WIDEST_ROTATED = 256  # an axis costs the cube of its width


class Optimiser(torch.optim.Optimizer):
    _named: dict[str, nn.Parameter]

    def _trainable(self, network: nn.Module) -> list[nn.Parameter]:
        self._named = {name: p for name, p in network.named_parameters() if p.requires_grad}
        if not self._named:
            raise KortspelError("The network has no parameters to train.")
        return list(self._named.values())

    def fill_gradients(self) -> None:
        """A user's network may leave some parameters unused. Each needs a state all the same."""
        for parameter in self._named.values():
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)

    def _tensors(self) -> dict[str, Tensor]:
        return {
            f"{moment}/{name}": self.state[parameter][moment]
            for name, parameter in self._named.items()
            for moment in _MOMENTS
        }

    def _steps(self) -> float:
        raise NotImplementedError

    def _set_steps(self, steps: float) -> None:
        raise NotImplementedError

    def arrays(self) -> Weights:
        """Empty before the first step."""
        if not self.state:
            return {}
        tensors = self._tensors() | {"step": torch.tensor(self._steps())}
        return {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}

    def blank(self) -> Shapes:
        """Make a state to restore into, and tell the shapes that it needs."""
        self.zero_grad()
        self.step()  # with no gradient, which moves nothing
        return {name: array.shape for name, array in self.arrays().items()}

    def restore(self, arrays: Weights) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.tensor(arrays[name]))
        self._set_steps(float(arrays["step"]))


def _before_step(optimiser: torch.optim.Optimizer, *_: object) -> None:
    assert isinstance(optimiser, Optimiser)
    optimiser.fill_gradients()


class Adam(torch.optim.Adam, Optimiser):
    """With Stable-Baselines3's epsilon."""

    def __init__(self, network: nn.Module, learning_rate: float) -> None:
        super().__init__(self._trainable(network), learning_rate, eps=1e-5, foreach=True)
        self.register_step_pre_hook(_before_step)

    def _steps(self) -> float:
        return float(next(iter(self.state.values()))["step"])

    def _set_steps(self, steps: float) -> None:
        for state in self.state.values():
            state["step"].fill_(steps)


class Soap(SOAP, Optimiser):
    """SOAP (Vyas et al., 2024): Adam, along the principal axes of each layer's gradients.

    Features that tell two moves apart are often small differences of large ones, which plain Adam
    is slow to find. The library's products for any number of axes cost small layers several times
    what plain ones do, so vectors and matrices get those.
    """

    def __init__(self, network: nn.Module, learning_rate: float) -> None:
        super().__init__(
            self._trainable(network),
            learning_rate,
            betas=(0.9, 0.99),
            weight_decay=0.0,
            precondition_frequency=32,
            max_precondition_dim=_WIDEST_ROTATED,
            eps=1e-6,
        )
        self.register_step_pre_hook(_before_step)

    def project(self, grad: Tensor, state: dict[str, Any], *args: Any, **kwargs: Any) -> Tensor:
        if grad.dim() != 2:
            return grad if grad.dim() < 2 else super().project(grad, state, *args, **kwargs)
        (left, right), back = state["Q"], kwargs.get("project_type") == "backward"
        if isinstance(left, Tensor):
            grad = (left if back else left.T).mm(grad)
        return grad.mm(right.T if back else right) if isinstance(right, Tensor) else grad

    def update_pre_conditioner(
        self, grad: Tensor, state: dict[str, Any], step: int, *args: Any, **kwargs: Any
    ) -> None:
        if grad.dim() > 2 or step % state["precondition_frequency"] == 0:
            if grad.dim():
                super().update_pre_conditioner(grad, state, step, *args, **kwargs)
        elif grad.dim() == 2:
            kept = state["shampoo_beta"]
            for covariance, side in zip(state["GG"], (grad, grad.T), strict=True):
                if isinstance(covariance, Tensor):
                    covariance.addmm_(side, side.T, beta=kept, alpha=1 - kept)

    def _tensors(self) -> dict[str, Tensor]:
        return super()._tensors() | {
            f"{kind}{axis}/{name}": matrix
            for name, parameter in self._named.items()
            for kind, key in _MATRICES.items()
            for axis, matrix in enumerate(self.state[parameter][key] or [])
            if len(matrix)
        }

    def _steps(self) -> float:
        return float(self.param_groups[0]["step"])

    def _set_steps(self, steps: float) -> None:
        self.param_groups[0]["step"] = int(steps)


OPTIMISERS: dict[str, Callable[[nn.Module, float], Optimiser]] = {"soap": Soap, "adam": Adam}
