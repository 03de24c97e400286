"""Step 2: the user's config is laid over the game's own, and the overrides over both."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from kortspel import files
from kortspel.documents import FORMAT_VERSION, check_version
from kortspel.engine.game import Game, get_game
from kortspel_agents.loading import is_path
from kortspel_train.config.hints import missing_game
from kortspel_train.config.parsing import parse_file
from kortspel_train.config.reading import ConfigSource, shipped_configs
from kortspel_train.config.schema import AGENT_KEYS, dotted_keys
from kortspel_train.config.trees import Tree, flattened, merge, nested

_FIXED = "opponents.fixed_share"
_SHARES = (_FIXED, "opponents.current_share", "opponents.past_share")


def merge_layers(source: ConfigSource, changes: Tree) -> Tree:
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
    """In TOML, a dotted key without quotes arrives as nested tables."""
    for key, value in ranges.items():
        if isinstance(value, dict) and value and all(isinstance(v, dict) for v in value.values()):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
