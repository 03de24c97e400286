"""Config files and KEY=VALUE, parsed by tomli and ruamel.yaml."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode

from kortspel import files
from kortspel.documents import check_version
from kortspel.errors import KortspelError, about, quoted, shown
from kortspel.migrations import migrated
from kortspel_train.config.trees import MAX_NESTING, Tree

MAX_BYTES = 256 * 2**10
_TRUTH = {"yes": True, "on": True, "no": False, "off": False}  # YAML 1.1's, which people write
_SLIPS = {
    r"=\s*[-+]?\d+,\d": "write numbers with a decimal point and no commas",
    r"=\s*(True|False)\b": "write true and false in lower case",
}


@dataclass(frozen=True)
class ParsedFile:
    tree: Tree
    lines: dict[str, int] = field(default_factory=dict)  # by dotted key; only YAML tells them
    anchored: frozenset[str] = frozenset()  # the sections that have a YAML anchor


class _Constructor(SafeConstructor):
    """It builds only plain values. A date stays text, since it may be a folder's name."""

    def text_or_truth(self, node: Any) -> object:
        text = self.construct_scalar(node)
        return text if node.style else _TRUTH.get(text.lower(), text)


_Constructor.add_constructor("tag:yaml.org,2002:str", _Constructor.text_or_truth)
_Constructor.add_constructor("tag:yaml.org,2002:timestamp", _Constructor.construct_scalar)
_Constructor.add_constructor("tag:yaml.org,2002:python/tuple", _Constructor.construct_yaml_seq)


def parse_file(path: Path) -> ParsedFile:
    text = files.read_text(path, MAX_BYTES)
    with about(path):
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
    with about(path):
        check_version(tree.get("format_version"), "config")
    return migrated("config", tree)


def parse_assignment(text: str) -> tuple[str, object]:
    """KEY=VALUE from the command line. Text needs no quotes."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise KortspelError(f"{shown(text)} is not of the form KEY=VALUE.")
    with about(shown(text)):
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
    except (YAMLError, ValueError, LookupError, TypeError, OverflowError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        if mark and problem:
            raise _at_line(text, mark.line + 1, problem[:200]) from None
        raise KortspelError(f"{quoted(error)}.") from None


def _at_line(text: str, number: int, problem: str) -> KortspelError:
    line = text.split("\n")[number - 1]
    problem = next((said for slip, said in _SLIPS.items() if re.search(slip, line)), problem)
    pasted = " The file has no-break spaces: retype them." if "\xa0" in text else ""
    return KortspelError(f"line {number}: {problem}: {shown(line)}.{pasted}")


def _lines_of(node: Any, prefix: str = "") -> Iterator[tuple[str, int]]:
    """The line of each key, one section deep."""
    for key, value in node.value:
        yield f"{prefix}{key.value}", key.start_mark.line + 1
        if isinstance(value, MappingNode) and not prefix:
            yield from _lines_of(value, f"{key.value}.")
