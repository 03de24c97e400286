"""A config as a run's folder keeps it."""

import hashlib
import json
from collections.abc import Mapping

import pydantic
import tomli_w

from kortspel_train.config.schema import Config
from kortspel_train.config.trees import Tree, flattened

_STAND_IN_END = ", given in Python>"
_NOT_THE_METHOD = ("seed", "device", "threads", "ranges", "evaluation", "init_from")


def as_stored(config: Config) -> Tree:
    stored = _stored_table(dict(config))
    if not stored["ranges"]:
        del stored["ranges"]
    return stored


def as_toml(config: Config) -> str:
    return tomli_w.dumps(as_stored(config))


def stored_value(value: object) -> object:
    """In TOML's types. An agent or encoder given as an object gets a stand-in with its name."""
    if isinstance(value, pydantic.BaseModel | dict):
        return _stored_table(dict(value))
    if isinstance(value, list | tuple):
        return [stored_value(item) for item in value]
    if isinstance(value, str | int | float):
        return value
    return f"<{getattr(value, 'name', type(value).__name__)}{_STAND_IN_END}"


def keys_with_stand_ins(stored: Mapping[str, object]) -> list[str]:
    return [
        key
        for key, value in flattened(stored).items()
        for each in (value if isinstance(value, list) else [value])
        if isinstance(each, str) and each.endswith(_STAND_IN_END)
    ]


def _stored_table(table: Mapping[str, object]) -> Tree:
    return {key: stored_value(value) for key, value in table.items() if value is not None}


def settings_digest(config: Config) -> str:
    """Of what makes a method. Each seed may name files of its own, so those are left out."""
    stored = flattened(as_stored(config))
    stored["opponents.fixed"] = len(config.opponents.fixed)
    kept = {key: stored[key] for key in stored if not key.startswith(_NOT_THE_METHOD)}
    return hashlib.sha256(json.dumps(kept, sort_keys=True).encode()).hexdigest()
