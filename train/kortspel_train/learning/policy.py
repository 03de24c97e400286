"""A network of any kind as a policy for MaskablePPO."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from kortspel.engine.layout import Observations
from kortspel.errors import KortspelError
from kortspel_agents.networks.architecture import Architecture, Network, Outputs
from kortspel_agents.networks.layers import Floats, Weights
from kortspel_agents.networks.users import UsersArchitecture, load_weights
from kortspel_train.learning.optimiser import OPTIMISERS
from kortspel_train.learning.torch_network import module_of

MASKED = -1e8


class DivergedError(ArithmeticError):
    """The network holds or gives NaN or infinity."""


class Policy(MaskableActorCriticPolicy):
    """The stock policy, with one module, `network`, in place of its trunk and its two heads.

    The stock methods take observations, followed by the memory if the network has one. Our own
    update hands `run` the network's inputs instead, which the rollout has already worked out.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        *,
        architecture: Architecture,
        optimiser: str,
        steps: int,
        **others: object,
    ) -> None:
        for key in others:
            raise KortspelError(
                f"policy_kwargs[{key!r}] would change nothing. The config's [network] and "
                "optimizer make the policy: set it there, or in a network of your own."
            )
        self.architecture, self._optimiser_name, self._steps = architecture, optimiser, steps
        super().__init__(observation_space, action_space, lr_schedule)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network: Any = module_of(self.architecture)  # a user may wrap it, as compile does
        self.mlp_extractor = _Trunk(self)  # type: ignore[assignment]
        self.action_net = self.value_net = _NoLayer()  # type: ignore[assignment]
        self.optimizer = OPTIMISERS[self._optimiser_name](self.network, lr_schedule(1))

    def start_from(self, weights: Weights) -> None:
        """The optimiser is made anew, since a move to some devices replaces the parameters."""
        load_weights(self.network, weights)
        learning_rate = self.optimizer.defaults["lr"]
        self.optimizer = OPTIMISERS[self._optimiser_name](self.network, learning_rate)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        stock = super()._get_constructor_parameters()
        kept = {key: stock[key] for key in ("observation_space", "action_space", "lr_schedule")}
        own = {"optimiser": self._optimiser_name, "steps": self._steps}
        return kept | own | {"architecture": self.architecture}

    def inputs(self, observations: Tensor) -> Tensor:
        is_users = isinstance(self.architecture, UsersArchitecture)
        return observations if is_users else self.network.inputs(observations)

    def run(self, inputs: Tensor, in_sequence: bool = True) -> Outputs[Tensor]:
        steps = self._steps if in_sequence and len(inputs) % self._steps == 0 else 1
        if isinstance(self.architecture, UsersArchitecture):
            logits, values, memory = self.architecture.call(self.network, inputs, steps)
            return Outputs(logits.clamp(min=MASKED), values, memory)
        outputs: Outputs[Tensor] = self.network.run(inputs, steps)
        return outputs

    def logits_and_values(self, given: Tensor) -> tuple[Tensor, Tensor]:
        observed = self.architecture.observed
        if not self.architecture.memory:
            is_users = isinstance(self.architecture, UsersArchitecture)
            logits, values, *_ = self.run(given) if is_users else self.network(given)
        elif given.shape[1] == observed:
            raise KortspelError(
                "A recurrent network needs its memory beside each observation, as "
                "super().collect_rollouts() stores it."
            )
        else:
            with_memory = torch.cat([self.inputs(given[:, :observed]), given[:, observed:]], dim=1)
            logits, values, _ = self.run(with_memory)
        if not (logits.isfinite().all() and values.isfinite().all()):
            raise DivergedError
        return logits, values[:, None]


class _NoLayer:
    """Stands where the stock policy has a layer, and refuses to pass for one."""

    def __call__(self, signal: Tensor) -> Any:
        return signal

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"{name}: the policy's mlp_extractor, action_net and value_net hold no layers here. "
            "They are all in self.policy.network."
        )


class _Trunk(_NoLayer):
    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def __call__(self, signal: Tensor) -> tuple[Tensor, Tensor]:
        return self._policy.logits_and_values(signal)

    def forward_actor(self, signal: Tensor) -> Tensor:
        return self(signal)[0]

    def forward_critic(self, signal: Tensor) -> Tensor:
        return self(signal)[1]


class LiveNetwork(Network):
    """Plays through the policy's own module, on its device, for where NumPy cannot."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    @torch.no_grad()
    def inputs(self, observations: Observations) -> Floats:
        return self._policy.inputs(self._on_device(super().inputs(observations))).cpu().numpy()

    @torch.no_grad()
    def run(self, inputs: Floats, with_critic: bool) -> Outputs[Floats]:
        outputs = self._policy.run(self._on_device(inputs), in_sequence=False)
        return Outputs(*(np.array(each.cpu().numpy(), order="C") for each in outputs))

    def _on_device(self, array: Floats) -> Tensor:
        return torch.as_tensor(array, device=self._policy.device)
