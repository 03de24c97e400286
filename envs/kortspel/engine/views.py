"""Views in bulk: the one thing that encoders and agents are handed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.game import Game, Setup
from kortspel.engine.view import View
from kortspel.errors import KortspelError, shown


@dataclass(frozen=True)
class Views:
    records: NDArray[np.void]
    legal: NDArray[np.int64]  # a bit set each; empty unless the seat is to act
    setups: tuple[Setup, ...]
    setup_of: NDArray[np.intp]

    @classmethod
    def of(cls, view: View, game: Game) -> "Views":
        """The batch of one."""
        if not isinstance(view, game.view):
            raise KortspelError(
                f"Expected a view of {game.title}, as env.view(agent) gives, not {shown(view)}."
            )
        records = np.frombuffer(bytearray(view._bytes), game.state["seen"])
        return cls(records, np.array([view._legal], np.int64), (view._setup,), np.zeros(1, np.intp))

    def masks(self) -> NDArray[np.int8]:
        bits = self.legal.astype("<i8", copy=False).view(np.uint8).reshape(-1, 8)
        num_actions = self.setups[0].game.num_actions
        return np.unpackbits(bits, axis=1, count=num_actions, bitorder="little").view(np.int8)

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> View:
        setup = self.setups[int(self.setup_of[index])]
        return setup.game.view(setup, self.records[index].tobytes(), int(self.legal[index]))
