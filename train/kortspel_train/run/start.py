"""Trains a resolved config in a folder. Torch is imported only now, after the checks."""

import warnings
from dataclasses import dataclass
from pathlib import Path

from kortspel import files
from kortspel.errors import KortspelError, error_prefix, short_repr
from kortspel_agents import Agent
from kortspel_agents.policies.trained import Trained
from kortspel_agents.stored.runs import Score
from kortspel_train.config.dependencies import DependencyRecord
from kortspel_train.config.reading import read_stored_config
from kortspel_train.config.resolving import ResolvedConfig
from kortspel_train.config.schema import Tree, as_stored, as_toml, flattened
from kortspel_train.folder import RUN_CONFIG, RunFolder, claimed, new_default_folder
from kortspel_train.ppo.state import TrainState
from kortspel_train.run.progress import Progress, ProgressCallback

_BUDGET_KEYS = ("steps", "minutes")


@dataclass(frozen=True)
class Run:
    """A finished run. It is also the path of its folder, so it can stand wherever an agent can.

    Attributes:
        folder: The folder with its config, snapshots and logs.
        checkpoint: The file of `agent`.
        agent: The snapshot that did best on the selection deals.
        steps: How many steps it trained for.
        seconds: The time that it trained, including the time before any interruption.
        results: The agent's scores, on deals used for neither training nor selection.
    """

    folder: Path
    checkpoint: Path
    agent: Agent
    steps: int
    seconds: float
    results: tuple[Score, ...]

    def __fspath__(self) -> str:
        return str(self.folder)


def choose_folder(resolved: ResolvedConfig, out: Path | None) -> RunFolder:
    """`out`, or else a new one. A device or a network that cannot be used leaves no folder."""
    from kortspel_train.ppo.generators import Generators, usable_device
    from kortspel_train.ppo.optimiser import check_soap_runs_on
    from kortspel_train.ppo.preparation import rehearse

    with error_prefix(resolved.origin):
        device = usable_device(resolved.config.device)
        if resolved.config.optimizer == "soap":
            check_soap_runs_on(device)
        with Generators(device, resolved.config.threads):
            rehearse(resolved)
    return RunFolder(out or new_default_folder(resolved.name))


def run_training(
    resolved: ResolvedConfig, folder: RunFolder, resume: bool, progress: ProgressCallback | None
) -> Run:
    from kortspel_train.ppo.generators import Generators, usable_device
    from kortspel_train.run.trainer import Trainer

    generators = Generators(usable_device(resolved.config.device), resolved.config.threads)

    def report(standing: Progress) -> None:
        with generators.given_back():
            if progress:
                progress(standing)

    with claimed(folder.path, RUN_CONFIG, resume), generators:
        record = DependencyRecord(folder.path)
        saved = _saved_state(resolved, folder, record) if folder.config.exists() else None
        trainer = Trainer(resolved, folder, saved, report)
        files.write_atomically(folder.config, as_toml(resolved.config))
        record.add(resolved.dependencies)
        trainer.run()
    return Run(
        folder=folder.path,
        checkpoint=folder.agent,
        agent=Agent(Trained(trainer.best_checkpoint(), str(folder.path))),
        steps=trainer.state.learner.steps,
        seconds=trainer.state.seconds,
        results=trainer.state.history.final,
    )


def changed_settings(before: Tree, resolved: ResolvedConfig, record: DependencyRecord) -> list[str]:
    """The keys that keep a run with the stored config `before` from carrying on as `resolved`."""
    changed = record.changed_keys(before, as_stored(resolved.config), resolved.dependencies)
    return [key for key in changed if key not in _BUDGET_KEYS and not key.startswith("ranges.")]


def _saved_state(
    resolved: ResolvedConfig, folder: RunFolder, record: DependencyRecord
) -> TrainState | None:
    """The state of the folder's run, if it may carry on. None if it stopped before a save."""
    before = read_stored_config(folder.config)
    saved = TrainState.load(folder.resume) if folder.resume.exists() else None
    before = saved.config if saved else before
    old, new = flattened(before), flattened(as_stored(resolved.config))
    for key in changed_settings(before, resolved, record):
        raise KortspelError(
            f"{folder.path} was started with {key} = {short_repr(old.get(key))}, not "
            f"{short_repr(new.get(key))}. Only steps, minutes, device, threads and workers can "
            "change when it is resumed. For other settings, make it a new run's init_from."
        )
    if not saved and folder.agent.exists():
        raise KortspelError(
            f"{folder.resume} is gone, so this run cannot be resumed. To train its agent "
            "further, name it as init_from in a new run."
        )
    for key in ("opponents.fixed", "evaluation.against"):
        if old.get(key) != new.get(key) and not record.identities:
            warnings.warn(
                f"{key} has moved since {folder.path} began, and that run has no record of what "
                "the files held. If they are not the same agents, start a new run.",
                stacklevel=4,
            )
    return saved
