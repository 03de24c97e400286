"""Step 2: a config is laid over its game's defaults, and every key and value is checked.

A key from RL Zoo, Stable-Baselines3, CleanRL, Hydra, RLlib or TorchRL is answered with ours.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic
from pydantic_core import ErrorDetails

from kortspel import errors, files
from kortspel.documents import FORMAT_VERSION, check_version
from kortspel.engine.game import Game, get_game
from kortspel.errors import KortspelError, error_prefix, short_repr
from kortspel.interfaces.config import defaults_of
from kortspel.registry import GAMES
from kortspel_agents.loading import is_path
from kortspel_train.config.reading import ConfigSource, parse_file, read_overrides, shipped_configs
from kortspel_train.config.schema import (
    AGENT_KEYS,
    Config,
    Tree,
    dotted_keys,
    flattened,
    keys_with_stand_ins,
    merge,
    nested,
)

SYNONYMS: errors.Synonyms = {
    **errors.SYNONYMS,
    "game": "env_id env_name gym_id id task",
    "steps": "n_timesteps total_timesteps num_timesteps timesteps total_steps total_frames",
    "seed": "random_seed",
    "init_from": "trained_agent load_path pretrained_model",
    "device": "cuda gpu use_gpu num_gpus",
    "threads": "num_threads n_threads",
    "optimizer": "optimiser optim optimizer_class",
    "env": "env_kwargs env_config",
    "ppo": "hyperparams hyperparameters algo_kwargs",
    "evaluation": "eval",
    "hidden": "net_arch hidden_size hidden_sizes hidden_dim hidden_layers fcnet_hiddens num_cells",
    "learning_rate": "lr",
    "ent_coef": "entropy_coef entropy_coeff entropy_eps",
    "n_steps": "num_steps nsteps rollout_steps rollout_length rollout_fragment_length",
    "batch_size": "minibatch_size mini_batch_size sgd_minibatch_size",
    "n_epochs": "update_epochs ppo_epochs noptepochs epochs num_epochs num_sgd_iter",
    "gamma": "discount discount_factor",
    "gae_lambda": "lambda lambda_ lam lmbda",
    "clip_range": "clip_coef cliprange clip_param clip_eps clip_epsilon",
    "clip_range_vf": "vf_clip_param",
    "normalize_advantage": "norm_adv",
    "vf_coef": "value_coef value_loss_coef vf_loss_coeff critic_coef",
    "max_grad_norm": "grad_clip",
}
ADVICE: errors.Advice = {
    **errors.ADVICE,
    "A run's length is steps. To cut games short, set env.max_cards in Banka bäver, or fewer "
    "env.tokens in Stop the Bus.": "max_steps",
    "Write the schedule itself: ppo.learning_rate = [start, 0].": "anneal_lr lr_schedule",
    "Give the size of one, as ppo.batch_size.": "num_minibatches nminibatches n_minibatches",
    "A rollout's size is num_envs * ppo.n_steps.": "train_batch_size frames_per_batch",
    "A run's length is steps, counted over all tables.": "num_iterations num_updates",
    "To clip the value loss, give a number as ppo.clip_range_vf.": "clip_vloss",
    "Say how often in a run, as evaluation.times, which saves too.": (
        "eval_freq eval_interval save_freq save_interval checkpoint_freq"
    ),
    "The network is set by network.kind, and network.hidden or network.options.": (
        "policy policy_kwargs activation_fn ortho_init features_extractor_class log_std_init"
    ),
    "Inputs are always standardised, and rewards never: leave it out.": (
        "normalize normalize_kwargs norm_obs norm_reward normalize_obs normalize_reward"
    ),
    "Training takes no wrappers. An env.encoder of your own changes the observations.": (
        "env_wrapper vec_env_wrapper frame_stack wrapper_class wrapper_kwargs vec_env_cls"
    ),
    "Give a function as progress, in a call of train().": "callback callbacks",
    "A run's folder, with its logs and agents, is named by --out.": (
        "exp_name run_name log_folder log_dir output_dir save_path tensorboard_log save_model"
    ),
    "Training is always PPO, with discrete actions: leave it out.": (
        "algo use_sde sde_sample_freq buffer_size learning_starts train_freq tau "
        "gradient_steps target_update_interval target_network_frequency train_frequency "
        "exploration_fraction exploration_initial_eps exploration_final_eps use_rms_prop"
    ),
    "Kortspel has no such setting: leave it out.": (
        "track wandb_project_name wandb_entity capture_video upload_model hf_entity verbose "
        "log_interval stats_window_size torch_deterministic deterministic n_eval_envs"
    ),
    "This is for Hydra: let it compose the config, and give the result to train().": (
        "defaults hydra _target_ _self_ _partial_"
    ),
}


def env_keys(game: Game) -> list[str]:
    return [*defaults_of(game), *game.rules()]


def unknown_key(key: str, game: Game) -> str:
    known = [*Config.model_fields, *dotted_keys(), *(f"env.{name}" for name in env_keys(game))]
    section, _, name = key.rpartition(".")
    # Where two keys share a name, the last wins: the user's own section, else [env].
    known.sort(key=lambda each: each.startswith(f"{section}."))
    by_name = {each.rpartition(".")[2]: each for each in known}
    if hint := errors.hint_for(name, by_name, SYNONYMS, ADVICE):
        return f"unknown key. {hint}"
    parts = (each.rpartition(".") for each in known)
    beside = dict.fromkeys(other for its_section, _, other in parts if its_section == section)
    return "unknown key." + (f" Choose from: {', '.join(beside)}." if beside else "")


def missing_game(given: Mapping[str, object]) -> KortspelError:
    choose = f"Name one of {', '.join(GAMES)}."
    for key, value in given.items():
        if isinstance(value, Mapping) and "game" in value:
            return KortspelError(f"{key}.game: misplaced. Put game at the top, before any section.")
        if isinstance(value, Mapping) and "n_timesteps" in value:
            return KortspelError(
                f"{key[:200]}: RL Zoo keeps settings under an env's id. Here they stand at the "
                f"top, beside game, and n_timesteps is steps. {choose}"
            )
        hint = errors.hint_for(key, {name: name for name in Config.model_fields}, SYNONYMS, ADVICE)
        if hint == "Did you mean game?":
            return KortspelError(f"{key[:200]}: unknown key. {hint} {choose}")
    return KortspelError(f"game: missing. {choose}")


_FIXED = "opponents.fixed_share"
_SHARES = (_FIXED, "opponents.current_share", "opponents.past_share")


def _merge_layers(source: ConfigSource, changes: Tree) -> Tree:
    """Paths in a file are relative to its folder, and all others to the working one."""
    check_version(source.tree.get("format_version", FORMAT_VERSION), "config")
    given = source.tree | changes
    if "game" not in given:
        raise missing_game(source.tree)
    game = get_game(given["game"])
    own_file = shipped_configs().get(game.name)
    merged = parse_file(own_file).tree if own_file else {}
    for layer, folder in (
        (source.tree, source.path.parent if source.path else Path.cwd()),
        (changes, Path.cwd()),
    ):
        merged = merge(merged, _with_full_paths(_with_dotted_ranges(layer), game, folder))
        merged = merge(merged, _shares_left_out(flattened(layer), flattened(merged)))
    return merged | {"game": game.name}


def _shares_left_out(layer: Tree, merged: Tree) -> Tree:
    """The shares that a layer gives are kept. The others divide the rest, as they stood before."""
    shares: dict[str, Any] = {key: merged.get(key, dotted_keys()[key].default) for key in _SHARES}
    left_out = {key: share for key, share in shares.items() if key not in layer}
    are_numbers = all(type(share) in (int, float) and share >= 0 for share in shares.values())
    if len(left_out) in (0, len(shares)) or not are_numbers:  # a mistake is for the next step
        return {}
    rest = max(1 - sum(shares[key] for key in shares if key in layer), 0)
    takers = {
        k: share for k, share in left_out.items() if k != _FIXED or merged.get("opponents.fixed")
    }
    takers = takers if any(takers.values()) else dict.fromkeys(takers, 1)
    total = sum(takers.values()) or 1
    return nested({key: round(rest * takers.get(key, 0) / total, 12) for key in left_out})


def with_full_path(agent: object, game: Game, folder: Path) -> object:
    """An agent as it was named, or a list of them, with any path made absolute."""
    if isinstance(agent, list):
        return [with_full_path(each, game, folder) for each in agent]
    if isinstance(agent, os.PathLike) or (
        isinstance(agent, str) and agent and is_path(agent, game, folder)
    ):
        # A config written on Windows may have backslashes.
        return os.path.abspath(folder / files.as_path(os.fsdecode(agent).replace("\\", "/")))
    return agent


def _with_full_paths(layer: Tree, game: Game, folder: Path) -> Tree:
    flat = flattened(layer)
    for key in AGENT_KEYS:
        if key in flat:
            layer = merge(layer, nested({key: with_full_path(flat[key], game, folder)}))
        searched = flat.get(f"ranges.{key}")
        if isinstance(searched, dict) and "choices" in searched:
            choices = with_full_path(searched["choices"], game, folder)
            layer = merge(layer, {"ranges": {key: {"choices": choices}}})
    return layer


def _with_dotted_ranges(layer: Tree) -> Tree:
    ranges = layer.get("ranges")
    return layer | {"ranges": dict(_dotted(ranges))} if isinstance(ranges, dict) else layer


def _dotted(ranges: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """The ranges by dotted key. In TOML, a dotted key without quotes arrives as nested tables."""
    for key, value in ranges.items():
        if isinstance(value, dict) and value and all(isinstance(v, dict) for v in value.values()):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


_MISTAKES_SHOWN = 20


@dataclass(frozen=True)
class CheckedConfig:
    name: str  # for a default folder
    origin: str  # for messages
    config: Config
    own_keys: frozenset[str]  # those that the user gave, dotted


def check_config(source: ConfigSource, overrides: Mapping[str, object] | None) -> CheckedConfig:
    """It loads no agent, so a run that carries on can pick its folder first."""
    origin = f"{source.path or 'config'}{' with its overrides' if overrides else ''}"
    with error_prefix(origin):
        changes = read_overrides(overrides or {})
        merged = _merge_layers(source, changes)
        config = _check(merged, source.lines_without(changes))
    outdated = {"network.hidden"} if "network.kind" in flattened(changes) else set()
    own_keys = (flattened(source.tree).keys() - outdated) | flattened(changes).keys()
    return CheckedConfig(source.name or config.game, origin, config, frozenset(own_keys))


def _check(merged: Tree, lines: Mapping[str, int]) -> Config:
    """The mistakes are told together, since a config from another tool has many."""
    game = get_game(merged["game"])
    mistakes = dict.fromkeys(
        keys_with_stand_ins(merged),
        "this was an object in Python, which a file cannot hold. Give it again, in a call of "
        "train().",
    )
    mistakes |= _unknown_env_keys(merged, game)
    try:
        config = Config.model_validate(merged)
    except pydantic.ValidationError as errors:
        for error in errors.errors():
            key = ".".join([part for part in error["loc"] if isinstance(part, str)][:3])
            mistakes.setdefault(key, _explain(error, key, game))
    else:
        if not mistakes:
            return config
    told = [
        f"{f'line {lines[key]}: ' if key in lines else ''}{key[:200]}: {mistakes[key]}"
        for key in sorted(mistakes, key=lambda key: lines.get(key, 0))
    ]
    raise KortspelError("\n".join(told[:_MISTAKES_SHOWN]))


def _unknown_env_keys(merged: Tree, game: Game) -> dict[str, str]:
    return {
        f"{section}.{name}": unknown_key(f"env.{name}", game)
        for section, options in _env_sections(merged)
        if isinstance(options, dict)
        for name in options
        if name not in env_keys(game)
    }


def _env_sections(merged: Tree) -> Iterator[tuple[str, object]]:
    yield "env", merged.get("env")
    house_rules = merged.get("house_rules")
    if isinstance(house_rules, dict) and isinstance(variants := house_rules.get("variants"), list):
        yield from (("house_rules.variants", variant) for variant in variants)


def _explain(error: ErrorDetails, key: str, game: Game) -> str:
    if error["type"] == "extra_forbidden":
        return "unknown key." if key.startswith("ranges.") else unknown_key(key, game)
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] in ("model_type", "dict_type"):
        return f"must be a section of keys, not {short_repr(error['input'])}."
    return f"{error['msg'].replace('Input should', 'must')}, not {short_repr(error['input'])}."
