"""Step 1: a file, a name or a mapping becomes plain dicts and lists, in sections."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np

from kortspel import files
from kortspel.errors import KortspelError, about, is_list, nearest, shown
from kortspel.registry import game_name
from kortspel_train.config.parsing import parse_file
from kortspel_train.config.schema import SECTIONS, Config
from kortspel_train.config.trees import MAX_NESTING, Tree, flattened, nested
from kortspel_train.folder import RUN_CONFIG

MAX_VALUES = 200_000  # with aliases, a short file can stand for billions
_SLIPS = {
    r"[-+]?\d+(,\d+)+([eE][-+]?\d+)?": "needs a decimal point and no commas, or [ ] for a list.",
    r".*\$\{.*\}.*": "is an interpolation, which only Hydra fills in. Write the value, use a YAML "
    "alias, or give the config that Hydra composes to train().",
}


@dataclass(frozen=True)
class ConfigSource:
    """A config as it was read, over which any overrides can then be laid."""

    tree: Tree
    path: Path | None = None
    lines: Mapping[str, int] = field(default_factory=dict)  # by dotted key, where they are known

    @property
    def name(self) -> str | None:
        if not self.path:
            return None
        return (self.path.parent if self.path.name == RUN_CONFIG else self.path).stem

    def lines_without(self, changes: Tree) -> dict[str, int]:
        overridden = flattened(changes)
        return {key: line for key, line in self.lines.items() if key not in overridden}


def read_config(config: files.PathLike | Mapping[str, object]) -> ConfigSource:
    if isinstance(config, Mapping):
        with about("config"):
            return ConfigSource(_in_sections(_plain_table(config)))
    path = find_config(config).absolute()
    document = parse_file(path)
    templates = {key for key in document.anchored if _is_only_a_template(key)}
    given = {key: value for key, value in document.tree.items() if key not in templates}
    with about(path):
        return ConfigSource(_in_sections(_plain_table(given)), path, document.lines)


def read_overrides(overrides: Mapping[str, object]) -> Tree:
    return nested(_plain_table(overrides))


def shipped_configs() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    folder = package / "configs"
    if not folder.is_dir():  # a checkout, not a wheel
        folder = package.parent.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_config(name: files.PathLike) -> Path:
    """A file, a run's folder, or the name of a config that ships."""
    path, shipped = files.as_path(name), shipped_configs()
    own = next(filter(os.path.isfile, (path, path / RUN_CONFIG)), None)
    wanted = path.name.removesuffix(".toml")
    try:
        wanted = game_name(wanted)
    except KortspelError:
        wanted = wanted.replace("-", "_")
    if own and wanted in shipped and name == path.stem:
        raise KortspelError(
            f"{name} is both a built-in config and a file or a run. Write ./{name} for yours, or "
            f"configs/{wanted}.toml for the built-in one."
        )
    if own:
        return own
    if wanted in shipped and path.parent in (Path(), Path("configs")):
        return shipped[wanted]
    guess = nearest(path.stem, shipped)
    hint = f"Did you mean {guess!r}? " if guess else ""
    raise KortspelError(f"{path}: no such config. {hint}Built in: {', '.join(shipped)}.")


def _is_only_a_template(key: str) -> bool:
    """Whether a YAML section that is used through its anchor is none of ours, even misspelt."""
    return not nearest(key.partition(".")[0], Config.model_fields, likeness=0.75)


def _in_sections(given: Tree) -> Tree:
    """`ppo.gamma` means in YAML and in a dict what it does in TOML."""
    for key in given:
        section, dot, name = key.partition(".")
        beside = given.get(section, {})
        if dot and (not isinstance(beside, dict) or name in beside):
            raise KortspelError(f"{key[:200]}: given twice, here and under {section}.")
    return nested(given)


def _plain_table(table: Mapping[str, object]) -> Tree:
    """The table as dicts, lists and Python's own scalars. An empty YAML section is left out."""
    values = count()

    def plain(value: object, key: str, depth: int) -> object:
        if depth > MAX_NESTING:
            raise KortspelError(f"{key[:200]}: nested more than {MAX_NESTING} deep.")
        if next(values) > MAX_VALUES:
            raise KortspelError(f"{key[:200]}: it has more than {MAX_VALUES:,} values.")
        if isinstance(value, Mapping):
            return {str(name): plain(value[name], f"{key}.{name}", depth + 1) for name in value}
        if is_list(value):
            return [plain(item, key, depth + 1) for item in value]
        for pattern, advice in _SLIPS.items() if isinstance(value, str) else ():
            if re.fullmatch(pattern, str(value).strip()[:1000]):
                raise KortspelError(f"{key}: {shown(value)} {advice}")
        return value.item() if isinstance(value, np.generic) else value

    given = (name for name in table if table[name] is not None or name not in SECTIONS)
    return {str(name): plain(table[name], str(name), 1) for name in given}
