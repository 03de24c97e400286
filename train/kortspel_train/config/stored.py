"""A config as a run's folder keeps it."""

from collections.abc import Mapping
from typing import Any

import pydantic
import tomli_w

from kortspel_train.config.schema import Config
from kortspel_train.config.trees import flattened

IN_PYTHON = "given in Python"
_MACHINE_KEYS = ("device", "threads", "format_version")


def as_stored(config: Config) -> dict[str, Any]:
    """In TOML's types. An agent or encoder given as an object is stored by name only."""

    def plain(value: Any) -> Any:
        if isinstance(value, pydantic.BaseModel | dict):
            return {key: plain(inner) for key, inner in dict(value).items() if inner is not None}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        if isinstance(value, str | int | float):
            return value
        return f"<{getattr(value, 'name', type(value).__name__)}, {IN_PYTHON}>"

    stored: dict[str, Any] = plain(config)
    if not stored["ranges"]:
        del stored["ranges"]
    return stored


def changed_keys(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """Between two stored configs, leaving out the keys that only say where to compute."""
    before, now = flattened(before), flattened(now)
    return [k for k in before | now if before.get(k) != now.get(k) and k not in _MACHINE_KEYS]


def as_toml(config: Config) -> str:
    return tomli_w.dumps(as_stored(config))
