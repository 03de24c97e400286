"""The public functions: `train`, `save`, `to_torch` and `make_vec_env`."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kortspel import files
from kortspel.engine.game import get_game
from kortspel.errors import KortspelError, short_repr, whole_number
from kortspel.facade import core_of
from kortspel_agents import Agent, load
from kortspel_agents.adapters.sb3_models import is_sb3_model
from kortspel_agents.interfaces.one_seat import OneSeat
from kortspel_agents.loading import warn_of_held_out
from kortspel_agents.policies.trained import Trained
from kortspel_agents.stored.checkpoint import Checkpoint
from kortspel_train.config.checking import CheckedConfig, check_config
from kortspel_train.config.dependencies import AgentLoader, DependencyRecord
from kortspel_train.config.reading import read_config, read_stored_config
from kortspel_train.config.resolving import resolve_config, warn_of_overshoot
from kortspel_train.config.schema import whole_if_possible
from kortspel_train.folder import RUN_CONFIG, RunFolder, default_folders, home_of
from kortspel_train.run.progress import ProgressCallback
from kortspel_train.run.start import Run, changed_settings, choose_folder, run_training

if TYPE_CHECKING:  # it needs torch, which is slow to import
    from stable_baselines3.common.base_class import BaseAlgorithm
    from torch import nn

    from kortspel_train.vec_env import SeatVecEnv


def train(
    config: files.PathLike | Mapping[str, object],
    out: files.PathLike | None = None,
    *,
    seed: int | None = None,
    overrides: Mapping[str, object] | None = None,
    resume: bool = False,
    progress: ProgressCallback | None = None,
) -> Run:
    """Train an agent with PPO.

    Args:
        config: A TOML or YAML file, a run's folder, the name of a config that ships, or any
            mapping, Hydra's too. Keys that it leaves out come from its game's own config.
        out: The run's folder, new or empty. By default the next free one of runs/NAME,
            runs/NAME-2 and so on.
        seed: A seed to use in place of the config's.
        overrides: Values in place of the config's, by dotted key, as in `{"ppo.gamma": 0.9}`.
        resume: Carry on the run in `out`. Without `out` it is the run whose folder `config` is,
            or else this config's latest under runs/. Only `steps`, `minutes`, `device`,
            `threads` and `workers` may change.
        progress: Called before each update, and once after the last, with the run's `fraction`,
            `steps`, `seconds`, and latest `scores` and `metrics`.

    Returns:
        The finished run, with its best agent and that agent's scores.

    Raises:
        KortspelError: The config has a mistake, the folder is taken, a file cannot be written, or
            the loss is no longer finite.
        KeyboardInterrupt: Ctrl-C or SIGTERM came. The run has been saved.
    """
    if not isinstance(overrides, Mapping | None):
        raise KortspelError(
            f"overrides must map dotted keys to values, not {short_repr(overrides)}."
        )
    source = read_config(config)
    changes = {**(overrides or {}), **({} if seed is None else {"seed": seed})}
    checked = check_config(source, changes)
    path = None if out is None else files.as_path(out)
    home = home_of(source.path)
    own_run = RunFolder(home) if home and source.path == home / RUN_CONFIG and not path else None
    if resume and not path:
        path = own_run.path if own_run else _latest_run_of(checked)
    carries_on = resume and path is not None and RunFolder(path).config.exists()
    own_run_is_saved = own_run is not None and own_run.resume.exists()

    loader = AgentLoader(path) if carries_on else AgentLoader(home, repeating=True)
    loader.note_runs(source.tree)
    loader.note_runs(changes)
    resolved = resolve_config(checked, loader, has_weights=resume and own_run_is_saved)
    loader.warn_of_changes()
    warn_of_overshoot(resolved.config)
    warn_of_held_out(resolved.met_held_out, stacklevel=2)
    folder = choose_folder(resolved, path)
    if resume and not carries_on:
        warnings.warn(f"{folder.path} holds no run to resume, so a new one starts.", stacklevel=2)
    if own_run_is_saved and not resume:
        warnings.warn(
            f"A new run starts in {folder.path}. To carry on {home}, add --resume.", stacklevel=2
        )
    return run_training(resolved, folder, resume, progress)


def _latest_run_of(checked: CheckedConfig) -> Path | None:
    """Among the default folders with its seed: the latest with its settings, else the latest."""
    latest = None
    for folder in map(RunFolder, default_folders(checked.name)):
        stored = read_stored_config(folder.config) if folder.config.is_file() else {}
        if stored.get("seed") == checked.config.seed:
            latest = latest or folder.path
            resolved = resolve_config(checked, AgentLoader(folder.path))
            if not changed_settings(stored, resolved, DependencyRecord(folder.path)):
                return folder.path
    return latest


def save(
    module: "nn.Module | BaseAlgorithm",
    path: files.PathLike,
    game: str,
    *,
    encoder: object = None,
    steps: int | None = None,
    options: Mapping[str, object] | None = None,
    num_players: int | Sequence[int] | None = None,
    **rules: object,
) -> None:
    """Write a torch module, or a stock Stable-Baselines3 model, as a checkpoint.

    `kortspel_agents.load(path, game, network=Net)` opens it again, as an agent that samples its
    moves from the softmax of the logits.

    Args:
        module: An instance of your class `Net(observation_space, num_actions, **options)`, whose
            `forward(observations)` gives logits and values. What `to_torch` gives will do too.
            So will a model of PPO, MaskablePPO or A2C with `MlpPolicy`. That brings its
            `VecNormalize`, steps, encoder and rules, and needs no `network` to open.
        path: The file to write. Missing folders are made, and only a file of this kind is replaced.
        game: "stop_the_bus", "banka_baver" or "minibus".
        encoder: The encoder whose observations the module reads, by default "features".
        steps: The decisions that it has learnt from. Without them, its score is on no track. If
            it came from `to_torch`, its source's steps are added to these.
        options: The keyword arguments with which it was made.
        num_players: The table size that it learnt at, or a list of them.
        **rules: The rule options that it learnt under. It is then measured under those. What
            came from `to_torch` keeps its source's rules, sizes and encoder, unless you name
            others.

    Raises:
        KortspelError: The module has the wrong shapes, holds NaN, or would play differently once
            it is rebuilt from its options and its state dict. Nothing is written then.
    """
    from kortspel_train.export import as_checkpoint
    from kortspel_train.sb3_checkpoint import from_sb3

    if not isinstance(options, Mapping | None):
        raise KortspelError(f"options must be a dict, not {short_repr(options)}.")
    if steps is not None:
        steps = whole_number("steps", whole_if_possible(steps), 0, 10**15)
    file, found = files.as_path(path), get_game(game)
    files.check_replaceable(file, "checkpoint")
    found.check_rule_names(rules)
    given = {"encoder": encoder, "num_players": num_players}
    named = {key: value for key, value in given.items() if value is not None} | rules
    if is_sb3_model(module) and not options:
        from_sb3(module, found, named, steps).save(file)
    else:
        as_checkpoint(module, found, named, steps, options or {}).save(file)


def to_torch(agent: Agent | Run | files.PathLike) -> "nn.Module":
    """A trained agent as a torch module, with its own copy of the weights, in eval mode.

    Args:
        agent: What `load` gives for a checkpoint, a finished run, or the path of either.

    Returns:
        A module whose `forward(observations)` gives logits `(N, actions)`, before any masking, and
        values `(N,)`. One of your own comes back as your class. A recurrent one also takes a
        memory, or None at a game's start, and gives the next as its third result.
    """
    checkpoint = checkpoint_of(agent)
    from kortspel_train.export import as_module, with_past

    name = agent.name if isinstance(agent, Agent) else Path(agent).name
    return with_past(as_module(checkpoint), checkpoint, name)


def checkpoint_of(agent: object) -> Checkpoint:
    if isinstance(agent, Run):
        agent = agent.agent
    elif isinstance(agent, str | os.PathLike) and os.path.exists(path := files.as_path(agent)):
        agent = load(path)
    if not isinstance(agent, Agent):
        raise KortspelError(
            f"{short_repr(agent)} is not an agent, a run or a file. For a built-in one, give "
            "kortspel_agents.load(name, game)."
        )
    if not isinstance(core := core_of(agent), Trained):
        raise KortspelError(f"{agent.name} is not a checkpoint, so it has no network.")
    return core.checkpoint


def make_vec_env(
    game: str, num_envs: int = 512, *, seed: int | None = None, **options: object
) -> "SeatVecEnv":
    """A Stable-Baselines3 VecEnv with masks, in which one slot is one seat at one table.

    Args:
        game: `"stop_the_bus"`, `"banka_baver"` or `"minibus"`.
        num_envs: How many tables are played at once.
        seed: Seeds the deals and the opponents, from the next `reset` on.
        **options: Those of the game's `env`, such as `encoder`, `reward` and the rule options.
            `num_players` may be a list, for each game to draw from. `opponents` is one agent, or
            a list to draw each other seat from; by default the best scripted one. `seat` fixes
            the learner's seat, which is otherwise drawn for each game.

    Returns:
        An env that `MaskablePPO` takes as it is. A finished table is dealt again in the same step.
    """
    from kortspel_train.vec_env import SeatVecEnv

    env = SeatVecEnv(OneSeat.of(game, num_envs, options))
    if seed is not None:
        env.seed(seed)
    return env
