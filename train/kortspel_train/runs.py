"""The entry points. Torch is imported only once a config has passed its checks."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kortspel import files
from kortspel.errors import KortspelError, about, shown
from kortspel_agents import Agent
from kortspel_agents.interfaces.one_seat import OneSeat
from kortspel_train.config.loading import RUN_CONFIG
from kortspel_train.config.plan import Plan, Source
from kortspel_train.config.schema import FORMAT_VERSION
from kortspel_train.config.stored import as_stored, as_toml, changed_keys
from kortspel_train.config.syntax import read_config_file
from kortspel_train.config.trees import flattened
from kortspel_train.folder import RunFolder, claimed, default_folder, holds_work
from kortspel_train.history import Score

if TYPE_CHECKING:
    from kortspel_train.trainer import Progress
    from kortspel_train.vec_env import SeatVecEnv


@dataclass(frozen=True)
class Run:
    """A finished run. It is also the path of its folder, so it can stand wherever an agent can."""

    folder: Path
    checkpoint: Path
    agent: Agent
    steps: int
    seconds: float
    results: tuple[Score, ...]  # on deals used for neither training nor selection

    def __fspath__(self) -> str:
        return str(self.folder)


def train(
    config: files.PathLike | Mapping[str, Any],
    out: files.PathLike | None = None,
    *,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    progress: Callable[["Progress"], None] | None = None,
) -> Run:
    """Train an agent from a config: a file, the name of one that ships, or a dict.

    `out` is a new folder, by default under runs/. `overrides` maps dotted keys to values. With
    `resume` the run in `out` carries on, and `config` may be that folder. `progress` is called
    before each update with `fraction`, `steps`, `seconds` and the latest `scores`.
    Ctrl-C and SIGTERM save the run, then raise KeyboardInterrupt.
    """
    source = Source.of(config)
    changes = {**(overrides or {}), **({} if seed is None else {"seed": seed})}
    earlier = _run_holding(source.path) if out is None else None
    if resume and earlier:
        plan, folder = source.plan(changes, resuming=earlier.resume.exists()), earlier
    else:
        plan = source.plan(changes)
        folder = RunFolder(default_folder(plan.name, resume) if out is None else files.as_path(out))
    if resume and not folder.config.exists():
        warnings.warn(f"{folder.path} holds no run to resume, so a new one starts.", stacklevel=2)
    if not resume and earlier and earlier.resume.exists():
        warnings.warn(
            f"A new run starts in {folder.path}. To carry on {earlier.path}, add --resume.",
            stacklevel=2,
        )
    return carry_out(plan, folder, resume, progress)


def _run_holding(config: Path | None) -> RunFolder | None:
    """The run whose own stored config this is, if it is one."""
    if config and config.name == RUN_CONFIG and holds_work(config):
        return RunFolder(config.parent)
    return None


def carry_out(
    plan: Plan, folder: RunFolder, resume: bool, progress: Callable[["Progress"], None] | None
) -> Run:
    from kortspel_train.learner import borrowed_globals, usable_device
    from kortspel_train.trainer import Trainer

    with about(plan.source):
        usable_device(plan.config.device)
    with claimed(folder.path, RUN_CONFIG, resume), borrowed_globals(plan.config.threads):
        if folder.config.exists():
            _refuse_other_config(plan, folder)
        files.write_atomically(folder.config, as_toml(plan.config))
        trainer = Trainer(plan, folder)
        trainer.run(progress)
    standing = trainer.standing
    return Run(
        folder=folder.path,
        checkpoint=folder.agent,
        agent=trainer.best_agent(),
        steps=standing.learner.steps,
        seconds=standing.seconds,
        results=standing.history.final,
    )


def _refuse_other_config(plan: Plan, folder: RunFolder) -> None:
    from kortspel_train.saving import saved_config

    before, now = read_config_file(folder.config), as_stored(plan.config)
    files.check_version(before.get("format_version"), "config", FORMAT_VERSION, folder.config)
    if folder.resume.exists():
        before = saved_config(folder.resume)
    for key in changed_keys(before, now):
        if key not in ("steps", "minutes"):
            raise KortspelError(
                f"{folder.path} was started with {key} = {shown(flattened(before).get(key))}, not "
                f"{shown(flattened(now).get(key))}. Only steps, minutes, device and threads can "
                "change when it is resumed. For other settings, make it a new run's init_from."
            )


def make_vec_env(
    game: str, num_envs: int = 512, *, seed: int | None = None, **options: Any
) -> "SeatVecEnv":
    """A Stable-Baselines3 VecEnv with masks, in which one slot is one seat.

    It takes the options of the AEC env, and `opponents` (one agent, or a list to draw each other
    seat from) and `seat`.
    """
    from kortspel_train.vec_env import SeatVecEnv

    env = SeatVecEnv(OneSeat.of(game, num_envs, options))
    if seed is not None:
        env.seed(seed)
    return env
