"""A checkpoint as an agent."""

import math
import warnings
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kortspel.engine.chance import uniform
from kortspel.engine.compiling import Kernel, kernel
from kortspel.engine.game import Rules, Setup
from kortspel.engine.intrinsics import lowest
from kortspel.engine.state import has
from kortspel_agents.agent import Actions, Agent, Turns
from kortspel_agents.checkpoint import Checkpoint
from kortspel_agents.layers import Floats
from kortspel_agents.network import Network


@cache
def _sample_kernel() -> Kernel:
    def sample(logits: Any, legal: Any, luck: Any, best_only: bool, actions: Any) -> None:
        """Overwrites the logits. The action is legal whatever they hold."""
        for i in range(len(actions)):
            row = logits[i]
            best = lowest(legal[i])
            for action in range(len(row)):
                best = action if has(legal[i], action) and row[action] > row[best] else best
            actions[i] = best
            if best_only:
                continue
            top, total = row[best], 0.0
            for action in range(len(row)):
                row[action] = math.exp(row[action] - top) if has(legal[i], action) else 0.0
                total += row[action]
            left = uniform(luck[i], 0) * total
            for action in range(len(row)):
                left -= row[action]
                if has(legal[i], action) and left < 0:
                    actions[i] = action
                    break

    return kernel(sample)


class Trained(Agent):
    def __init__(self, checkpoint: Checkpoint, name: str, deterministic: bool = False) -> None:
        super().__init__(checkpoint.encoder._game, name)
        self._checkpoint = checkpoint
        self._network = Network(checkpoint.architecture, checkpoint.weights)
        self._deterministic = deterministic
        self._rules_met: set[Rules] = {checkpoint.rules}

    def _logits(self, turns: Turns) -> Floats:
        return self._network.logits(self._checkpoint.encoder._encode(turns.views))

    def _choose(self, turns: Turns) -> Actions:
        actions = np.empty(len(turns.views), np.int64)
        sample = _sample_kernel()
        sample(self._logits(turns), turns.views.legal, turns.luck, self._deterministic, actions)
        return actions

    def _probabilities(self, turn: Turns) -> NDArray[np.float64]:
        if self._deterministic:
            return super()._probabilities(turn)
        logits = np.where(turn.views.masks()[0], self._logits(turn)[0].astype(float), -np.inf)
        odds = np.exp(logits - logits.max())
        return np.asarray(odds / odds.sum())

    def _meet(self, setup: Setup) -> None:
        if setup.rules not in self._rules_met:
            self._rules_met = self._rules_met | {setup.rules}
            own = self._checkpoint.rules
            changes = ", ".join(
                f"{name}={value!r} (its own: {own[name]!r})"
                for name, value in setup.rules.items()
                if value != own[name]
            )
            warnings.warn(f"{self.name} plays under other rules: {changes}.", stacklevel=4)

    def _provenance(self) -> dict[str, Any]:
        return {
            "steps": self._checkpoint.steps,
            "encoder": self._checkpoint.encoder.name,
            "deterministic": self._deterministic,
            "weights_sha256": self._checkpoint.digest(),
        }
