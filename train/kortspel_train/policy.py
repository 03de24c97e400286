"""The torch twins of the checkpoint networks, as a policy for MaskablePPO."""

from itertools import pairwise
from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from kortspel_agents.network import MEAN, SCALE, Architecture, Weights
from kortspel_train.optimiser import Optimiser

_MASKED = -1e8
_OUTPUT_GAINS = {"actor": 0.01, "critic": 1.0, "context": 1.0}


class DivergedError(ArithmeticError):
    """The network holds or gives NaN or infinity."""


class ActorCritic(nn.ModuleDict):
    """Its state dict is a checkpoint's weights."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self._architecture = architecture
        self.register_buffer(MEAN, torch.zeros(architecture.inputs))
        self.register_buffer(SCALE, torch.ones(architecture.inputs))
        for name, widths in architecture.widths().items():
            layers = [nn.Linear(*sizes) for sizes in pairwise(widths)]
            for layer in layers:
                nn.init.orthogonal_(
                    layer.weight, _OUTPUT_GAINS[name] if layer is layers[-1] else 2**0.5
                )
                nn.init.zeros_(layer.bias)
            self[name] = nn.ModuleList(layers)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and values."""
        stacks: Any = self
        observations = (observations - getattr(self, MEAN)).mul_(getattr(self, SCALE))
        candidates = self._architecture.candidates
        if not candidates:
            return _run(stacks.actor, observations), _run(stacks.critic, observations)
        context = observations[:, : self._architecture.context]
        described = observations[:, self._architecture.context :]
        first, *middle, last = stacks.actor
        signal = described.reshape(-1, candidates.number, candidates.size) @ first.weight.T
        signal = signal.add_((stacks.context[0](context) + first.bias)[:, None]).relu_()
        signal = signal.flatten(0, 1)
        for layer in middle:
            signal = layer(signal).relu_()
        logits = last(signal).view(len(observations), -1)[:, candidates.actions]
        pooled = signal.view(len(observations), candidates.number, -1).mean(dim=1)
        return logits, _run(stacks.critic, torch.cat([context, pooled], dim=1))

    def weights(self) -> Weights:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}

    def load(self, weights: Weights) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def _run(layers: Any, signal: Tensor) -> Tensor:
    *hidden, last = layers
    for layer in hidden:
        signal = layer(signal).relu_()
    output: Tensor = last(signal)
    return output


class Policy(MaskableActorCriticPolicy):
    """Works on log-probabilities directly, since torch's distribution objects are slow."""

    optimizer: Optimiser

    def __init__(self, *args: Any, architecture: Architecture, **kwargs: Any) -> None:
        self._architecture = architecture
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Any) -> None:
        self.network = ActorCritic(self._architecture)
        self.optimizer = Optimiser(self.network, lr_schedule(1))

    def _judge(self, observations: Any, masks: Any) -> tuple[Tensor, Tensor]:
        logits, values = self.network(observations)
        illegal = torch.as_tensor(masks, device=logits.device) == 0
        return logits.masked_fill(illegal, _MASKED).log_softmax(dim=1), values

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._judge(obs, action_masks)
        if not torch.isfinite(log_chances.sum() + values.sum()):
            raise DivergedError
        running = log_chances.exp().cumsum(dim=1)
        # In (0, total], so that an action without a chance is never the one reached.
        drawn = (1 - torch.rand_like(values)) * running[:, -1:]
        actions = log_chances.argmax(dim=1) if deterministic else (running < drawn).sum(dim=1)
        return actions, values, log_chances.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._judge(obs, action_masks)
        entropy = -(log_chances.exp() * log_chances).sum(dim=1)
        return values, log_chances.gather(1, actions[:, None])[:, 0], entropy

    def predict_values(self, obs: Any) -> Tensor:
        values: Tensor = self.network(obs)[1]
        return values
