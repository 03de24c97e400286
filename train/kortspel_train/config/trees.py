"""Configs as nested dicts, and by dotted key."""

from collections.abc import Mapping
from typing import Any

from kortspel_train.config.syntax import MAX_NESTING


def nested(dotted: Mapping[str, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for key, value in dotted.items():
        for part in reversed(str(key).split(".", MAX_NESTING)):
            value = {part: value}
        tree = merge(tree, value)
    return tree


def flattened(tree: Mapping[str, Any]) -> dict[str, Any]:
    """By dotted key, one section deep."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        is_section = isinstance(value, Mapping)
        flat |= {f"{key}.{name}": value[name] for name in value} if is_section else {key: value}
    return flat


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = merge(merged[key], value) if both_tables else value
    return merged
