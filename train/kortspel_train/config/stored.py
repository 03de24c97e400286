"""A config as a run's folder keeps it."""

import hashlib
import json
from collections.abc import Mapping

import pydantic
import tomli_w

from kortspel_train.config.schema import NONE_IN_TOML, Config
from kortspel_train.config.trees import Tree, flattened

_STAND_IN_END = ", given in Python>"
_ONLY_IF_GIVEN, _OWN_OPTIONS = ("ranges", "algorithm_options"), ("options", "algorithm_options")
_NOT_THE_METHOD = ("seed", "device", "threads", "ranges", "evaluation", "init_from")


def as_stored(config: Config) -> Tree:
    stored = _stored_table(dict(config))
    return {key: value for key, value in stored.items() if value or key not in _ONLY_IF_GIVEN}


def as_toml(config: Config) -> str:
    return tomli_w.dumps(as_stored(config))


def stored_value(value: object) -> object:
    """In TOML's types. An agent or encoder given as an object gets a stand-in with its name."""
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
    """Of what makes a method. Each seed may name files of its own, so those are left out."""
    stored = flattened(as_stored(config))
    stored["opponents.fixed"] = len(config.opponents.fixed)
    kept = {key: stored[key] for key in stored if not key.startswith(_NOT_THE_METHOD)}
    return hashlib.sha256(json.dumps(kept, sort_keys=True).encode()).hexdigest()
