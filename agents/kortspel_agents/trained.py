"""A checkpoint as an agent."""

import warnings
from typing import Self

import numpy as np

from kortspel.engine.game import Setup
from kortspel.engine.memory import Memories
from kortspel.engine.views import ViewBatch
from kortspel_agents.agent import Actions, AgentCore, Numbers, Turns
from kortspel_agents.checkpoint import Checkpoint
from kortspel_agents.networks.architecture import Network, Outputs, with_memory
from kortspel_agents.networks.layers import Floats
from kortspel_agents.sampling import sample_actions
from kortspel_agents.states import States


class Trained(AgentCore):
    def __init__(self, checkpoint: Checkpoint, name: str, deterministic: bool = False) -> None:
        super().__init__(checkpoint.encoder.game, name)
        self.follow(checkpoint)
        self.deterministic = deterministic
        self.remembers = bool(checkpoint.architecture.memory) or checkpoint.encoder.remembers
        self.rules_met = {checkpoint.rules}
        self._states: Memories[States] = Memories()

    def follow(self, checkpoint: Checkpoint, network: Network | None = None) -> None:
        """Play on with other weights, and the same memories. `network` may already hold them."""
        self.checkpoint = checkpoint
        self.network = network or checkpoint.architecture.network(checkpoint.weights)

    def another(self) -> Self:
        twin = super().another()
        vars(twin)["_states"] = Memories()
        return twin

    def _run(self, views: ViewBatch, with_critic: bool = False) -> Outputs[Floats]:
        inputs = self.network.inputs(self.checkpoint.encoder.encode(views))
        if not (size := self.checkpoint.architecture.memory):
            return self.network.run(inputs, with_critic)
        assert views.origin
        states = self._states.at(views.origin, lambda: States(np.zeros(size, np.float32)))
        before = np.asarray(states.before(views), np.float32)
        outputs = self.network.run(with_memory(inputs, before), with_critic)
        # A look between two turns is not remembered: the next turn's events tell it again.
        if len(turns := np.flatnonzero(views.legal)):
            states.keep(views.take(turns), before[turns], outputs.memory[turns])
        return outputs

    def choose(self, turns: Turns) -> Actions:
        logits = self._run(turns.views).logits
        return sample_actions(logits, turns.views.legal, turns.rng_keys, self.deterministic)

    def probabilities(self, turns: Turns) -> Numbers:
        if self.deterministic:
            return super().probabilities(turns)
        logits = np.where(turns.views.masks(), self._run(turns.views).logits.astype(float), -np.inf)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def logits(self, turns: Turns) -> Floats:
        return super().logits(turns) if self.deterministic else self._run(turns.views).logits

    def values(self, views: ViewBatch) -> Numbers:
        return self._run(views, with_critic=True).values.astype(np.float64)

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
        kind, met = self.checkpoint.architecture.kind, self.checkpoint.met_held_out
        return {
            **({"network": kind} if ":" in kind else {}),
            **({"met_held_out": list(met)} if met else {}),
            "steps": self.checkpoint.steps,
            "encoder": self.checkpoint.encoder.name,
            "deterministic": self.deterministic,
            "weights_sha256": self.checkpoint.digest(),
        }
