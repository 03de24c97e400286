"""A Stable-Baselines3 model in memory as an agent. Neither it nor torch is imported here."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from kortspel.engine.chance import DRAW_LIMIT
from kortspel.engine.encoders import EncoderCore, get_encoder
from kortspel.engine.game import Game
from kortspel.engine.views import ViewBatch
from kortspel.errors import KortspelError
from kortspel.user_code import describe
from kortspel_agents.agent import Actions, AgentCore, ChoiceError, Turns, check_finite, check_logits


def is_sb3_model(candidate: object) -> bool:
    """An algorithm, such as MaskablePPO or DQN, or its policy. With `act`, it plays by that."""
    modules = (base.__module__ for base in type(candidate).__mro__)
    from_sb3 = any(module.startswith("stable_baselines3.") for module in modules)
    return from_sb3 and hasattr(candidate, "predict") and not hasattr(candidate, "act")


class SB3Model(AgentCore):
    """It plays with the model's weights as they are at each move, and only legal actions.

    `predict` is not used: it would let a model without masks play illegal moves, and would draw
    from torch's global generator, so that no seed of ours could repeat a game.
    """

    is_users_code = True

    def __init__(
        self, model: Any, game: Game, name: str, likely_encoder: EncoderCore | None
    ) -> None:
        super().__init__(game, name)
        self.deterministic = False
        self._policy = policy = getattr(model, "policy", model)
        self._steps = {} if policy is model else {"steps": int(model.num_timesteps)}
        self._normaliser = model.get_vec_normalize_env() if policy is not model else None
        if policy.action_space != spaces.Discrete(game.num_actions):
            raise KortspelError(
                f"{name} acts in {policy.action_space}, but {game.title} has "
                f"{game.num_actions} actions."
            )
        known = any(hasattr(policy, part) for part in ("get_distribution", "q_net", "quantile_net"))
        if not known or hasattr(policy, "lstm_actor"):
            raise KortspelError(
                f"{name} has a memory, or scores actions in a way unknown here. "
                "Make an agent of it with from_policy."
            )
        self._encoder = _encoder_for(policy.observation_space, game, name, likely_encoder)
        self.remembers = self._encoder.remembers

    def choose(self, turns: Turns) -> Actions:
        edges = self.probabilities(turns).cumsum(axis=1)
        return np.asarray(
            (edges / edges[:, -1:] > turns.rng_keys[:, None] / DRAW_LIMIT).argmax(axis=1)
        )

    def provenance(self) -> dict[str, object]:
        return {"encoder": self._encoder.name, "deterministic": self.deterministic, **self._steps}

    def method(self) -> dict[str, object]:
        own = {"kind": type(self._policy).__name__, "deterministic": self.deterministic}
        return own | {"encoder": self._encoder.name}

    def probabilities(self, turns: Turns) -> NDArray[np.float64]:
        scores = np.where(turns.views.masks(), self._run(self._scores, turns.views), -np.inf)
        check_logits(self.name, scores, turns.views)
        if self.deterministic or not hasattr(self._policy, "get_distribution"):
            return np.asarray(np.eye(scores.shape[1])[scores.argmax(axis=1)])
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def values(self, views: ViewBatch) -> NDArray[np.float64]:
        if not hasattr(self._policy, "predict_values"):
            return super().values(views)
        values = self._run(self._policy.predict_values, views).reshape(-1)
        check_finite(self.name, "a value", values, views)
        return values

    def _scores(self, inputs: object) -> Any:
        """The logits of an actor, or the values of a Q-network."""
        policy = self._policy
        if hasattr(policy, "get_distribution"):
            return policy.get_distribution(inputs).distribution.logits
        if hasattr(policy, "q_net"):
            return policy.q_net(inputs)
        return policy.quantile_net(inputs).mean(dim=1)

    def _run(self, head: Callable[[object], Any], views: ViewBatch) -> NDArray[np.float64]:
        observations, masks = self._encoder.encode(views), views.masks()
        policy, was_training = self._policy, self._policy.training
        seen: object = observations
        if isinstance(policy.observation_space, spaces.Dict):
            seen = {"observation": observations, "action_mask": masks}
        policy.set_training_mode(False)
        try:
            if self._normaliser is not None:
                seen = self._normaliser.normalize_obs(seen)
            with sys.modules["torch"].no_grad():  # the model has imported it
                return np.asarray(head(policy.obs_to_tensor(seen)[0]).cpu().numpy(), np.float64)
        except Exception as error:
            raise ChoiceError(f"Agent {self.name} failed with {describe(error)}") from error
        finally:
            policy.set_training_mode(was_training)


def _encoder_for(space: object, game: Game, name: str, likely: EncoderCore | None) -> EncoderCore:
    """The likely one if it fits the model's inputs, or else the one built-in encoder that does."""
    if isinstance(space, spaces.Dict) and set(space.keys()) == {"observation", "action_mask"}:
        space = space["observation"]  # as the PettingZoo envs give it
    shape = getattr(space, "shape", None)
    if likely and likely.space.shape == shape:
        return likely
    built_in = (get_encoder(game, each) for each in game.encoders)
    fitting = [encoder for encoder in built_in if encoder.space.shape == shape]
    if len(fitting) != 1:
        raise KortspelError(
            f"{name} takes observations of shape {shape}, as {len(fitting) or 'none'} of the "
            f"built-in encoders of {game.title} give. Name its encoder, as in "
            "load(model, game, encoder=...), or make an agent of it with from_policy."
        )
    return fitting[0]
