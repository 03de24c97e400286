"""Configs as nested dicts, and by dotted key."""

from collections.abc import Mapping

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
    """By dotted key, one section deep."""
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
