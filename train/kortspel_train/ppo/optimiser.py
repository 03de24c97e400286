"""The optimisers, and their state as plain arrays."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from pytorch_optimizer import SOAP
from torch import Tensor, nn

from kortspel.errors import KortspelError
from kortspel_agents.networks.layers import Weights
from kortspel_agents.networks.users import stored_name
from kortspel_agents.stored.checkpoint import check_shapes

_MATRICES = {"covariance": "GG", "basis": "Q"}  # our names for SOAP's, which has one per axis
_WIDEST_ROTATED = 256  # an axis costs the cube of its width


def _parameters_of(network: nn.Module) -> list[nn.Parameter]:
    """The frozen ones too, since they may be thawed. One without a gradient is left alone."""
    if not (parameters := list(network.parameters())):
        raise KortspelError("The network has no parameters to train.")
    return parameters


class Adam(torch.optim.Adam):
    """Adam with Stable-Baselines3's epsilon."""

    def __init__(self, network: nn.Module, learning_rate: float) -> None:
        parameters = _parameters_of(network)
        foreach = parameters[0].is_cpu or None  # elsewhere, torch knows whether the device can
        super().__init__(parameters, learning_rate, eps=1e-5, foreach=foreach)


class Soap(SOAP):
    """SOAP (Vyas et al., 2024): Adam, along the principal axes of each layer's gradients.

    Features that tell two moves apart are often small differences of large ones, which plain Adam
    is slow to find. The library's products for any number of axes cost small layers several times
    what plain ones do, so vectors and matrices get those.
    """

    def __init__(self, network: nn.Module, learning_rate: float) -> None:
        super().__init__(
            _parameters_of(network),
            learning_rate,
            betas=(0.9, 0.99),
            weight_decay=0.0,
            precondition_frequency=32,
            max_precondition_dim=_WIDEST_ROTATED,
            eps=1e-6,
        )

    def __getstate__(self) -> dict[str, Any]:
        """The library's own leaves this setting out, so that a copy could not step."""
        return super().__getstate__() | {"maximize": self.maximize}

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
        if grad.dim() > 2 or state["Q"] is None or step % state["precondition_frequency"] == 0:
            if grad.dim():
                super().update_pre_conditioner(grad, state, step, *args, **kwargs)
        elif grad.dim() == 2:
            kept = state["shampoo_beta"]
            for covariance, side in zip(state["GG"], (grad, grad.T), strict=True):
                if isinstance(covariance, Tensor):
                    covariance.addmm_(side, side.T, beta=kept, alpha=1 - kept)


OPTIMISERS: dict[str, Callable[[nn.Module, float], torch.optim.Optimizer]] = {
    "soap": Soap,
    "adam": Adam,
}


def check_soap_runs_on(device: torch.device) -> None:
    try:
        for decompose in (torch.linalg.eigh, torch.linalg.qr):
            decompose(torch.eye(2).to(device))
    except NotImplementedError:
        raise KortspelError(
            f"device: SOAP needs matrix decompositions that torch lacks on {device.type}. "
            'Set optimizer = "adam", or device = "cpu".'
        ) from None


def _tensors(optimiser: torch.optim.Optimizer, network: nn.Module) -> Iterator[tuple[str, Tensor]]:
    """A parameter that has never had a gradient has none."""
    for name, parameter in network.named_parameters():
        name, state = stored_name(name), optimiser.state.get(parameter, {})
        for key in ("exp_avg", "exp_avg_sq", "step"):
            if key in state:
                yield f"{key}/{name}", state[key]
        for kind, key in _MATRICES.items():
            for axis, matrix in enumerate(state.get(key) or []):
                if len(matrix):
                    yield f"{kind}{axis}/{name}", matrix


def optimiser_state(optimiser: torch.optim.Optimizer, network: nn.Module) -> Weights:
    """The optimiser's arrays for the network's own parameters. None exist before its first step."""
    tensors = dict(_tensors(optimiser, network))
    if tensors:
        # Adam counts steps for each parameter. Only a count that is behind the others is kept.
        counts = {name: float(each) for name, each in tensors.items() if name.startswith("step/")}
        by_group = (group.get("step", 0) for group in optimiser.param_groups)
        steps = max(counts.values(), default=max(by_group))
        tensors = {name: each for name, each in tensors.items() if counts.get(name) != steps}
        tensors["step"] = torch.tensor(steps)
    return {name: tensor.cpu().float().numpy().copy() for name, tensor in tensors.items()}


def restore_optimiser(optimiser: torch.optim.Optimizer, network: nn.Module, state: Weights) -> None:
    if not state:
        return
    optimiser.zero_grad()
    for name, parameter in network.named_parameters():
        if f"exp_avg/{stored_name(name)}" in state:
            parameter.grad = torch.zeros_like(parameter)
    optimiser.step()  # which moves nothing, but makes the tensors to restore into
    optimiser.zero_grad()
    tensors = dict(_tensors(optimiser, network))
    steps = state.get("step", np.zeros((), np.float32))
    state = {key: steps for key in tensors if key.startswith("step/")} | state
    check_shapes(state, {name: tuple(each.shape) for name, each in tensors.items()} | {"step": ()})
    for name, tensor in tensors.items():
        tensor.copy_(torch.tensor(state[name]))
    if isinstance(optimiser, Soap):
        for group in optimiser.param_groups:
            group["step"] = int(state["step"])
