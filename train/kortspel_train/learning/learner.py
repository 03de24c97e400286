"""MaskablePPO against a league, one update at a time."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from numbers import Real
from statistics import fmean

import numpy as np
import torch
from numpy.typing import ArrayLike
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.logger import Logger

from kortspel.engine import chance
from kortspel.errors import KortspelError
from kortspel.user_code import describe
from kortspel_agents.arena.workers import single_threaded
from kortspel_agents.checkpoint import Checkpoint
from kortspel_agents.interfaces.one_seat import OneSeat
from kortspel_agents.networks.architecture import Layered
from kortspel_agents.networks.layers import Floats, Weights
from kortspel_agents.networks.users import load_weights, weights_of
from kortspel_agents.tensor_files import check_shapes
from kortspel_train.config.resolving import ResolvedConfig
from kortspel_train.config.schema import Schedule
from kortspel_train.league import League, PastSelf
from kortspel_train.learning.algorithm import WithOurRollouts, algorithm_class
from kortspel_train.learning.all_seeing import AllSeeingCritic
from kortspel_train.learning.optimiser import Optimiser
from kortspel_train.learning.policy import DivergedError, LiveNetwork, Policy
from kortspel_train.learning.rollouts import Rollout, Rollouts
from kortspel_train.learning.scaling import measure_inputs
from kortspel_train.learning.seats import LearningSeats
from kortspel_train.learning.torch_network import module_of
from kortspel_train.train_state import LearnerState
from kortspel_train.vec_env import SeatVecEnv

_SCHEDULED = ("learning_rate", "clip_range", "clip_range_vf")
_CRITIC, _CRITICS_OPTIMISER = "critic/", "critic_optimiser/"


def usable_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except Exception as error:  # each backend fails in its own way
        reason = str(error).strip().splitlines()[0]
        raise KortspelError(f"device: torch cannot use {name!r}: {reason}") from None
    return torch.device(name)


@contextmanager
def borrowed_globals(threads: int) -> Iterator[None]:
    """SB3 draws from the global generators. The caller gets them back as they were."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    threads_before = torch.get_num_threads()
    try:
        with torch.random.fork_rng(devices=[]), single_threaded():
            torch.set_num_threads(threads)
            yield
    finally:
        torch.set_num_threads(threads_before)
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


class Learner:
    def __init__(self, resolved: ResolvedConfig, steps: int, weights: Weights | None) -> None:
        """Begin at `steps`. The deals follow from it, so a resumed run meets new ones."""
        config = resolved.config
        self._resolved = resolved
        self.steps = steps
        seed = int(chance.derive(config.seed, chance.TRAINING, steps))
        torch.manual_seed(seed)
        weights = weights or _new_weights(resolved, seed)
        self.league = League(
            config.opponents, resolved.fixed_opponents, self.as_checkpoint(weights, steps)
        )
        # Only a user's own `collect_rollouts` steps this env.
        self._env = OneSeat(
            resolved.settings, config.num_envs, self.league, None, resolved.setup_shares
        )
        with self._explaining():
            self._model = self._new_model(seed)
        self._policy = self._model.policy
        self._check_optimiser()
        load_weights(self._policy.network, weights)
        self._policy.set_training_mode(False)
        self._follow()
        # SB3 would make one per update, in a reference cycle that holds on to its arrays.
        self._callback = ConvertCallback(None)
        self._critic = AllSeeingCritic(config.game) if config.all_seeing_critic else None
        self.seats = LearningSeats(resolved, self.league, seed)
        self._rollouts = Rollouts(resolved, self.seats, self._critic, seed)

    def _new_model(self, seed: int) -> WithOurRollouts:
        resolved, ppo, env = self._resolved, self._resolved.config.ppo, SeatVecEnv(self._env)
        settings = ppo.model_dump()
        settings["ent_coef"] = _on_schedule(ppo.ent_coef, 1)
        settings |= {
            key: partial(_on_schedule, settings[key])
            for key in _SCHEDULED
            if settings[key] is not None
        }
        model = algorithm_class(resolved.algorithm)(
            Policy,
            env,
            policy_kwargs={
                "architecture": resolved.architecture,
                "optimiser": resolved.config.optimizer,
                "steps": ppo.n_steps,
            },
            seed=seed % 2**32,
            device=usable_device(resolved.config.device),
            stats_window_size=1000,
            **settings,
        )
        model.set_logger(Logger(None, []))
        model.num_timesteps, model.play = self.steps, self._play
        env.seed(seed)
        return model

    def _check_optimiser(self) -> None:
        if not isinstance(self._policy.optimizer, Optimiser):
            raise KortspelError(
                f"{type(self._model).__name__} replaces self.policy.optimizer, which a run saves "
                "and restores. Keep your own optimiser in another attribute, and step that one."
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

    @classmethod
    def restored(cls, resolved: ResolvedConfig, state: LearnerState) -> "Learner":
        learner = cls(resolved, state.steps, state.policy)
        if state.optimiser:
            learner._restore(state.optimiser)
        for record, weights in state.past_selves:
            learner.admit(learner.as_checkpoint(weights, record.steps), replace(record))
        return learner

    def _restore(self, arrays: Weights) -> None:
        self._policy.optimizer.blank()
        if self._critic:
            self._critic.optimiser.blank()
        check_shapes(arrays, {name: array.shape for name, array in self._training_arrays().items()})
        self._policy.optimizer.restore(arrays)
        if self._critic:
            load_weights(self._critic, _under(_CRITIC, arrays))
            self._critic.optimiser.restore(_under(_CRITICS_OPTIMISER, arrays))

    def _training_arrays(self) -> Weights:
        """All that is learnt beside the policy. Empty before the first step."""
        arrays = self._policy.optimizer.arrays()
        if arrays and self._critic:
            arrays |= {_CRITIC + name: each for name, each in weights_of(self._critic).items()}
            moments = self._critic.optimiser.arrays().items()
            arrays |= {_CRITICS_OPTIMISER + name: each for name, each in moments}
        return arrays

    def state(self) -> LearnerState:
        policy = self.league.current.checkpoint.weights
        return LearnerState(self.steps, policy, self._training_arrays(), self.league.past_selves())

    def _play(self) -> tuple[Rollout, Floats]:
        return self._rollouts.play(self.league.current.network)

    def update(self, progress: float) -> dict[str, float]:
        """Play one rollout and learn from it, `progress` of the way through the schedules."""
        model, ppo = self._model, self._resolved.config.ppo
        model.progress = progress
        if isinstance(ppo.ent_coef, list):
            model.ent_coef = _on_schedule(ppo.ent_coef, 1 - progress)
        rollout = model.n_envs * model.n_steps
        with self._explaining():
            model.learn(rollout, self._callback, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        self._check_optimiser()
        self._policy.set_training_mode(False)
        self.steps += rollout

        logged = model.logger.name_to_value | {"train/ent_coef": model.ent_coef}
        figures = {
            name: float(each)
            for name, each in logged.items()
            if isinstance(each, Real) or (isinstance(each, torch.Tensor) and each.numel() == 1)
        }
        model.logger.dump()  # it has no outputs, but `record_mean` must start afresh
        if self._critic and model.last_targets:
            figures["train/all_seeing_value_loss"] = self._critic.fit(*model.last_targets)
        self._follow()
        checked: list[ArrayLike] = [
            figures.get("train/loss", 0),
            *self.checkpoint().weights.values(),
        ]
        if not all(np.isfinite(numbers).all() for numbers in checked):
            raise DivergedError
        if self.seats.returns:
            figures["rollout/ep_rew_mean"] = fmean(self.seats.returns)
            figures["rollout/ep_len_mean"] = fmean(self.seats.lengths)
        return figures

    def _follow(self) -> None:
        """Let the policy play with its latest weights: through NumPy where it can."""
        in_numpy = (
            isinstance(self._policy.architecture, Layered) and self._policy.device.type == "cpu"
        )
        current = self.as_checkpoint(weights_of(self._policy.network), self.steps)
        self.league.current.follow(current, None if in_numpy else LiveNetwork(self._policy))

    def checkpoint(self) -> Checkpoint:
        return self.league.current.checkpoint

    def as_checkpoint(self, weights: Weights, steps: int) -> Checkpoint:
        resolved, settings = self._resolved, self._resolved.settings
        sizes = tuple(sorted({setup.num_players for setup in settings.setups}))
        return Checkpoint(
            settings.setup.rules, sizes, settings.encoder, resolved.architecture, weights, steps
        )

    def admit(self, snapshot: Checkpoint, record: PastSelf) -> None:
        seated = np.concatenate([self.seats.lineup.seated, self._env.lineup.seated])
        self.league.admit(snapshot, record, seated)


def _new_weights(resolved: ResolvedConfig, seed: int) -> Weights:
    module, architecture = module_of(resolved.architecture), resolved.architecture
    if isinstance(architecture, Layered):
        return weights_of(module) | measure_inputs(resolved, architecture, seed)
    module.eval()(torch.zeros(2, architecture.observed))  # lazy layers get their weights
    return weights_of(module)


def _under(prefix: str, arrays: Weights) -> Weights:
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}


def _on_schedule(value: Schedule, remaining: float) -> float:
    start, end = value if isinstance(value, list) else (value, value)
    return start + (end - start) * (1 - remaining)
