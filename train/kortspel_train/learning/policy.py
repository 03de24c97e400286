"""A network of any kind as a policy for MaskablePPO."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from torch import Tensor

from kortspel.errors import KortspelError
from kortspel_agents.networks.architecture import Architecture, Network, Outputs
from kortspel_agents.networks.layers import Floats
from kortspel_agents.networks.users import UsersArchitecture
from kortspel_train.learning.optimiser import OPTIMISERS, Optimiser
from kortspel_train.learning.torch_network import Stacks, module_of

MASKED = -1e8

Masks = NDArray[np.generic] | Tensor | None


class DivergedError(ArithmeticError):
    """The network holds or gives NaN or infinity."""


class Policy(MaskableActorCriticPolicy):
    """Works on log-probabilities directly, since torch's distribution objects are slow.

    It takes observations, followed by the memory if the network has one. Only our own updates
    hand it the network's inputs instead, through `run`.
    """

    optimizer: Optimiser

    def __init__(
        self, *args: Any, architecture: Architecture, optimiser: str, steps: int, **kwargs: Any
    ) -> None:
        self.architecture, self._optimiser_name, self._steps = architecture, optimiser, steps
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = module_of(self.architecture)
        self.optimizer = OPTIMISERS[self._optimiser_name](self.network, lr_schedule(1))

    def run(self, inputs: Tensor, in_sequence: bool = True) -> Outputs[Tensor]:
        if isinstance(self.architecture, UsersArchitecture):
            return Outputs(*self.architecture.call(self.network, inputs), inputs[:, :0])
        assert isinstance(self.network, Stacks)
        whole = in_sequence and len(inputs) % self._steps == 0
        return self.network.run(inputs, self._steps if whole else 1)

    def inputs(self, observations: Tensor) -> Tensor:
        return (
            self.network.inputs(observations) if isinstance(self.network, Stacks) else observations
        )

    def _outputs(self, given: PyTorchObs) -> Outputs[Tensor]:
        assert isinstance(given, Tensor)
        observed = self.architecture.observed
        if not self.architecture.memory:
            return self.run(self.inputs(given.float()))
        if given.shape[1] == observed:
            raise KortspelError(
                "A recurrent network needs its memory beside each observation, as "
                "super().collect_rollouts() stores it."
            )
        return self.run(torch.cat([self.inputs(given[:, :observed]), given[:, observed:]], dim=1))

    def _log_chances_and_values(self, observations: Tensor, masks: Masks) -> tuple[Tensor, Tensor]:
        logits, values, _ = self._outputs(observations)
        if masks is not None:
            logits = logits.masked_fill(torch.as_tensor(masks, device=logits.device) == 0, MASKED)
        return logits.log_softmax(dim=1), values[:, None]

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Masks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._log_chances_and_values(obs, action_masks)
        if not torch.isfinite(log_chances.sum() + values.sum()):
            raise DivergedError
        best = log_chances.argmax(dim=1, keepdim=True)
        actions = best if deterministic else log_chances.exp().multinomial(1)
        return actions[:, 0], values, log_chances.gather(1, actions)[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Masks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._log_chances_and_values(obs, action_masks)
        entropy = -(log_chances.exp() * log_chances).sum(dim=1)
        return values, log_chances.gather(1, actions.long().reshape(-1, 1))[:, 0], entropy

    def get_distribution(self, obs: PyTorchObs, action_masks: Masks = None) -> MaskableDistribution:
        distribution = self.action_dist.proba_distribution(self._outputs(obs).logits)
        distribution.apply_masking(action_masks)
        return distribution

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        return self._outputs(obs).values[:, None]


class LiveNetwork(Network):
    """Plays through the policy's own module, on its device, for where NumPy cannot."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    @torch.no_grad()
    def inputs(self, observations: Floats) -> Floats:
        return self._policy.inputs(self._on_device(observations)).cpu().numpy()

    @torch.no_grad()
    def run(self, inputs: Floats, with_critic: bool) -> Outputs[Floats]:
        outputs = self._policy.run(self._on_device(inputs), in_sequence=False)
        return Outputs(*(np.array(each.cpu().numpy(), order="C") for each in outputs))

    def _on_device(self, array: Floats) -> Tensor:
        return torch.as_tensor(array, device=self._policy.device)
