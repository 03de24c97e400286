"""Step 3: every key is one of ours, and has a value within its limits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pydantic
from pydantic_core import ErrorDetails

from kortspel.engine.game import Game, get_game
from kortspel.errors import KortspelError, shown
from kortspel_train.config.hints import env_keys, unknown_key
from kortspel_train.config.schema import Config
from kortspel_train.config.stored import keys_with_stand_ins
from kortspel_train.config.trees import Tree

_MISTAKES_SHOWN = 20


@dataclass(frozen=True)
class CheckedConfig:
    name: str  # for a default folder
    origin: str  # for messages
    config: Config
    own_keys: frozenset[str]  # those that the user gave, dotted


def check(merged: Tree, lines: Mapping[str, int]) -> Config:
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
        return f"must be a section of keys, not {shown(error['input'])}."
    return f"{error['msg'].replace('Input should', 'must')}, not {shown(error['input'])}."
