"""The torch side of the networks: ours as modules, any as a policy, and the all-seeing critic."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from kortspel.engine import structs
from kortspel.engine.game import Game
from kortspel.engine.kernels import encoding_kernel
from kortspel.engine.layout import Observations
from kortspel.engine.state import StateRecord
from kortspel.engine.tables import Tables
from kortspel.errors import KortspelError
from kortspel_agents.description import agents_of
from kortspel_agents.networks.architecture import Architecture, Layered, Network, Outputs
from kortspel_agents.networks.layers import MEAN, SCALE, Floats, Layers, Weights
from kortspel_agents.networks.users import UsersArchitecture, load_weights
from kortspel_train.ppo.optimiser import OPTIMISERS, Adam

_HIDDEN_GAIN = 2**0.5
_ACTOR_GAIN = 0.01  # so that a new policy is close to uniform


def module_of(architecture: Architecture) -> nn.Module:
    """A module with new weights. Its state dict is a checkpoint's weights."""
    if isinstance(architecture, UsersArchitecture):
        return architecture.module()
    assert isinstance(architecture, Layered)
    return (RecurrentActorCritic if architecture.memory else ActorCritic)(architecture)


def as_floats(observations: Tensor) -> Tensor:
    """Observations as floats, since those of the `compact` encoder are bytes."""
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

    def tanh(self, signal: Tensor) -> Tensor:
        return signal.tanh()

    def clipped(self, signal: Tensor, bound: float) -> Tensor:
        return signal.clamp(-bound, bound)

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


_WIDTH, _LEARNING_RATE, _MINIBATCH = 64, 2e-3, 1024


@cache
def _encoder_of(game: Game) -> tuple[int, Callable[[structs.Array[StateRecord], Floats], None]]:
    inputs = agents_of(game).critic_inputs
    assert inputs
    return inputs.layout.size, encoding_kernel(inputs.write, inputs.layout.size)


class AllSeeingCritic(nn.Module):
    """A critic that sees the hidden cards. It is for training, and no checkpoint holds it.

    It corrects the value that the network's own critic gives, which is its last input.
    """

    def __init__(self, game: Game) -> None:
        super().__init__()
        size, self._encode = _encoder_of(game)
        self.size, output = size + 1, nn.Linear(_WIDTH, 1)
        for parameter in output.parameters():
            nn.init.zeros_(parameter)
        hidden = nn.Linear(self.size, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU()
        self.correction = nn.Sequential(*hidden, output)
        self.optimiser = Adam(self, _LEARNING_RATE)

    def forward(self, secrets: Tensor) -> Tensor:
        correction: Tensor = self.correction(secrets)
        return secrets[:, -1] + correction[:, 0]

    def secrets(self, tables: Tables, own_values: Floats) -> Floats:
        secrets = np.empty((len(tables), self.size - 1), np.float32)
        self._encode(tables.states, secrets)
        return np.column_stack([secrets, own_values])

    @torch.no_grad()
    def values(self, secrets: Floats) -> Floats:
        return self.forward(torch.from_numpy(secrets)).numpy()

    def fit(self, secrets: Floats, returns: Floats) -> float:
        """Trains for one pass over a rollout, and returns the mean squared error."""
        inputs, targets = torch.from_numpy(secrets).flatten(0, 1), torch.from_numpy(returns).ravel()
        errors = []
        for rows in torch.randperm(len(targets)).split(_MINIBATCH):
            loss = nn.functional.mse_loss(self.forward(inputs[rows]), targets[rows])
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            errors.append(loss.item())
        return float(np.mean(errors))
