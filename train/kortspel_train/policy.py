"""Our networks as a policy for MaskablePPO."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from torch import Tensor

from kortspel_agents.network import Architecture
from kortspel_train.optimiser import Optimiser
from kortspel_train.torch_network import ActorCritic

_MASKED = -1e8

Masks = NDArray[np.generic] | Tensor | None


class DivergedError(ArithmeticError):
    """The network holds or gives NaN or infinity."""


class Policy(MaskableActorCriticPolicy):
    """Works on log-probabilities directly, since torch's distribution objects are slow."""

    optimizer: Optimiser

    def __init__(self, *args: Any, architecture: Architecture, **kwargs: Any) -> None:
        self._architecture = architecture
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = ActorCritic(self._architecture)
        self.optimizer = Optimiser(self.network, lr_schedule(1))

    def _log_chances_and_values(self, observations: Tensor, masks: Masks) -> tuple[Tensor, Tensor]:
        logits, values = self.network(observations)
        illegal = torch.as_tensor(masks, device=logits.device) == 0
        return logits.masked_fill(illegal, _MASKED).log_softmax(dim=1), values

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Masks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._log_chances_and_values(obs, action_masks)
        if not torch.isfinite(log_chances.sum() + values.sum()):
            raise DivergedError
        running = log_chances.exp().cumsum(dim=1)
        # In (0, total], so that an action without a chance is never the one reached.
        drawn = (1 - torch.rand_like(values)) * running[:, -1:]
        actions = log_chances.argmax(dim=1) if deterministic else (running < drawn).sum(dim=1)
        return actions, values, log_chances.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Masks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._log_chances_and_values(obs, action_masks)
        entropy = -(log_chances.exp() * log_chances).sum(dim=1)
        return values, log_chances.gather(1, actions[:, None])[:, 0], entropy

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        values: Tensor = self.network(obs)[1]
        return values
