"""TOML, YAML and KEY=VALUE, as plain nested dicts."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from kortspel import files
from kortspel.errors import KortspelError, shown
from kortspel_train.config.trees import MAX_NESTING, Tree
from kortspel_train.config.yaml_syntax import YamlDocument

MAX_BYTES = 256 * 2**10
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}){{{MAX_NESTING}}}", re.MULTILINE)


@dataclass(frozen=True)
class Document:
    tree: Tree
    lines: dict[str, int] = field(default_factory=dict)  # by dotted key; only YAML tells them
    reused: set[str] = field(default_factory=set)  # the sections that a YAML alias refers to


def read_config_file(path: Path) -> Tree:
    return read_document(path).tree


def read_document(path: Path) -> Document:
    text = files.read_text(path, MAX_BYTES)
    try:
        if path.suffix.lower() not in (".yaml", ".yml"):
            return Document(_parse_toml(text))
        parsed = YamlDocument(text)
    except KortspelError as error:
        pasted = " The file has no-break spaces: retype them." if "\xa0" in text else ""
        raise KortspelError(f"{path}, {error}{pasted}") from None
    if not isinstance(parsed.value, dict):
        raise KortspelError(f"{path}: a config is keys with values, and starts by naming its game.")
    return Document(parsed.value, parsed.lines, parsed.reused)


def parse_assignment(text: str) -> tuple[str, object]:
    """KEY=VALUE from the command line. Text needs no quotes."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise KortspelError(f"{shown(text)} is not of the form KEY=VALUE.")
    if value.lstrip().startswith("{"):
        try:
            return key.strip(), _parse_toml(f"value = {value}")["value"]
        except KortspelError:
            pass  # not an inline table of TOML's, but perhaps one of YAML's
    try:
        return key.strip(), YamlDocument(value).value
    except KortspelError as error:
        raise KortspelError(f"{shown(text)}: {str(error).partition(': ')[2]}") from None


def _parse_toml(text: str) -> Tree:
    if deep := _DEEP_KEY.search(text):  # tomllib would take quadratic time over it
        number = text.count("\n", 0, deep.end()) + 1
        raise KortspelError(f"line {number}: nested more than {MAX_NESTING} deep.")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise KortspelError(f"as a whole: nested more than {MAX_NESTING} deep.") from None
    except ValueError as error:
        lines = text.rstrip("\n").split("\n")
        at = re.search(r"at line (\d+)", str(error))
        number = min(int(at[1]), len(lines)) if at else len(lines)
        problem = re.sub(r" \(at .*", "", str(error))
        if re.search(r"=\s*[-+]?\d+,\d", lines[number - 1]):
            problem = "write numbers with a decimal point and no commas"
        elif re.search(r"=\s*(True|False)\b", lines[number - 1]):
            problem = "write true and false in lower case"
        elif re.search("overwrite|twice|Duplicate", problem):
            problem = "this key is given twice"
        raise KortspelError(f"line {number}: {problem}: {shown(lines[number - 1])}.") from None
