"""YAML as plain values. PyYAML only finds the structure, so no tag can build an object."""

import re
from collections.abc import Iterator

import yaml

from kortspel.errors import KortspelError, shown
from kortspel_train.config.trees import MAX_NESTING, Tree

MAX_VALUES = 200_000  # with aliases, a short file can stand for billions

_STANDARD, _UNTAGGED = "tag:yaml.org,2002:", "?"
_SCALAR_TYPES: dict[str, tuple[type, ...]] = {
    "int": (int,),
    "float": (int, float),
    "bool": (bool,),
    "null": (type(None),),
}
_SEQUENCE_TAGS = (_UNTAGGED, "seq", "python/tuple")  # the last is how PyYAML writes a tuple
_WORDS: dict[str, object] = {"": None, "~": None, "null": None}
_WORDS |= {".nan": float("nan"), ".inf": float("inf")}
_WORDS |= dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


class YamlDocument:
    def __init__(self, text: str) -> None:
        self.lines: dict[str, int] = {}  # by dotted key
        self._values = 0
        root, self._aliased = _compose(text)
        self.value = None if root is None else self._value_of(root, "", 0)
        entries = root.value if isinstance(root, yaml.MappingNode) else []
        # The sections at the top that an alias refers to.
        self.reused: set[str] = {
            key.value
            for key, node in entries
            if node in self._aliased and isinstance(node, yaml.MappingNode)
        }

    def _value_of(self, node: yaml.Node, prefix: str, depth: int) -> object:
        self._values += 1
        if depth > MAX_NESTING:
            raise _at(node, f"nested more than {MAX_NESTING} deep, or its alias is inside it.")
        if self._values > MAX_VALUES:
            raise _at(node, f"its aliases make more than {MAX_VALUES:,} values.")
        tag = node.tag.removeprefix(_STANDARD)
        if isinstance(node, yaml.MappingNode) and tag in (_UNTAGGED, "map"):
            return self._table_of(node, prefix, depth)
        if isinstance(node, yaml.SequenceNode) and tag in _SEQUENCE_TAGS:
            return [self._value_of(item, prefix, depth + 1) for item in node.value]
        if isinstance(node, yaml.ScalarNode) and tag in (_UNTAGGED, "str", *_SCALAR_TYPES):
            return _scalar(node, tag)
        written = shown(node.tag.replace(_STANDARD, "!!"))
        raise _at(
            node,
            f"the tag {written} is not read here. Write a plain number, text, list or section, "
            "and name code as module:attribute.",
        )

    def _table_of(self, node: yaml.MappingNode, prefix: str, depth: int) -> Tree:
        merged: Tree = {}
        own: Tree = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _at(key, "a key must be a plain name.")
            if key.value == "<<":
                for table in self._merged_in(key, value, prefix, depth):
                    merged = table | merged  # the earlier wins
            elif key.value in own:
                raise _at(key, f"the key {shown(key.value)} is given twice.")
            else:
                own[key.value] = self._value_of(value, f"{prefix}{key.value}.", depth + 1)
        self.lines |= {prefix + key.value: key.start_mark.line + 1 for key, _ in node.value}
        return merged | own

    def _merged_in(
        self, key: yaml.Node, node: yaml.Node, prefix: str, depth: int
    ) -> Iterator[Tree]:
        value = self._value_of(node, prefix, depth + 1)
        for table in value if isinstance(value, list) else [value]:
            if not isinstance(table, dict):
                raise _at(key, "<< takes a section's alias, as in <<: *name, or a list of them.")
            yield table


def _at(where: yaml.Node | yaml.Event, problem: str) -> KortspelError:
    return KortspelError(f"line {where.start_mark.line + 1 if where.start_mark else 1}: {problem}")


class _Composer(yaml.BaseLoader):
    """Leaves scalars as text. PyYAML's own guesses make 1e-4 a string and 010 eight."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.aliased: set[yaml.Node] = set()
        self._depth = 0

    def resolve(self, kind: object, value: object, implicit: object) -> str:
        return _UNTAGGED

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if self._depth > MAX_NESTING:
            raise _at(event, f"nested more than {MAX_NESTING} deep.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                name = str(event.anchor)[:80]
                raise _at(event, f"*{name} has no &{name} above it. If it is text, quote it.")
            self.aliased.add(self.anchors[event.anchor])
        else:
            self.anchors.pop(event.anchor, None)  # YAML lets a name be used again; PyYAML does not
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


def _compose(text: str) -> tuple[yaml.Node | None, set[yaml.Node]]:
    try:
        composer = _Composer(text)
        return composer.get_single_node(), composer.aliased
    except KortspelError:
        raise
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = error.problem or ""
        problem = f"{error.context}, {problem}" if problem.startswith("but") else problem
        raise KortspelError(f"line {line}: {problem}.") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        raise KortspelError(f"line {line}: {str(error).splitlines()[0]}.") from None


def _scalar(node: yaml.ScalarNode, tag: str) -> object:
    text: str = node.value
    if re.search(r"\$\{.*\}", text[:1000]) and tag != "str":
        raise _at(
            node,
            f"{shown(text)} is an interpolation, which only Hydra fills in. Write the value, "
            "use a YAML alias, or give the config that Hydra composes to train().",
        )
    if tag == "str" or (tag == _UNTAGGED and node.style):
        return text
    value = _unquoted(text)
    if tag == _UNTAGGED:
        return value
    if tag == "int" and isinstance(value, float) and value.is_integer():
        return int(value)
    if type(value) not in _SCALAR_TYPES[tag]:
        raise _at(node, f"{shown(text)} is no !!{tag}. Correct the value, or leave the tag out.")
    return float(text) if tag == "float" and isinstance(value, int) else value


def _unquoted(text: str) -> object:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if re.fullmatch(r"[-+]?[0-9.][0-9._eE+-]{0,63}", text):
        for number in (int, float):
            try:
                return number(text)
            except ValueError:
                continue
    return text
