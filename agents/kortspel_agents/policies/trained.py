"""A checkpoint as an agent."""

from dataclasses import asdict

import numpy as np

from kortspel.engine.memory import Memories
from kortspel.engine.views import ViewBatch
from kortspel_agents.agent import (
    COPIES,
    ONE_RUN,
    Actions,
    AgentCore,
    Numbers,
    Turns,
    check_finite,
    check_logits,
)
from kortspel_agents.networks.architecture import Network, Outputs, with_memory
from kortspel_agents.networks.hidden_states import HiddenStates
from kortspel_agents.networks.layers import Floats
from kortspel_agents.networks.sampling import sample_actions
from kortspel_agents.stored.checkpoint import Checkpoint


class Trained(AgentCore):
    def __init__(self, checkpoint: Checkpoint, name: str, deterministic: bool = False) -> None:
        super().__init__(checkpoint.encoder.game, name)
        self.follow(checkpoint)
        self.deterministic = deterministic
        self.remembers = bool(checkpoint.architecture.memory) or checkpoint.encoder.remembers
        self.is_users_code = checkpoint.needs_users_code
        self.own_rules, self.own_sizes = checkpoint.rules, checkpoint.num_players
        self.forget()

    def follow(self, checkpoint: Checkpoint, network: Network | None = None) -> None:
        """Play on with other weights, and the same memories. `network` may already hold them."""
        self.checkpoint = checkpoint
        self.network = network or checkpoint.architecture.network(checkpoint.weights)

    def forget(self) -> None:
        self._states: Memories[HiddenStates] = Memories()

    def _run(self, views: ViewBatch, with_critic: bool = False) -> Outputs[Floats]:
        with np.errstate(over="ignore", invalid="ignore"):  # the checks say more
            outputs = self._outputs(views, with_critic)
        if with_critic:
            check_finite(self.name, "a value", outputs.values, views)
        else:
            check_logits(self.name, outputs.logits, views)
        return outputs

    def _outputs(self, views: ViewBatch, with_critic: bool) -> Outputs[Floats]:
        inputs = self.network.inputs(self.checkpoint.encoder.encode(views))
        if not (size := self.checkpoint.architecture.memory):
            return self.network.run(inputs, with_critic)
        assert views.origin
        states = self._states.at(views.origin, lambda: HiddenStates(np.zeros(size, np.float32)))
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

    def provenance(self) -> dict[str, object]:
        kind, met = self.checkpoint.architecture.kind, self.checkpoint.met_held_out
        return {
            **({"network": kind} if ":" in kind else {}),
            **({"met_held_out": list(met)} if met else {}),
            "steps": self.checkpoint.known_steps,
            "encoder": self.checkpoint.encoder.name,
            "deterministic": self.deterministic,
            "weights_sha256": self.checkpoint.digest(),
        }

    def lineage(self) -> dict[str, object]:
        ancestry = self.checkpoint.training.ancestry
        return {
            "total_steps": self.checkpoint.total_steps,
            "ancestry": None if ancestry is None else list(map(asdict, ancestry)),
        }

    def origins(self) -> dict[str, object]:
        training = self.checkpoint.training
        parents = tuple(each.weights_sha256 for each in training.ancestry or ())
        run = self.checkpoint.run_folder if training.seed is None else (training.seed, parents)
        return {COPIES: self.checkpoint.digest(), ONE_RUN: run}

    def method(self) -> dict[str, object]:
        architecture, training = self.checkpoint.architecture, self.checkpoint.training
        return {
            "kind": "checkpoint",
            "encoder": self.checkpoint.encoder.name,
            "network": (architecture.kind, architecture.hidden, dict(architecture.options)),
            "deterministic": self.deterministic,
            "rules": self.checkpoint.rules,
            "training config": training.settings_sha256,
            "ancestry": None if training.ancestry is None else len(training.ancestry),
        }
