"""PPO against a league, one update at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import Logger

from kortspel.engine import chance
from kortspel.errors import KortspelError
from kortspel.user_code import describe
from kortspel_agents.interfaces.one_seat import OneSeat
from kortspel_agents.networks.architecture import Layered
from kortspel_agents.networks.layers import Weights
from kortspel_agents.networks.users import UsersArchitecture, load_weights, weights_of
from kortspel_agents.stored.checkpoint import Checkpoint, check_shapes
from kortspel_train.config.resolving import ResolvedConfig
from kortspel_train.config.schema import Schedule
from kortspel_train.ppo.generators import seed_generators, usable_device
from kortspel_train.ppo.league import League, PastSelf
from kortspel_train.ppo.loss import PPO, WithOurPolicy
from kortspel_train.ppo.optimiser import optimiser_state, restore_optimiser
from kortspel_train.ppo.policy import AllSeeingCritic, DivergedError, LiveNetwork, Policy, module_of
from kortspel_train.ppo.preparation import measure_inputs
from kortspel_train.ppo.rollout import Buffer, Collector, SequenceBuffer
from kortspel_train.ppo.state import LearnerState, under
from kortspel_train.vec_env import SeatVecEnv

_SCHEDULED = ("learning_rate", "clip_range", "clip_range_vf")
_CRITIC, _CRITICS_OPTIMISER = "critic/", "critic_optimiser/"


class Learner:
    def __init__(
        self, resolved: ResolvedConfig, logger: Logger, saved: LearnerState | None, rank: int = 0
    ) -> None:
        """The deals follow from the steps so far, so a resumed run meets new ones.

        Each of the processes that share a run has a `rank`, and deals of its own.
        """
        config = resolved.config
        self._resolved, self.steps = resolved, saved.steps if saved else 0
        seed = int(chance.derive(config.seed, chance.TRAINING, self.steps))
        seed = int(chance.derive(seed, chance.TRAINING, rank)) if rank else seed
        seed_generators(seed, usable_device(config.device))
        weights = saved.policy if saved else _first_weights(resolved, seed)
        self.league = League(
            config.opponents, resolved.fixed_opponents, self.as_checkpoint(weights, self.steps)
        )
        # Only a user's own algorithm steps this env. Ours takes no more than its spaces.
        self._env = OneSeat(
            resolved.settings, config.num_envs, self.league, None, resolved.setup_shares
        )
        with self._explaining():
            self.model = self._new_model(weights, self._model_settings(seed))
        self.model.set_logger(logger)
        self.model.num_timesteps = self.steps
        self._critic = AllSeeingCritic(resolved.settings.game) if config.all_seeing_critic else None
        if saved:
            self._restore(saved)
        self._follow()
        self.collector = Collector(resolved, self.league, self._critic, seed)
        for record, past in saved.past_selves if saved else []:
            self.admit(self.as_checkpoint(past, record.steps), replace(record))

    @contextmanager
    def running(self) -> Iterator[None]:
        """Holds whatever its updates need, and that must not outlive the run."""
        yield

    def update(self, progress: float) -> None:
        """Learn from one rollout, `progress` of the way through the schedules."""
        model, buffer, seats = self.model, self.model.rollout_buffer, self.collector.seats
        assert isinstance(model, PPO)
        with self._explaining():
            # 1. Collect
            steps_left = (self._resolved.config.steps - self.steps) // model.team.size
            last_values = self.collector.collect(buffer, steps_left)
            model.num_timesteps += int(model.team.total(torch.tensor(self.collector.steps)))
            # 2. Estimate the advantages
            buffer.compute_returns_and_advantage(last_values, self.collector.dones)
            # 3. Update
            self._set_entropy_bonus(progress)
            model.update(progress)
        if seats.returns:
            model.logger.record("rollout/ep_rew_mean", fmean(seats.returns))
            model.logger.record("rollout/ep_len_mean", fmean(seats.lengths))
        self._finish_update(buffer.returns)

    def _set_entropy_bonus(self, progress: float) -> None:
        if isinstance(schedule := self._resolved.config.ppo.ent_coef, list):
            self.model.ent_coef = on_schedule(schedule, 1 - progress)

    def _finish_update(self, returns: np.ndarray) -> None:
        logger, self.steps = self.model.logger, self.model.num_timesteps
        logger.record("train/ent_coef", self.model.ent_coef)
        if self._critic:
            error = self._critic.fit(self.collector.secrets, returns)
            logger.record("train/all_seeing_value_loss", error)
        self._follow()
        loss = torch.as_tensor(logger.name_to_value.get("train/loss", 0)).detach().cpu().float()
        if not all(
            np.isfinite(each).all() for each in (loss.numpy(), *self.checkpoint().weights.values())
        ):
            raise DivergedError
        logger.dump(self.steps)

    def _follow(self) -> None:
        """Let the league's current policy play with the latest weights: through NumPy if it can."""
        policy = self.model.policy
        policy.set_training_mode(False)
        in_numpy = isinstance(policy.architecture, Layered) and policy.device.type == "cpu"
        current = self.as_checkpoint(weights_of(policy.network), self.steps)
        self.league.current.follow(current, None if in_numpy else LiveNetwork(policy))

    def _new_model(self, weights: Weights, settings: dict[str, Any]) -> WithOurPolicy:
        buffer = SequenceBuffer if self._resolved.architecture.memory else Buffer
        model = PPO(Policy, SeatVecEnv(self._env), rollout_buffer_class=buffer, **settings)
        model.teacher = self._resolved.config.teacher
        model.policy.start_from(weights)
        return model

    def _model_settings(self, seed: int) -> dict[str, Any]:
        config = self._resolved.config
        ppo = config.ppo.model_dump()
        schedules = {
            key: partial(on_schedule, ppo[key]) for key in _SCHEDULED if ppo[key] is not None
        }
        return (
            ppo
            | schedules
            | {
                "ent_coef": on_schedule(config.ppo.ent_coef, 1),
                "policy_kwargs": {
                    "architecture": self._resolved.architecture,
                    "optimiser": config.optimizer,
                    "steps": config.ppo.n_steps,
                },
                "seed": seed % 2**32,
                "device": usable_device(config.device),
            }
        )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Commands show no traceback, so a failure in a user's code must say where it was."""
        algorithm, architecture = self._resolved.algorithm, self._resolved.architecture
        own = [algorithm.name] if algorithm else []
        own += [] if isinstance(architecture, Layered) else [architecture.kind]
        try:
            yield
        except torch.linalg.LinAlgError as error:  # type: ignore[attr-defined]
            raise DivergedError from error
        except Exception as error:
            if not own or isinstance(error, KortspelError | DivergedError):
                raise
            raise KortspelError(
                f"Training with {' and '.join(own)} gave {describe(error)}"
            ) from error

    def state(self) -> LearnerState:
        policy, critic = self.model.policy, self._critic
        arrays = optimiser_state(policy.optimizer, policy.network)
        if arrays and critic:
            arrays |= {_CRITIC + name: each for name, each in weights_of(critic).items()}
            moments = optimiser_state(critic.optimiser, critic).items()
            arrays |= {_CRITICS_OPTIMISER + name: each for name, each in moments}
        counts = {name: arrays.pop(name) for name in list(arrays) if name.startswith("step/")}
        return LearnerState(
            self.steps, self.checkpoint().weights, arrays, self.league.past_selves(), counts
        )

    def _restore(self, saved: LearnerState) -> None:
        policy, critic, arrays = self.model.policy, self._critic, saved.optimiser
        load_weights(policy.network, saved.policy)  # whatever a user's `_setup_model` did to them
        if not arrays:
            return
        own = {
            key: arrays[key] for key in arrays if not key.startswith((_CRITIC, _CRITICS_OPTIMISER))
        }
        restore_optimiser(policy.optimizer, policy.network, own | saved.step_counts)
        if critic:
            shapes = {name: each.shape for name, each in weights_of(critic).items()}
            check_shapes(under(_CRITIC, arrays), shapes)
            load_weights(critic, under(_CRITIC, arrays))
            restore_optimiser(critic.optimiser, critic, under(_CRITICS_OPTIMISER, arrays))

    def checkpoint(self) -> Checkpoint:
        return self.league.current.checkpoint

    def as_checkpoint(self, weights: Weights, steps: int) -> Checkpoint:
        resolved, settings = self._resolved, self._resolved.settings
        return Checkpoint(
            settings.setup.rules,
            settings.sizes,
            settings.encoder,
            resolved.architecture,
            weights,
            steps,
        )

    def admit(self, snapshot: Checkpoint, record: PastSelf) -> None:
        seated = np.concatenate([self.collector.seats.lineup.seated, self._env.lineup.seated])
        self.league.admit(snapshot, record, seated)


def _first_weights(resolved: ResolvedConfig, seed: int) -> Weights:
    start, architecture = resolved.start, resolved.architecture
    if start and start.architecture is architecture:
        return start.weights
    module = module_of(architecture)
    if isinstance(architecture, Layered):
        new = weights_of(module) | measure_inputs(resolved, architecture, seed)
        return architecture.grown(start.weights, new) if start else new
    assert isinstance(architecture, UsersArchitecture)
    architecture.call(module.eval(), torch.zeros(2, architecture.observed))  # for lazy layers
    return weights_of(module)


def on_schedule(value: Schedule, remaining: float) -> float:
    start, end = value if isinstance(value, list) else (value, value)
    return start + (end - start) * (1 - remaining)
