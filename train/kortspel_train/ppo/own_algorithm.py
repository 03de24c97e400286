"""A user's subclass of MaskablePPO, run as Stable-Baselines3 runs it: by one call of `learn`.

Their class is set between two of ours. The outer one lets the run evaluate and save between
updates. The inner one is what their `super()` reaches.
"""

import copy
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from kortspel.errors import KortspelError
from kortspel_agents.interfaces.one_seat import OneSeat
from kortspel_agents.networks.layers import Weights
from kortspel_agents.networks.users import weights_of
from kortspel_agents.stored.checkpoint import check_shapes
from kortspel_train.config.resolving import ResolvedConfig
from kortspel_train.ppo.learner import Learner
from kortspel_train.ppo.loss import WithOurPolicy
from kortspel_train.ppo.optimiser import Adam, Soap
from kortspel_train.ppo.policy import Policy
from kortspel_train.ppo.rollout import SequenceBuffer
from kortspel_train.ppo.state import LearnerState
from kortspel_train.vec_env import SeatVecEnv


class _FromTheRun(BaseException):
    """Carries what the run raises between updates past the user's code, as it is."""


class _WatchedEnv(SeatVecEnv):
    def __init__(self, core: OneSeat) -> None:
        super().__init__(core)
        self.last_shown = np.empty(0, np.float32)

    def step_wait(self) -> Any:
        step: Any = super().step_wait()
        self.last_shown = step[0].copy()
        return step


class OwnAlgorithm(Learner):
    def __init__(
        self, resolved: ResolvedConfig, logger: Logger, saved: LearnerState | None
    ) -> None:
        assert resolved.algorithm
        config, self._name = resolved.config, resolved.algorithm.name
        self.rollout_share = config.num_envs * config.ppo.n_steps / config.steps
        # A VecEnv has one seat at each table, and neither the hidden cards nor a memory.
        needs = {
            "all_seats": config.all_seats,
            "all_seeing_critic": config.all_seeing_critic,
            "a network with a memory": resolved.architecture.memory,
        }
        self.needs_our_collector = next((name for name in needs if needs[name]), None)
        self.progress, self._returns = 0.0, np.empty(0)
        super().__init__(resolved, logger, saved)
        if saved and saved.steps:
            self._warn_of_what_starts_afresh()

    def learn(self, before_update: Callable[[], float], after_update: Callable[[], None]) -> None:
        """`before_update` gives the run's progress, which is 1 when the run is to end."""
        self._before_update, self._after_update = before_update, after_update
        try:
            with self._explaining():
                left = self._resolved.config.steps - self.steps
                self.model.learn(max(left, 0), reset_num_timesteps=False)
                self._close_update()
        except _FromTheRun as carrier:
            raise carrier.args[0] from carrier.args[0].__cause__

    def open_update(self) -> bool:
        self._close_update()
        self.progress = float(_carried(self._before_update))
        self._set_entropy_bonus(self.progress)
        return self.progress < 1

    def _close_update(self) -> None:
        if self.model.num_timesteps > self.steps:
            self._check(self.model)
            self._finish_update(self._returns)
            _carried(self._after_update)

    def _new_model(self, weights: Weights, settings: dict[str, Any]) -> WithOurPolicy:
        assert self._resolved.algorithm
        self._vec_env, self.first_weights = _WatchedEnv(self._env), weights
        # The stock schedules count a rollout as spent before its update, and a config's after it.
        for key in [key for key in settings if callable(settings[key])]:
            settings[key] = _delayed(settings[key], self.rollout_share)
        settings |= copy.deepcopy(self._resolved.config.algorithm_options)
        model = _between_ours(self._resolved.algorithm.found, self)(
            Policy, self._vec_env, **settings
        )
        if self.first_weights:
            raise KortspelError(
                f"{self._name} makes a policy of its own, which no checkpoint could hold. Pass on "
                "the one that it is given, call super()._setup_model(), and put your layers in "
                "network.kind."
            )
        self._check(model)
        return model

    def collect(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: Any,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """Replaces the stock `collect_rollouts`, for the features that no VecEnv can give."""
        config, seats = self._resolved.config, self.collector.seats
        why = f"With {self.needs_our_collector}, a rollout is not played through the VecEnv"
        as_configured = n_rollout_steps == config.ppo.n_steps and use_masking
        if env is not self._vec_env or not as_configured:
            raise KortspelError(
                f"{why}, so {self._name} cannot wrap the env, or change n_steps or the masking. "
                "Change rewards in the buffer's add, or train without that setting."
            )
        if not isinstance(callback, ConvertCallback) or callback.callback:
            warnings.warn(f"{why}, so no callback's on_step is called.", stacklevel=2)
        self.model.policy.set_training_mode(False)
        callback.on_rollout_start()
        self.collector.gamma = self.model.gamma
        last_values = self.collector.collect(rollout_buffer)
        self.model.num_timesteps += config.num_envs * n_rollout_steps
        rollout_buffer.compute_returns_and_advantage(last_values, self.collector.dones)
        self._returns = rollout_buffer.returns
        if (episodes := self.model.ep_info_buffer) is not None:
            episodes.clear()
            episodes.extend(
                {"r": r, "l": n} for r, n in zip(seats.returns, seats.lengths, strict=True)
            )
        callback.on_rollout_end()
        return True

    def _check(self, model: WithOurPolicy) -> None:
        if not isinstance(model.policy.optimizer, Adam | Soap):
            raise KortspelError(
                f"{self._name} replaces self.policy.optimizer, which a run saves and restores. "
                "Keep your own optimiser in another attribute, and step that one."
            )
        try:
            check_shapes(weights_of(model.policy.network), self._resolved.architecture.shapes())
        except KortspelError as error:
            raise KortspelError(
                f"{self._name} changes the layers of self.policy.network, so no checkpoint would "
                f"load: {error} Make the change in a network of your own."
            ) from None

    def check_observations(self, seen: object) -> None:
        if not np.array_equal(seen, self._vec_env.last_shown):  # type: ignore[arg-type]
            raise KortspelError(
                f"{self._name} changes the observations before the policy sees them, and the saved "
                "agent would play without that change. Make it in your network or your encoder. "
                "For VecNormalize, give norm_obs=False."
            )

    def _warn_of_what_starts_afresh(self) -> None:
        model, kinds = self.model, (torch.nn.Module, torch.Tensor, torch.optim.Optimizer)
        names = [
            key for key, each in vars(model).items() if isinstance(each, kinds) and key != "policy"
        ]
        stock = ("network", "features_extractor", "pi_features_extractor", "vf_features_extractor")
        names += [
            f"policy.{key}"
            for key, each in model.policy.named_children()
            if key not in stock and list(each.parameters())
        ]
        if names:
            warnings.warn(
                f"A resumed run restores only the network and its optimiser, so {self._name} "
                f"begins again with a new {' and '.join(names)}.",
                stacklevel=2,
            )


def _between_ours(own: Any, learner: OwnAlgorithm) -> type[WithOurPolicy]:
    """The user's class between two of ours. Only those hold the learner, so models can be saved."""

    class Inner(WithOurPolicy):
        def _setup_model(self) -> None:
            if getattr(self.policy_kwargs.get("architecture"), "memory", 0):
                self.rollout_buffer_class = self.rollout_buffer_class or SequenceBuffer
            super()._setup_model()
            if learner.first_weights and isinstance(self.policy, Policy):
                self.policy.start_from(learner.first_weights)
                learner.first_weights = {}

        def _update_current_progress_remaining(self, *steps: int, **named: int) -> None:
            """The stock figure, unless a budget of minutes is further along."""
            super()._update_current_progress_remaining(*steps, **named)
            by_run = 1 - learner.progress - learner.rollout_share
            self._current_progress_remaining = min(self._current_progress_remaining, by_run)

        def collect_rollouts(self, env: VecEnv, *others: Any, **named: Any) -> bool:
            if learner.needs_our_collector:
                return learner.collect(env, *others, **named)
            goes_on = super().collect_rollouts(env, *others, **named)
            if goes_on:
                learner.check_observations(self._last_obs)
            return goes_on

    class Outer(*((Inner,) if own is MaskablePPO else (own, Inner))):  # type: ignore[misc]
        def collect_rollouts(self, *given: Any, **named: Any) -> bool:
            is_the_run = self is learner.model  # and not a copy that the user trains
            if is_the_run and not learner.open_update():
                return False
            return bool(super().collect_rollouts(*given, **named))

    Outer.__name__, Outer.__qualname__ = own.__name__, own.__qualname__
    return Outer


def _delayed(schedule: Callable[[float], float], share: float) -> Callable[[float], float]:
    return lambda remaining: schedule(min(max(remaining + share, 0.0), 1.0))


def _carried(hook: Callable[[], Any]) -> Any:
    try:
        return hook()
    except Exception as error:
        raise _FromTheRun(error) from None
