"""TOML, YAML and KEY=VALUE, as plain nested dicts."""

import re
import tomllib
from pathlib import Path
from typing import Any

import yaml

from kortspel import files
from kortspel.errors import KortspelError, shown

MAX_BYTES = 256 * 2**10
MAX_NESTING = 16
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}){{{MAX_NESTING}}}", re.MULTILINE)


def read_config_file(path: Path) -> dict[str, Any]:
    text = files.read_text(path, MAX_BYTES)
    try:
        parsed = (
            _parse_yaml(text) if path.suffix.lower() in (".yaml", ".yml") else _parse_toml(text)
        )
    except KortspelError as error:
        pasted = " The file has no-break spaces: retype them." if "\xa0" in text else ""
        raise KortspelError(f"{path}, {error}{pasted}") from None
    if not isinstance(parsed, dict):
        raise KortspelError(f"{path}: a config is keys with values, and starts by naming its game.")
    return parsed


def parse_assignment(text: str) -> tuple[str, Any]:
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
        return key.strip(), _parse_yaml(value)
    except KortspelError as error:
        raise KortspelError(f"{shown(text)}: {str(error).partition(': ')[2]}") from None


def _parse_toml(text: str) -> dict[str, Any]:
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


class _Loader(yaml.BaseLoader):
    """Reads every scalar as text. PyYAML's own guesses make 1e-4 a string and 010 eight."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark = self.peek_event().start_mark  # type: ignore[no-untyped-call]
        if self.check_event(yaml.AliasEvent):
            raise KortspelError(f"line {mark.line + 1}: aliases (*name) are not supported.")
        if self.depth > MAX_NESTING:
            raise KortspelError(f"line {mark.line + 1}: nested more than {MAX_NESTING} deep.")
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def _parse_yaml(text: str) -> Any:
    try:
        node = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise KortspelError(f"line {line}: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        raise KortspelError(f"line {line}: {str(error).splitlines()[0]}.") from None
    return None if node is None else _value_of(node)


def _value_of(node: Any) -> Any:
    if not node.tag.endswith((":str", ":seq", ":map")):
        raise KortspelError(f"line {node.start_mark.line + 1}: YAML tags are not supported.")
    if isinstance(node, yaml.SequenceNode):
        return [_value_of(item) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else _unquoted(node.value)
    mapping = {}
    for key, value in node.value:
        line = f"line {key.start_mark.line + 1}"
        if not isinstance(key, yaml.ScalarNode):
            raise KortspelError(f"{line}: a key must be a plain name.")
        if key.value in mapping:
            raise KortspelError(f"{line}: the key {shown(key.value)} is given twice.")
        mapping[key.value] = _value_of(value)
    return mapping


_WORDS = {"": None, "~": None, "null": None, ".nan": float("nan"), ".inf": float("inf")}
_WORDS |= dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


def _unquoted(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if re.fullmatch(r"[-+]?[0-9.][0-9._eE+-]{0,63}", text):
        for number in (int, float):
            try:
                return number(text)
            except ValueError:
                continue
    return text
