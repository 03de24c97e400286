"""MaskablePPO against a league, one update at a time."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import ArrayLike
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.logger import Logger

from kortspel.engine import chance
from kortspel.errors import KortspelError
from kortspel_agents.arena.workers import single_threaded
from kortspel_agents.checkpoint import Checkpoint
from kortspel_agents.interfaces.one_seat import OneSeat
from kortspel_agents.layers import Weights
from kortspel_agents.tensor_files import check_shapes
from kortspel_train.config.resolving import ResolvedConfig
from kortspel_train.config.schema import Schedule
from kortspel_train.league import League, PastSelf
from kortspel_train.policy import DivergedError, Policy
from kortspel_train.scaling import measure_inputs
from kortspel_train.torch_network import ActorCritic
from kortspel_train.train_state import LearnerState
from kortspel_train.vec_env import SeatVecEnv

_SCHEDULED = {"learning_rate", "ent_coef", "clip_range", "clip_range_vf"}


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
        weights = weights or ActorCritic(resolved.architecture).weights() | measure_inputs(
            resolved, seed
        )
        self.league = League(
            config.opponents, resolved.fixed_opponents, self.as_checkpoint(weights, steps)
        )
        self._tables = OneSeat(
            resolved.settings, config.num_envs, self.league, None, resolved.setup_shares
        )
        env = SeatVecEnv(self._tables)
        self._model = MaskablePPO(
            Policy,
            env,
            policy_kwargs={"architecture": resolved.architecture},
            seed=seed % 2**32,
            device=usable_device(config.device),
            stats_window_size=1000,
            **config.ppo.model_dump(exclude=_SCHEDULED),
        )
        self._model.set_logger(Logger(None, []))
        # SB3 would make one per update, in a reference cycle that holds on to its arrays.
        self._callback = ConvertCallback(None)
        env.seed(seed)
        assert isinstance(self._model.policy, Policy)
        self._policy = self._model.policy
        self._policy.network.load(weights)
        self.optimiser = self._policy.optimizer

    @classmethod
    def restored(cls, resolved: ResolvedConfig, state: LearnerState) -> "Learner":
        learner = cls(resolved, state.steps, state.policy)
        if state.steps:
            check_shapes(state.optimiser, learner.optimiser.blank())
            learner.optimiser.restore(state.optimiser)
        for record, weights in state.past_selves:
            learner.admit(learner.as_checkpoint(weights, record.steps), replace(record))
        return learner

    def state(self) -> LearnerState:
        policy, optimiser = self._policy.network.weights(), self.optimiser.arrays()
        return LearnerState(self.steps, policy, optimiser, self.league.past_selves())

    def update(self, progress: float) -> dict[str, float]:
        """Play one rollout and learn from it, `progress` of the way through the schedules."""
        model, ppo = self._model, self._resolved.config.ppo
        model.lr_schedule = lambda _: _on_schedule(ppo.learning_rate, progress)
        model.clip_range = lambda _: _on_schedule(ppo.clip_range, progress)
        if (value_clipping := ppo.clip_range_vf) is not None:
            model.clip_range_vf = lambda _: _on_schedule(value_clipping, progress)
        model.ent_coef = _on_schedule(ppo.ent_coef, progress)
        rollout = model.n_envs * model.n_steps
        try:
            model.learn(rollout, self._callback, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        except torch.linalg.LinAlgError as error:  # type: ignore[attr-defined]
            raise DivergedError from error
        self.steps += rollout

        current = self.checkpoint()
        figures = {**model.logger.name_to_value, "train/ent_coef": model.ent_coef}
        checked: list[ArrayLike] = [figures["train/loss"], *current.weights.values()]
        if not all(np.isfinite(numbers).all() for numbers in checked):
            raise DivergedError
        self.league.follow(current)
        if episodes := model.ep_info_buffer:
            figures["rollout/ep_rew_mean"] = float(np.mean([each["r"] for each in episodes]))
            figures["rollout/ep_len_mean"] = float(np.mean([each["l"] for each in episodes]))
        return figures

    def checkpoint(self) -> Checkpoint:
        return self.as_checkpoint(self._policy.network.weights(), self.steps)

    def as_checkpoint(self, weights: Weights, steps: int) -> Checkpoint:
        resolved, settings = self._resolved, self._resolved.settings
        sizes = tuple(sorted({setup.num_players for setup in settings.setups}))
        return Checkpoint(
            settings.setup.rules, sizes, settings.encoder, resolved.architecture, weights, steps
        )

    def admit(self, snapshot: Checkpoint, record: PastSelf) -> None:
        self.league.admit(snapshot, record, self._tables.lineup.seated)


def _on_schedule(value: Schedule, progress: float) -> float:
    start, end = value if isinstance(value, list) else (value, value)
    return start + (end - start) * progress
