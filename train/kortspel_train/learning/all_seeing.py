"""A critic that sees the hidden cards. It judges moves in training, and no checkpoint holds it."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from kortspel.engine.game import Game
from kortspel.engine.kernels import encoding_kernel
from kortspel.engine.state import StateRecord
from kortspel.engine.structs import Array
from kortspel.engine.tables import Tables
from kortspel_agents.description import agents_of
from kortspel_agents.networks.layers import Floats
from kortspel_train.learning.optimiser import Adam

_WIDTH, _LEARNING_RATE, _MINIBATCH = 64, 2e-3, 1024


@cache
def _encoder_of(game: Game) -> tuple[int, Callable[[Array[StateRecord], Floats], None]]:
    inputs = agents_of(game).critic_inputs
    assert inputs
    return inputs.layout.size, encoding_kernel(inputs.write, inputs.layout.size)


class AllSeeingCritic(nn.Module):
    """It corrects the value that the network's own critic gives, which is its last input."""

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
        """One pass over a rollout. Gives the mean squared error."""
        inputs, targets = torch.from_numpy(secrets).flatten(0, 1), torch.from_numpy(returns).ravel()
        errors = []
        for rows in torch.randperm(len(targets)).split(_MINIBATCH):
            loss = nn.functional.mse_loss(self.forward(inputs[rows]), targets[rows])
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            errors.append(loss.item())
        return float(np.mean(errors))
