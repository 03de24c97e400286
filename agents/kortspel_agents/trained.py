"""A checkpoint as an agent."""

import math
import warnings
from collections.abc import Callable
from functools import cache

import numpy as np

from kortspel.engine.chance import uniform
from kortspel.engine.compiling import kernel
from kortspel.engine.game import Setup
from kortspel.engine.intrinsics import lowest
from kortspel.engine.layout import Row
from kortspel.engine.sets import ActionSet, has
from kortspel.engine.structs import Array
from kortspel.engine.views import ViewBatch
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns
from kortspel_agents.checkpoint import Checkpoint
from kortspel_agents.layers import Floats
from kortspel_agents.network import Network


@cache
def _sample_kernel() -> Callable[
    [Array[Row], Array[ActionSet], Array[int], bool, Array[int]], None
]:
    def sample(
        logits: Array[Row],
        legal: Array[ActionSet],
        rng_keys: Array[int],
        best_only: bool,
        actions: Array[int],
    ) -> None:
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
                total += float(row[action])
            left = uniform(rng_keys[i], 0) * total
            for action in range(len(row)):
                left -= float(row[action])
                if has(legal[i], action) and left < 0:
                    actions[i] = action
                    break

    return kernel(sample)


class Trained(AgentCore):
    def __init__(self, checkpoint: Checkpoint, name: str, deterministic: bool = False) -> None:
        super().__init__(checkpoint.encoder.game, name)
        self.checkpoint = checkpoint
        self.network = Network(checkpoint.architecture, checkpoint.weights)
        self.deterministic = deterministic
        self.rules_met = {checkpoint.rules}

    def _logits(self, turns: Turns) -> Floats:
        return self.network.logits(self.checkpoint.encoder.encode(turns.views))

    def choose(self, turns: Turns) -> Actions:
        actions = np.empty(len(turns.views), np.int64)
        sample = _sample_kernel()
        sample(self._logits(turns), turns.views.legal, turns.rng_keys, self.deterministic, actions)
        return actions

    def probabilities(self, turns: Turns) -> Numbers:
        if self.deterministic:
            return super().probabilities(turns)
        logits = np.where(turns.views.masks(), self._logits(turns).astype(float), -np.inf)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def values(self, views: ViewBatch) -> Numbers:
        return self.network.values(self.checkpoint.encoder.encode(views)).astype(np.float64)

    def meet(self, setup: Setup) -> None:
        if setup.rules not in self.rules_met:
            self.rules_met = self.rules_met | {setup.rules}
            own = self.checkpoint.rules
            changes = ", ".join(
                f"{name}={value!r} (its own: {own[name]!r})"
                for name, value in setup.rules.items()
                if value != own[name]
            )
            warnings.warn(f"{self.name} plays under other rules: {changes}.", stacklevel=5)

    def provenance(self) -> dict[str, object]:
        return {
            "steps": self.checkpoint.steps,
            "encoder": self.checkpoint.encoder.name,
            "deterministic": self.deterministic,
            "weights_sha256": self.checkpoint.digest(),
        }
