"""A Stable-Baselines3 model in memory as an agent. Neither it nor torch is imported here."""

import gc
import hashlib
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import ObservationWrapper, spaces
from gymnasium.wrappers import FlattenObservation
from numpy.typing import NDArray

from kortspel.engine.chance import DRAW_LIMIT
from kortspel.engine.encoders import Encoder, get_encoder
from kortspel.engine.game import Game
from kortspel.engine.views import ViewBatch
from kortspel.errors import KortspelError
from kortspel.interfaces.config import EnvConfig
from kortspel.user_code import describe
from kortspel_agents.agent import (
    COPIES,
    ONE_RUN,
    Actions,
    AgentCore,
    ChoiceError,
    Turns,
    check_finite,
    check_logits,
)


def is_sb3_model(candidate: object) -> bool:
    """An algorithm, such as MaskablePPO or DQN, or its policy. With `act`, it plays by that."""
    modules = (base.__module__ for base in type(candidate).__mro__)
    from_sb3 = any(module.startswith("stable_baselines3.") for module in modules)
    return from_sb3 and hasattr(candidate, "predict") and not hasattr(candidate, "act")


class SB3Model(AgentCore):
    """A model that plays legal actions, with its weights as they are at each move.

    `predict` is not used: it would let a model without masks play illegal moves, and would draw
    from torch's global generator, so that no seed of ours could repeat a game.
    """

    is_users_code = True

    def __init__(self, model: Any, game: Game, name: str, likely_encoder: Encoder | None) -> None:
        super().__init__(game, name)
        self.policy = policy = getattr(model, "policy", model)
        self.model = model = _owner_of(policy) if policy is model else model
        self._steps = {"steps": int(model.num_timesteps)} if model else {}
        self._started = model.start_time or None if model else None  # its snapshots share this
        self.normaliser = model.get_vec_normalize_env() if model else None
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
        self.tables = _tables_of(model, game)
        if settings := self.tables and self.tables.settings:
            self.own_rules, self.own_sizes = settings.setup.rules, settings.sizes
        likely = [each for each in (settings and settings.encoder, likely_encoder) if each]
        self.encoder = _encoder_for(policy.observation_space, game, name, likely)
        if model and (change := _change_of_observations(model, self.encoder.space)):
            raise KortspelError(
                f"{name} learnt from observations that Kortspel cannot reproduce: {change}, or "
                "make an agent of it with from_policy, and change the observations there."
            )
        self.remembers = self.encoder.remembers

    def choose(self, turns: Turns) -> Actions:
        edges = self.probabilities(turns).cumsum(axis=1)
        return np.asarray(
            (edges / edges[:, -1:] > turns.rng_keys[:, None] / DRAW_LIMIT).argmax(axis=1)
        )

    def provenance(self) -> dict[str, object]:
        return {"encoder": self.encoder.name, "deterministic": self.deterministic, **self._steps}

    def origins(self) -> dict[str, object]:
        weights = self.policy.parameters_to_vector().tobytes()
        return {COPIES: hashlib.sha256(weights).digest(), ONE_RUN: self._started}

    def method(self) -> dict[str, object]:
        own = {"kind": type(self.policy).__name__, "deterministic": self.deterministic}
        return own | {"encoder": self.encoder.name}

    def probabilities(self, turns: Turns) -> NDArray[np.float64]:
        scores = np.where(turns.views.masks(), self._run(self._scores, turns.views), -np.inf)
        check_logits(self.name, scores, turns.views)
        if self.deterministic or not hasattr(self.policy, "get_distribution"):
            return np.asarray(np.eye(scores.shape[1])[scores.argmax(axis=1)])
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def values(self, views: ViewBatch) -> NDArray[np.float64]:
        if not hasattr(self.policy, "predict_values"):
            return super().values(views)
        values = self._run(self.policy.predict_values, views).reshape(-1)
        check_finite(self.name, "a value", values, views)
        return values

    def _scores(self, inputs: object) -> Any:
        """The logits of an actor, or the values of a Q-network."""
        policy = self.policy
        if hasattr(policy, "get_distribution"):
            return policy.get_distribution(inputs).distribution.logits
        if hasattr(policy, "q_net"):
            return policy.q_net(inputs)
        return policy.quantile_net(inputs).mean(dim=1)

    def _run(self, head: Callable[[object], Any], views: ViewBatch) -> NDArray[np.float64]:
        observations, masks = self.encoder.encode(views), views.masks()
        policy, was_training = self.policy, self.policy.training
        seen: object = observations
        if isinstance(policy.observation_space, spaces.Dict):
            seen = {"observation": observations, "action_mask": masks}
        policy.set_training_mode(False)
        try:
            if self.normaliser is not None:
                seen = self.normaliser.normalize_obs(seen)
            with sys.modules["torch"].no_grad():  # the model has imported it
                return np.asarray(head(policy.obs_to_tensor(seen)[0]).cpu().numpy(), np.float64)
        except Exception as error:
            raise ChoiceError(f"Agent {self.name} failed with {describe(error)}") from error
        finally:
            policy.set_training_mode(was_training)


def _owner_of(policy: Any) -> Any:
    """The algorithm of a bare policy, if it is alive. Only that knows how it was trained."""
    holders = gc.get_referrers(policy)
    holders += gc.get_referrers(*(each for each in holders if isinstance(each, dict)))
    owners = (each for each in holders if is_sb3_model(each))
    return next((each for each in owners if getattr(each, "policy", None) is policy), None)


def _tables_of(model: Any, game: Game) -> Any:
    """The core of the model's env, if that is one of ours in this process."""
    if not model or model.env is None:
        return None
    env = model.env.unwrapped
    env = env if hasattr(env, "observation_layout") else getattr(env, "envs", [env])[0].unwrapped
    settings = getattr(core := getattr(env, "_core", None), "settings", None)
    return core if isinstance(settings, EnvConfig) and settings.game is game else None


def _encoder_for(space: object, game: Game, name: str, likely: list[Encoder]) -> Encoder:
    """The first likely one that fits the model's inputs, or else the one built-in that does."""
    box = _observation_in(space)

    def fits(encoder: Encoder) -> bool:
        own = encoder.space
        same_shape = isinstance(box, spaces.Box) and box.shape == own.shape
        return same_shape and np.allclose([box.low, box.high], [own.low, own.high])

    built_in = (get_encoder(game, each) for each in game.encoders)
    fitting = [*filter(fits, likely)][:1] or [*filter(fits, built_in)]
    if len(fitting) != 1:
        raise KortspelError(
            f"{name} takes observations of shape {getattr(box, 'shape', None)}, within bounds that "
            f"{len(fitting) or 'none'} of the built-in encoders of {game.title} have. Name its "
            "encoder, as in load(model, game, encoder=...). If a wrapper changed its observations, "
            "make an agent of it with from_policy, and change them there."
        )
    return fitting[0]


def _observation_in(given: Any) -> Any:
    """The encoder's part of a space or an observation, which PettingZoo pairs with a mask."""
    is_dict = isinstance(given, Mapping) and set(given) == {"observation", "action_mask"}
    return given["observation"] if is_dict else given


def _change_of_observations(model: Any, space: spaces.Box) -> str | None:
    """What came between the encoder and the model and is lost, with what to do about it."""
    restore = "Wrap its env with VecNormalize.load(file, env), and give that to model.set_env"
    unwrap = "Train it with an encoder of your own in place of the wrapper"
    if model.env is not None and getattr(model.env, "closed", False) is not True:
        wrapped = model.env.env_is_wrapped
        if wrapped(ObservationWrapper, 0)[0] and not wrapped(FlattenObservation, 0)[0]:
            return f"its env is in an ObservationWrapper. {unwrap}"
    normaliser = model.get_vec_normalize_env()
    if normaliser and normaliser.norm_obs:
        moments = normaliser.obs_rms
        count = (moments["observation"] if isinstance(moments, dict) else moments).count
        is_new = count < normaliser.num_envs + 1 < model.num_timesteps
        return f"its VecNormalize is a new one. {restore}" if is_new else None
    # A model's file keeps its last observation, as the model saw it and as VecNormalize did.
    seen, raw = (
        _observation_in(vars(model).get(key)) for key in ("_last_obs", "_last_original_obs")
    )
    if seen is None:
        is_lost = raw is not None and not normaliser and not hasattr(model, "replay_buffer")
    else:
        is_lost = bool(((seen < space.low - 1e-4) | (seen > space.high + 1e-4)).any())
    if is_lost and raw is not None:
        return f"it has lost its VecNormalize. {restore}"
    return f"a wrapper took them out of the encoder's bounds. {unwrap}" if is_lost else None
