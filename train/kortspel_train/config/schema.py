"""Every key of a config, with its limits and its meaning."""

import math
from functools import partial
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator
from pydantic.fields import FieldInfo

from kortspel.errors import MAX_SEED, listed, one_of, real_number, shown
from kortspel.user_code import Named, is_reference
from kortspel_agents.stored.architectures import KINDS

FORMAT_VERSION = 1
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
            raise ValueError(f"write {shown(value)} as lin_3e-4, or as [3e-4, 0].") from None
    if isinstance(value, list):
        ends = listed("a schedule, [start, end],", value, 2)
        if all(type(end) is int for end in ends) and value[0] == 0 < value[1]:
            raise ValueError(f"{ends} looks like a number with a decimal comma. Use a point.")
        return [real_number("each end of a schedule", end, 0, high) for end in ends]
    if isinstance(value, str) or callable(value):
        raise ValueError(f"must be a number, or [start, end] for a schedule, not {shown(value)}.")
    return real_number("the value", value, 0, high)


def _clipping(value: object, high: float) -> Schedule:
    schedule = _schedule(value, high)
    if not (max(schedule) if isinstance(schedule, list) else schedule):
        raise ValueError(f"must be greater than 0, not {shown(value)}.")
    return schedule


def _own_code(value: object) -> str | Named:
    """A reference is not looked up yet: checking a config runs no code."""
    if isinstance(value, str) and not is_reference(value):
        raise ValueError(
            f"must be a class of your own, as module:attribute, not {shown(value)}. "
            "For ours, leave it out."
        )
    return value if isinstance(value, str) else Named.of(value)


def _kind(value: object) -> str | Named:
    if callable(value) or isinstance(value, Named) or (isinstance(value, str) and ":" in value):
        return _own_code(value)
    return one_of("kind", value, ["auto", *KINDS])


def _storable(value: object) -> object:
    """A checkpoint and a run's config must both be able to hold it."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            _storable(each)
    elif (
        not isinstance(value, str | int | float) or value in (math.inf, -math.inf) or value != value
    ):
        raise ValueError(f"holds {shown(value)}. Use only finite numbers, text, true and false.")
    return value


Count = Annotated[int, BeforeValidator(whole_if_possible)]
Counts = Annotated[list[Count], BeforeValidator(_as_list)]
Agents = Annotated[list[object], BeforeValidator(_as_list)]
Kind = Annotated[str | Named, PlainValidator(_kind)]
Algorithm = Annotated[str | Named, PlainValidator(_own_code)]
NetworkOptions = Annotated[dict[str, object], AfterValidator(_storable)]
OptimiserName = Annotated[
    str, AfterValidator(lambda name: one_of("optimizer", name.lower(), ["soap", "adam"]))
]
Rate = Annotated[Schedule, PlainValidator(partial(_schedule, high=1))]
PolicyClipping = Annotated[Schedule, PlainValidator(partial(_clipping, high=100))]
ValueClipping = Annotated[Schedule, PlainValidator(partial(_clipping, high=1e6))]


def _key(default: Value, meaning: str, **limits: Any) -> Value:
    field: Value = Field(default, description=meaning, **limits)
    return field


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)


class HouseRules(Section):
    variants: list[dict[str, object]] = _key(
        [], "other rule options to train under too", max_length=64
    )
    share: float = _key(0.2, "the share of games played under one of them", ge=0, le=1)


class Opponents(Section):
    fixed: Agents = _key([], "agents that never change", max_length=256)
    fixed_share: float = _key(1.0, "the weight of those, in drawing a seat's player", ge=0, le=1e6)
    current_share: float = _key(1.0, "the weight of the policy in training", ge=0, le=1e6)
    past_share: float = _key(0.0, "the weight of its frozen past selves", ge=0, le=1e6)
    alike_share: float = _key(0.0, "the share of games where one draw fills all seats", ge=0, le=1)
    past_selves: Count = _key(4, "how many past selves the pool keeps", ge=1, le=256)
    prioritised: bool = _key(True, "draw and keep past selves by how often they still win")


class Network(Section):
    kind: Kind = _key(
        "auto", 'one of [ours](networks.md), `module:attribute`, or `"auto"`: candidates or mlp'
    )
    hidden: Counts = _key([64, 64], "the widths of the hidden layers, in ours")
    options: NetworkOptions = _key({}, "the keyword arguments of your own")


class PPO(Section):
    learning_rate: Rate = _key(1e-3, "a number, or `[start, end]` for a straight line")
    ent_coef: Rate = _key(0.01, "the entropy bonus; a number or `[start, end]`")
    n_steps: Count = _key(32, "steps at each table between updates", ge=1, le=1_000_000)
    batch_size: Count = _key(2048, "the minibatch", ge=2, le=10_000_000)
    n_epochs: Count = _key(2, "passes over each rollout", ge=1, le=1000)
    gamma: float = _key(0.99, "the discount", ge=0, le=1)
    gae_lambda: float = _key(0.8, "as in Stable-Baselines3", ge=0, le=1)
    clip_range: PolicyClipping = _key(0.2, "as in Stable-Baselines3; a number or `[start, end]`")
    clip_range_vf: ValueClipping | None = _key(None, "likewise")
    normalize_advantage: bool = _key(True, "as in Stable-Baselines3")
    vf_coef: float = _key(0.5, "as in Stable-Baselines3", ge=0, le=1e6)
    max_grad_norm: float = _key(0.5, "as in Stable-Baselines3", gt=0, le=1e6)
    target_kl: float | None = _key(None, "as in Stable-Baselines3", gt=0, le=1e6)


class Evaluation(Section):
    times: Count = _key(
        10, "how often a run evaluates, takes a snapshot and saves", ge=1, le=10_000
    )
    against: Agents = _key([], "the opponents; if none, the best scripted one", max_length=64)
    num_players: Counts = _key([], "the table sizes; if none, the least and most trained on")
    games: Count = _key(2000, "games against each opponent at each size", ge=1, le=10**8)
    exploitability: bool | None = _key(
        None, "judge by [exploitability](minibus.md#training); by default wherever that can be done"
    )
    samples: Count | None = _key(
        None, "the draws that estimate it, or 0 for the exact figure", ge=0, le=10**6
    )


class Range(Section):
    """What a sweep may try for one key: `low` to `high`, or one of `choices`."""

    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    choices: list[object] | None = Field(None, min_length=1)


class Config(Section):
    format_version: Count = _key(FORMAT_VERSION, "the version of this schema")
    game: str = Field(description="the game")
    steps: Count = _key(1_000_000, "the learner's steps in all", ge=1, le=10**13)
    minutes: float | None = _key(None, "end after this long, if that comes first", gt=0, le=10**6)
    seed: Count = _key(0, "seeds the deals, the weights and the sampling", ge=0, le=MAX_SEED)
    init_from: object = _key(None, "a checkpoint, a run or `pretrained`, to fine-tune")
    num_envs: Count = _key(512, "tables played at once", ge=1, le=1_000_000)
    device: str = _key("cpu", 'where torch computes, such as `"cuda"`, or `"auto"`')
    threads: Count = _key(1, "torch's threads", ge=1, le=256)
    optimizer: OptimiserName = _key("soap", '`"soap"` or `"adam"`')
    algorithm: Algorithm | None = _key(
        None, "your subclass of `MaskablePPO`, as `module:attribute`"
    )
    all_seats: bool = _key(False, "every seat that the policy in training plays learns")
    all_seeing_critic: bool = _key(False, "moves are judged by a critic that sees the hidden cards")
    env: dict[str, object] = _key({}, "the env's options")
    house_rules: HouseRules = HouseRules()
    opponents: Opponents = Opponents()
    network: Network = Network()
    ppo: PPO = PPO()
    evaluation: Evaluation = Evaluation()
    ranges: dict[str, Range] = _key({}, "by dotted key, what `kortspel sweep --trials` searches")


SECTIONS = {"env", "ranges"} | {
    name for name, field in Config.model_fields.items() if isinstance(field.default, Section)
}


def dotted_keys() -> dict[str, FieldInfo]:
    """Each key's field, by its full name."""
    keys: dict[str, FieldInfo] = {}
    for name, field in Config.model_fields.items():
        if isinstance(field.default, Section):
            inner = type(field.default).model_fields
            keys |= {f"{name}.{key}": inner_field for key, inner_field in inner.items()}
        else:
            keys[name] = field
    return keys
