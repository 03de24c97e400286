"""Every key of a config with its limits and its meaning, and a config as a run stores it."""

import hashlib
import json
import math
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, TypeVar

import numpy as np
import pydantic
import tomli_w
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator
from pydantic.fields import FieldInfo

from kortspel.documents import FORMAT_VERSION
from kortspel.errors import MAX_SEED, listed, one_of, real_number, short_repr
from kortspel.user_code import Named, is_reference
from kortspel_agents.stored.architectures import KINDS

Tree = dict[str, object]

MAX_NESTING = 16


def nested(dotted: Mapping[str, object]) -> Tree:
    tree: Tree = {}
    for key, value in dotted.items():
        first, *inner = key.split(".", MAX_NESTING)
        for part in reversed(inner):
            value = {part: value}
        tree = merge(tree, {first: value})
    return tree


def flattened(tree: Mapping[str, object]) -> Tree:
    """The values by dotted key, one section deep."""
    flat: Tree = {}
    for key, value in tree.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{name}": inner for name, inner in value.items()}
        else:
            flat[key] = value
    return flat


def merge(base: Mapping[str, object], changes: Mapping[str, object]) -> Tree:
    merged = dict(base)
    for key, value in changes.items():
        before = merged.get(key)
        if isinstance(before, Mapping) and isinstance(value, Mapping):
            value = merge(before, value)
        merged[key] = value
    return merged


NONE_IN_TOML = {"is_none": True}  # TOML has no None of its own
AGENT_KEYS = ("init_from", "opponents.fixed", "evaluation.against")

Value = TypeVar("Value")
Schedule = float | list[float]  # a constant, or [start, end]


def whole_if_possible(value: object) -> object:
    """A count may be written 1e6."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _schedule(value: object, high: float) -> Schedule:
    if isinstance(value, str) and value.startswith("lin_"):  # RL Zoo's straight line to 0
        try:
            value = [float(value.removeprefix("lin_")), 0.0]
        except ValueError:
            raise ValueError(f"write {short_repr(value)} as lin_3e-4, or as [3e-4, 0].") from None
    if isinstance(value, list):
        ends = listed("a schedule, [start, end],", value, 2)
        if all(type(end) is int for end in ends) and value[0] == 0 < value[1]:
            raise ValueError(f"{ends} looks like a number with a decimal comma. Use a point.")
        return [real_number("each end of a schedule", end, 0, high) for end in ends]
    if isinstance(value, str) or callable(value):
        raise ValueError(
            f"must be a number, or [start, end] for a schedule, not {short_repr(value)}."
        )
    return real_number("the value", value, 0, high)


def _clipping(value: object, high: float) -> Schedule:
    schedule = _schedule(value, high)
    if not (max(schedule) if isinstance(schedule, list) else schedule):
        raise ValueError(f"must be greater than 0, not {short_repr(value)}.")
    return schedule


def _own_code(value: object) -> str | Named:
    """A reference is not looked up yet: checking a config runs no code."""
    if isinstance(value, str) and not is_reference(value):
        raise ValueError(
            f"must be a class of your own, as module:attribute, not {short_repr(value)}. "
            "For ours, leave it out."
        )
    return value if isinstance(value, str) else Named.of(value)


def _kind(value: object) -> str | Named:
    if callable(value) or isinstance(value, Named) or (isinstance(value, str) and ":" in value):
        return _own_code(value)
    return one_of("kind", value, ["auto", *KINDS])


def _storable(value: object) -> object:
    """A checkpoint and a run's config must both be able to hold it."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or value == NONE_IN_TOML:
        return None
    if isinstance(value, dict):
        return {key: _storable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(each) for each in value]
    if not isinstance(value, str | int | float) or value in (math.inf, -math.inf) or value != value:
        raise ValueError(
            f"holds {short_repr(value)}. Use only finite numbers, text, true, false, None, "
            "and lists or dicts of those."
        )
    return value


def checked_options(options: Mapping[str, object]) -> dict[str, object]:
    """The keyword arguments of a user's class."""
    return {key: _storable(value) for key, value in options.items()}


Count = Annotated[int, BeforeValidator(whole_if_possible)]
Counts = Annotated[list[Count], BeforeValidator(_as_list)]
Agents = Annotated[list[object], BeforeValidator(_as_list)]
Kind = Annotated[str | Named, PlainValidator(_kind)]
Algorithm = Annotated[str | Named, PlainValidator(_own_code)]
OwnOptions = Annotated[dict[str, object], AfterValidator(checked_options)]
OptimiserName = Annotated[
    str, AfterValidator(lambda name: one_of("optimizer", name.lower(), ["soap", "adam"]))
]
Rate = Annotated[Schedule, PlainValidator(partial(_schedule, high=1))]
PolicyClipping = Annotated[Schedule, PlainValidator(partial(_clipping, high=100))]
ValueClipping = Annotated[Schedule, PlainValidator(partial(_clipping, high=1e6))]


def _key(default: Value, meaning: str, **limits: Any) -> Value:
    field: Value = Field(default, description=meaning, **limits)
    return field


class ConfigSection(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)


class HouseRulesConfig(ConfigSection):
    variants: list[dict[str, object]] = _key(
        [], "sets of other rule options, to train under as well", max_length=64
    )
    share: float = _key(0.2, "the share of games played under one of them", ge=0, le=1)


class OpponentsConfig(ConfigSection):
    fixed: Agents = _key([], "the opponents that stay as they are", max_length=256)
    fixed_share: float = _key(1.0, "the share of seats for the fixed opponents", ge=0, le=1e6)
    current_share: float = _key(
        1.0, "the share for the network that is being trained", ge=0, le=1e6
    )
    past_share: float = _key(0.0, "the share for its earlier snapshots", ge=0, le=1e6)
    alike_share: float = _key(0.0, "the share of games where one draw fills all seats", ge=0, le=1)
    past_selves: Count = _key(4, "how many earlier snapshots are kept as opponents", ge=1, le=256)
    prioritised: bool = _key(True, "whether to favour the snapshots that still win most")


class NetworkConfig(ConfigSection):
    kind: Kind = _key(
        "auto", "[a built-in kind](networks.md), or your own class as `module:attribute`"
    )
    hidden: Counts = _key([64, 64], "the widths of the hidden layers, in a built-in kind")
    options: OwnOptions = _key({}, "the keyword arguments for your own class")


class PPOConfig(ConfigSection):
    learning_rate: Rate = _key(1e-3, "a number, or `[start, end]` for a linear schedule")
    ent_coef: Rate = _key(0.01, "the entropy bonus, as a number or `[start, end]`")
    n_steps: Count = _key(32, "steps at each table between updates", ge=1, le=1_000_000)
    batch_size: Count = _key(2048, "the steps in one minibatch", ge=2, le=10_000_000)
    n_epochs: Count = _key(2, "passes over each rollout", ge=1, le=1000)
    gamma: float = _key(0.99, "the discount", ge=0, le=1)
    gae_lambda: float = _key(0.8, "as in Stable-Baselines3", ge=0, le=1)
    clip_range: PolicyClipping = _key(0.2, "as in Stable-Baselines3; a number or `[start, end]`")
    clip_range_vf: ValueClipping | None = _key(None, "the same, for the critic")
    normalize_advantage: bool = _key(True, "as in Stable-Baselines3")
    vf_coef: float = _key(0.5, "as in Stable-Baselines3", ge=0, le=1e6)
    max_grad_norm: float = _key(0.5, "as in Stable-Baselines3", gt=0, le=1e6)
    target_kl: float | None = _key(None, "as in Stable-Baselines3", gt=0, le=1e6)


class TeacherConfig(ConfigSection):
    share: float = _key(
        0.0, "the share of positions in which the teacher tries every action", ge=0, le=1
    )
    weight: float = _key(20.0, "the weight of the teacher's term in the loss", ge=0, le=1e6)
    temperature: float = _key(
        0.006, "the difference in value that is worth one logit", ge=1e-6, le=1e6
    )
    focus: float = _key(
        0.06, "0 teaches all actions equally, and 1 teaches each by its probability", ge=0, le=1
    )


class EvaluationConfig(ConfigSection):
    times: Count = _key(
        10, "how many times a run evaluates, takes a snapshot and saves", ge=1, le=10_000
    )
    against: Agents = _key(
        [],
        "the opponents to evaluate against; if left out the fixed ones, and if empty the best bot",
        max_length=256,
    )
    num_players: Counts = _key(
        [], "the table sizes; by default the smallest and largest trained on"
    )
    games: Count = _key(2000, "games against each opponent at each size", ge=1, le=10**8)
    exploitability: bool | None = _key(
        None,
        "whether to judge the run by exploitability; by default it is, in Minibus, with self-play",
    )
    samples: Count | None = _key(
        None,
        "the samples that estimate the exploitability, or 0 for the exact figure",
        ge=0,
        le=10**6,
    )


class Range(ConfigSection):
    """What a sweep may try for one key: `low` to `high`, or one of `choices`."""

    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    choices: list[object] | None = Field(None, min_length=1)


class Config(ConfigSection):
    format_version: Count = _key(FORMAT_VERSION, "the version of the config's format")
    game: str = Field(description="the game's name")
    steps: Count = _key(1_000_000, "how many decisions to learn from", ge=1, le=10**13)
    minutes: float | None = _key(
        None, "a time limit, which ends the run if it comes before `steps`", gt=0, le=10**6
    )
    seed: Count = _key(0, "seeds the deals, the weights and the sampling", ge=0, le=MAX_SEED)
    init_from: object = _key(None, "a checkpoint, a run or a pretrained agent to start from")
    num_envs: Count = _key(512, "how many games are played at once", ge=1, le=1_000_000)
    device: str = _key("cpu", 'where torch computes, such as `"cuda"`, or `"auto"`')
    threads: Count = _key(1, "how many threads torch may use", ge=1, le=256)
    workers: Count = _key(
        1, "how many processes share the tables; each takes whole minibatches", ge=1, le=256
    )
    optimizer: OptimiserName = _key("soap", '`"soap"` or `"adam"`')
    algorithm: Algorithm | None = _key(
        None, "your subclass of `MaskablePPO`, as `module:attribute`"
    )
    algorithm_options: OwnOptions = _key({}, "more keyword arguments for that subclass")
    all_seats: bool = _key(False, "whether to learn from every seat in self-play")
    all_seeing_critic: bool = _key(False, "whether a second critic sees the hidden cards")
    env: dict[str, object] = _key({}, "the env's options")
    house_rules: HouseRulesConfig = HouseRulesConfig()
    opponents: OpponentsConfig = OpponentsConfig()
    network: NetworkConfig = NetworkConfig()
    ppo: PPOConfig = PPOConfig()
    teacher: TeacherConfig = TeacherConfig()
    evaluation: EvaluationConfig = EvaluationConfig()
    ranges: dict[str, Range] = _key({}, "the settings that `kortspel sweep` varies")


SECTIONS = {"env", "ranges", "algorithm_options"} | {
    name for name, field in Config.model_fields.items() if isinstance(field.default, ConfigSection)
}


def dotted_keys() -> dict[str, FieldInfo]:
    """Each key's field, by its full name."""
    keys: dict[str, FieldInfo] = {}
    for name, field in Config.model_fields.items():
        if isinstance(field.default, ConfigSection):
            inner = type(field.default).model_fields
            keys |= {f"{name}.{key}": inner_field for key, inner_field in inner.items()}
        else:
            keys[name] = field
    return keys


_STAND_IN_END = ", given in Python>"
_ONLY_IF_GIVEN, _OWN_OPTIONS = ("ranges", "algorithm_options"), ("options", "algorithm_options")
_NOT_THE_METHOD = ("seed", "device", "threads", "workers", "ranges", "evaluation", "init_from")


def as_stored(config: Config) -> Tree:
    stored = _stored_table(dict(config))
    return {key: value for key, value in stored.items() if value or key not in _ONLY_IF_GIVEN}


def as_toml(config: Config) -> str:
    return tomli_w.dumps(as_stored(config))


def stored_value(value: object) -> object:
    """A value in TOML's types. An object gets a stand-in with its name."""
    if isinstance(value, pydantic.BaseModel | dict):
        return _stored_table(dict(value))
    if isinstance(value, list | tuple):
        return [stored_value(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return _with_none_spelt_out(value)
    return f"<{getattr(value, 'name', type(value).__name__)}{_STAND_IN_END}"


def keys_with_stand_ins(stored: Mapping[str, object]) -> list[str]:
    return [
        key
        for key, value in flattened(stored).items()
        for each in (value if isinstance(value, list) else [value])
        if isinstance(each, str) and each.endswith(_STAND_IN_END)
    ]


def _stored_table(table: Mapping[str, object]) -> Tree:
    """A key of ours that is None is left out, but a user's option must stay."""
    return {
        key: stored_value(_with_none_spelt_out(value) if key in _OWN_OPTIONS else value)
        for key, value in table.items()
        if value is not None
    }


def _with_none_spelt_out(value: object) -> object:
    if isinstance(value, dict):
        return {key: _with_none_spelt_out(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_none_spelt_out(each) for each in value]
    return NONE_IN_TOML if value is None else value


def settings_digest(config: Config) -> str:
    """A digest of what makes a method. It leaves out files, since each seed may have its own."""
    stored = flattened(as_stored(config))
    stored["opponents.fixed"] = len(config.opponents.fixed)
    kept = {key: stored[key] for key in stored if not key.startswith(_NOT_THE_METHOD)}
    kept |= {"workers": config.workers} if config.workers > 1 else {}
    return hashlib.sha256(json.dumps(kept, sort_keys=True).encode()).hexdigest()
