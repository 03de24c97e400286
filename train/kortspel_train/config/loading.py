"""Lays a user's config over the game's own, and checks it against the schema."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pydantic

from kortspel import files
from kortspel.engine.game import Game
from kortspel.errors import KortspelError, nearest, shown
from kortspel.interfaces.settings import DEFAULTS
from kortspel.registry import GAMES, game_name, get_game
from kortspel_agents.loading import is_path
from kortspel_train.config.schema import FORMAT_VERSION, Config, dotted_keys, has_decimal_comma
from kortspel_train.config.stored import IN_PYTHON
from kortspel_train.config.syntax import MAX_NESTING, read_config_file
from kortspel_train.config.trees import flattened, merge, nested

RUN_CONFIG = "config.toml"
_AGENT_KEYS = ("init_from", "opponents.fixed", "evaluation.against")
_SECTIONS = {"env", "ranges"} | (Config.model_fields.keys() - dotted_keys().keys())


def shipped_configs() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    folder = package / "configs"
    if not folder.is_dir():  # a checkout, not a wheel
        folder = package.parent.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_config(name: files.PathLike) -> Path:
    """A file, a run's folder, or the name of a config that ships."""
    path, shipped = files.as_path(name), shipped_configs()
    for candidate in (path, path / RUN_CONFIG):
        if os.path.isfile(candidate):
            return candidate
    if path.parent in (Path(), Path("configs")):
        wanted = path.name.removesuffix(".toml")
        try:
            wanted = game_name(wanted)
        except KortspelError:
            wanted = wanted.replace("-", "_")
        if wanted in shipped:
            return shipped[wanted]
    guess = nearest(path.stem, shipped)
    hint = f"Did you mean {guess!r}? " if guess else ""
    raise KortspelError(f"{path}: no such config. {hint}Built in: {', '.join(shipped)}.")


def load_config(
    given: Mapping[str, Any], folder: Path, overrides: Mapping[str, Any] | None = None
) -> Config:
    """Paths in `given` are relative to `folder`, and those in `overrides` to the working one."""
    given, changes = _in_sections(_tidy(given)), _tidy(nested(overrides or {}))
    version = given.get("format_version", FORMAT_VERSION)
    files.check_version(version, "config", FORMAT_VERSION, "format_version")
    if "game" not in given | changes:
        _refuse_misplaced_game(given)
    game = get_game((given | changes)["game"])
    own_file = shipped_configs().get(game.name)
    layers = [
        read_config_file(own_file) if own_file else {},
        _with_full_paths(given, game, folder),
        _with_full_paths(changes, game, Path.cwd()),
        {"game": game.name},
    ]
    merged: dict[str, Any] = {}
    for layer in layers:
        merged = merge(merged, layer)
    _refuse_stand_ins(merged)
    try:
        return Config.model_validate(merged)
    except pydantic.ValidationError as errors:
        raise KortspelError(_explain(errors.errors()[0], game)) from None


def _in_sections(given: dict[str, Any]) -> dict[str, Any]:
    """`ppo.gamma` means in YAML and in a dict what it does in TOML."""
    for key in given:
        section, dot, name = key.partition(".")
        beside = given.get(section, {})
        if dot and (not isinstance(beside, dict) or name in beside):
            raise KortspelError(f"{key[:200]}: given twice, here and under {section}.")
    return nested(given)


def _refuse_stand_ins(config: dict[str, Any]) -> None:
    for key, value in flattened(config).items():
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, str) and each.endswith(f"{IN_PYTHON}>"):
                raise KortspelError(
                    f"{key}: this was an object {IN_PYTHON}, which a file cannot hold. "
                    "Give it again, in a call of train()."
                )


def _dotted_ranges(ranges: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """In TOML, a dotted key without quotes arrives as nested tables."""
    for key, value in ranges.items():
        if (
            isinstance(value, Mapping)
            and value
            and all(isinstance(v, Mapping) for v in value.values())
        ):
            yield from _dotted_ranges(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _tidy(value: Any, key: str = "", depth: int = 0) -> Any:
    """Plain dicts and lists, with an empty YAML section left out and decimal commas refused."""
    if depth > MAX_NESTING:
        raise KortspelError(f"{key}: nested more than {MAX_NESTING} deep.")
    if isinstance(value, Mapping):
        return {
            str(name): _tidy(inner, f"{key}.{name}".lstrip("."), depth + 1)
            for name, inner in value.items()
            if inner is not None or depth or name not in _SECTIONS
        }
    if isinstance(value, list | tuple):
        return [_tidy(item, key, depth + 1) for item in value]
    if isinstance(value, str) and has_decimal_comma(value):
        raise KortspelError(
            f"{key}: write {shown(value)} with a decimal point and no commas, or a list in [ ]."
        )
    return value.item() if isinstance(value, np.generic) else value


def _with_full_paths(config: dict[str, Any], game: Game, folder: Path) -> dict[str, Any]:
    def full(agent: Any) -> Any:
        if isinstance(agent, list):
            return [full(each) for each in agent]
        if isinstance(agent, os.PathLike) or (
            isinstance(agent, str) and agent and is_path(agent, game)
        ):
            # A config written on Windows may have backslashes.
            typed = files.as_path(os.fsdecode(agent).replace("\\", "/"))
            return os.path.abspath(folder / typed)
        return agent

    ranges = config.get("ranges")
    if isinstance(ranges, Mapping):
        config = config | {"ranges": (ranges := dict(_dotted_ranges(ranges)))}
        for key in ranges.keys() & _AGENT_KEYS:
            if isinstance(ranges[key], dict) and "choices" in ranges[key]:
                ranges[key] = ranges[key] | {"choices": full(ranges[key]["choices"])}
    for key in _AGENT_KEYS:
        *section, name = key.split(".")
        table = config.get(section[0]) if section else config
        if isinstance(table, dict) and name in table:
            config = merge(config, nested({key: full(table[name])}))
    return config


def _refuse_misplaced_game(given: Mapping[str, Any]) -> None:
    for key, value in given.items():
        if isinstance(value, Mapping) and "game" in value:
            raise KortspelError(f"{key}.game: misplaced. Put game at the top, before any section.")
        if nearest(key, ["game"]) and key not in Config.model_fields:
            raise KortspelError(f"{key}: unknown key. Did you mean game?")
    raise KortspelError(f"game: missing. Name one of {', '.join(GAMES)}.")


def env_keys(game: Game) -> list[str]:
    return [*DEFAULTS, *game.rules()]


def unknown_key(key: str, game: Game) -> str:
    """The message for a key that is misspelt, misplaced, or both."""
    known = [*Config.model_fields, *dotted_keys(), *(f"env.{name}" for name in env_keys(game))]
    section, _, name = key.rpartition(".")
    # Where two keys share a name, the last wins: the user's own section, else [env].
    known.sort(key=lambda each: each.startswith(f"{section}."))
    by_name = {each.rpartition(".")[2]: each for each in known}
    if guess := nearest(name, by_name):
        return f"{key[:200]}: unknown key. Did you mean {by_name[guess]}?"
    parts = (each.rpartition(".") for each in known)
    beside = dict.fromkeys(other for its_section, _, other in parts if its_section == section)
    return f"{key[:200]}: unknown key." + (f" Choose from: {', '.join(beside)}." if beside else "")


def _explain(error: Any, game: Game) -> str:
    path = [str(part) for part in error["loc"] if not isinstance(part, int)]
    key = ".".join(path[:3])
    if error["type"] == "extra_forbidden":
        return unknown_key(key, game) if path[0] != "ranges" else f"{key}: unknown key."
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}"
    if error["type"] in ("model_type", "dict_type"):
        return f"{key}: must be a section of keys, not {shown(error['input'])}."
    return f"{key}: {error['msg'].replace('Input should', 'must')}, not {shown(error['input'])}."
