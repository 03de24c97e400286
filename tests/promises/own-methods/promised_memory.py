"""A user's network with a memory, written against the documented interface."""

from torch import nn


class Net(nn.Module):
    memory_size = 3

    def __init__(self, observation_space, num_actions, cap):
        super().__init__()
        self.cell = nn.GRUCell(observation_space.shape[0], self.memory_size)
        self.head, self.cap = nn.Linear(self.memory_size, num_actions + 1), cap

    def forward(self, observations, memory):
        memory = self.cell(observations / 50, memory)
        out = self.head(memory).clamp(-9, self.cap)
        return out[:, 1:], out[:, 0], memory
