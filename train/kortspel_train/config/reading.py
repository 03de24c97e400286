"""Step 1: a TOML or YAML file, a name or a mapping becomes plain dicts and lists."""

import os
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import tomli
from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode

from kortspel import files
from kortspel.documents import check_version
from kortspel.errors import KortspelError, error_prefix, is_list, nearest, quoted, short_repr
from kortspel.migrations import migrated
from kortspel.registry import game_name
from kortspel_train.config.schema import MAX_NESTING, SECTIONS, Config, Tree, flattened, nested
from kortspel_train.folder import RUN_CONFIG

MAX_BYTES = 256 * 2**10
_TRUTH = {"yes": True, "on": True, "no": False, "off": False}  # YAML 1.1's, which people write
_SLIPS_IN_TOML = {
    r"=\s*[-+]?\d+,\d": "write numbers with a decimal point and no commas",
    r"=\s*(True|False)\b": "write true and false in lower case",
}


@dataclass(frozen=True)
class ParsedFile:
    tree: Tree
    lines: dict[str, int] = field(default_factory=dict)  # by dotted key; only YAML tells them
    anchored: frozenset[str] = frozenset()  # the sections that have a YAML anchor


class _Constructor(SafeConstructor):
    """Builds only plain values. A date stays text, since it may be a folder's name."""

    def text_or_truth(self, node: Any) -> object:
        text = self.construct_scalar(node)
        return text if node.style else _TRUTH.get(text.lower(), text)


_Constructor.add_constructor("tag:yaml.org,2002:str", _Constructor.text_or_truth)
_Constructor.add_constructor("tag:yaml.org,2002:timestamp", _Constructor.construct_scalar)
_Constructor.add_constructor("tag:yaml.org,2002:python/tuple", _Constructor.construct_yaml_seq)


def parse_file(path: Path) -> ParsedFile:
    text = files.read_text(path, MAX_BYTES)
    with error_prefix(path):
        if path.suffix.lower() not in (".yaml", ".yml"):
            return ParsedFile(_parse_toml(text))
        tree, root = _parse_yaml(text)
        if not isinstance(tree, dict):
            raise KortspelError("a config is keys with values, and starts by naming its game.")
    anchored = (
        key.value for key, node in root.value if isinstance(node, MappingNode) and node.anchor
    )
    return ParsedFile(tree, dict(_lines_of(root)), frozenset(anchored))


def read_stored_config(path: Path) -> Tree:
    """A run's own config, in today's shape."""
    tree = parse_file(path).tree
    with error_prefix(path):
        check_version(tree.get("format_version"), "config")
    return migrated("config", tree)


def parse_assignment(text: str) -> tuple[str, object]:
    """KEY=VALUE from the command line. Text needs no quotes."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise KortspelError(f"{short_repr(text)} is not of the form KEY=VALUE.")
    with error_prefix(short_repr(text)):
        is_toml_table = value.lstrip().startswith("{") and "=" in value
        parsed = (
            _parse_toml(f"value = {value}")["value"] if is_toml_table else _parse_yaml(value)[0]
        )
    return key.strip(), parsed


def _parse_toml(text: str) -> Tree:
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise _at_line(text, error.lineno, error.msg) from None
    except (RecursionError, ValueError) as error:
        raise KortspelError(f"{quoted(error)}.") from None


def _parse_yaml(text: str) -> tuple[Any, Any]:
    """The value, and the node that it was made from."""
    reader = YAML(typ="safe", pure=True)
    reader.Constructor, reader.max_depth = _Constructor, MAX_NESTING
    try:
        with warnings.catch_warnings(action="ignore"):  # that an anchor's name is used again
            return reader.load(text), reader.compose(text)
    except MaxDepthExceededError:
        raise KortspelError(f"nested more than {MAX_NESTING} deep.") from None
    except (YAMLError, ValueError, LookupError, TypeError, OverflowError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        if mark and problem:
            raise _at_line(text, mark.line + 1, problem[:200]) from None
        raise KortspelError(f"{quoted(error)}.") from None


def _at_line(text: str, number: int, problem: str) -> KortspelError:
    line = text.split("\n")[number - 1]
    problem = next(
        (said for slip, said in _SLIPS_IN_TOML.items() if re.search(slip, line)), problem
    )
    pasted = " The file has no-break spaces: retype them." if "\xa0" in text else ""
    return KortspelError(f"line {number}: {problem}: {short_repr(line)}.{pasted}")


def _lines_of(node: Any, prefix: str = "") -> Iterator[tuple[str, int]]:
    """The line of each key, one section deep."""
    for key, value in node.value:
        yield f"{prefix}{key.value}", key.start_mark.line + 1
        if isinstance(value, MappingNode) and not prefix:
            yield from _lines_of(value, f"{key.value}.")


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
        with error_prefix("config"):
            return ConfigSource(_in_sections(_plain_table(config)))
    path = find_config(config).absolute()
    document = parse_file(path)
    templates = {key for key in document.anchored if _is_only_a_template(key)}
    given = {key: value for key, value in document.tree.items() if key not in templates}
    with error_prefix(path):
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
            raise KortspelError(
                f"{key[:200]}: it or its aliases make more than {MAX_VALUES:,} values."
            )
        if isinstance(value, Mapping):
            return {str(name): plain(value[name], f"{key}.{name}", depth + 1) for name in value}
        if is_list(value):
            return [plain(item, key, depth + 1) for item in value]
        for pattern, advice in _SLIPS.items() if isinstance(value, str) else ():
            if re.fullmatch(pattern, str(value).strip()[:1000]):
                raise KortspelError(f"{key}: {short_repr(value)} {advice}")
        return value.item() if isinstance(value, np.generic) else value

    given = (name for name in table if table[name] is not None or name not in SECTIONS)
    return {str(name): plain(table[name], str(name), 1) for name in given}
