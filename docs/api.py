"""Writes api.md from the docstrings, which are in Google's style: `make docs`."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import kortspel
import kortspel_agents
import kortspel_train
from kortspel import banka_baver, minibus, openspiel, stop_the_bus
from kortspel_agents.arena import results, score_results
from kortspel_agents.arena.exploitability import Exploitability
from kortspel_agents.interfaces.single import SeatEnv
from kortspel_agents.interfaces.vector import SeatVectorEnv
from kortspel_agents.run_files.history import Score
from kortspel_train.progress import Progress
from kortspel_train.vec_env import SeatVecEnv

PAGE = Path(__file__).with_name("api.md")
PACKAGES = stop_the_bus, banka_baver, minibus, kortspel, openspiel, kortspel_agents, kortspel_train
RETURNED = (
    *(SeatEnv, SeatVectorEnv, SeatVecEnv),
    *(results.Report, results.Result, results.Lengths, results.Rating, results.Comparison),
    *(score_results.ScoreReport, score_results.MeanScore),
    *(score_results.ScenarioScore, score_results.SeedScore),
    *(Exploitability, Score, Progress),
)
OPENING = """\
# API

`make docs` writes this page from the docstrings. What it lists
[stays working](reference.md#what-stays-working).
"""
WIDTH = 100
SECTION = re.compile(r"^(Args|Attributes|Returns|Yields|Raises):\n((?:    .*\n?)+)", re.MULTILINE)
ENTRY = re.compile(r"^    (\*{0,2}\w+): (.*(?:\n        .*)*)", re.MULTILINE)
FIRST_COLUMNS = {"Args": "Argument", "Attributes": "Attribute"}


def one_line(text: str) -> str:
    return " ".join(text.split())


def as_markdown(documented: object, name: str) -> str:
    def section(found: re.Match[str]) -> str:
        title, body = found.groups()
        if title == "Raises":
            errors = ENTRY.findall(body)
            return "\n".join(f"Raises `{error}`: {one_line(text)}\n" for error, text in errors)
        if title not in FIRST_COLUMNS:
            return f"{title}: {one_line(body)}\n"
        rows = "".join(f"| `{key}` | {one_line(text)} |\n" for key, text in ENTRY.findall(body))
        return f"| {FIRST_COLUMNS[title]} | Meaning |\n| --- | --- |\n{rows}"

    if not documented.__doc__:
        raise ValueError(f"{name} is public, but has no docstring.")
    return SECTION.sub(section, inspect.cleandoc(documented.__doc__)).strip()


def signature(name: str, function: Callable[..., object]) -> str:
    """Types as the source has them, since an alias's full form depends on libraries' versions."""
    node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    types = {each.arg: each.annotation for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    parts: list[str] = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name in ("self", "cls"):
            continue
        if parameter.kind is parameter.KEYWORD_ONLY and not any(p[0] == "*" for p in parts):
            parts.append("*")
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        parts.append(f"{stars}{parameter.name}: {ast.unparse(types[parameter.name])}{default}")
    returned = ast.unparse(node.returns).strip("'")
    line = f"{name}({', '.join(parts)}) -> {returned}"
    if len(line) > WIDTH:
        line = "\n".join([f"{name}(", *(f"    {part}," for part in parts), f") -> {returned}"])
    return line


def function_entry(name: str, function: Callable[..., object]) -> Iterator[str]:
    yield f"```py\n{signature(name, function)}\n```"
    yield as_markdown(function, name)


def class_entry(kind: type, listed: list[type]) -> Iterator[str]:
    """With what it has from our own base classes, but for those that have an entry themselves."""
    yield as_markdown(kind, kind.__name__)
    members: dict[str, object] = {}
    for base in kind.__mro__:
        if base is not kind and base in listed:
            yield f"It has all that a `{base.__name__}` has."
            break
        if base.__module__.startswith("kortspel"):
            members |= {name: each for name, each in vars(base).items() if name not in members}

    brief, in_full = [], []
    for name, member in members.items():
        member, full_name = getattr(member, "__func__", member), f"{kind.__name__}.{name}"
        if name.startswith("_"):
            continue
        if isinstance(member, property | cached_property):
            brief.append((name, as_markdown(member, full_name)))
        elif inspect.isfunction(member):
            text, head = as_markdown(member, full_name), signature(name, member)
            if "\n" in text + head:
                in_full += function_entry(full_name, member)
            else:
                brief.append((head, text))
    if brief:
        yield "\n".join(f"- `{head}`: {one_line(text)}" for head, text in brief)
    yield from in_full


def place_in_source(function: Callable[..., object]) -> tuple[str, int]:
    return function.__module__, function.__code__.co_firstlineno


def paragraphs() -> Iterator[str]:
    chapters = {
        f"`{package.__name__}`": [getattr(package, name) for name in package.__all__]
        for package in PACKAGES
    } | {"Other things that are returned": RETURNED}
    classes = [each for things in chapters.values() for each in things if isinstance(each, type)]
    yield OPENING.strip()
    for title, things in chapters.items():
        yield f"## {title}"
        if things is RETURNED:
            yield "Their members are public. Their classes' names and modules are not."
        for thing in sorted(filter(inspect.isfunction, things), key=place_in_source):
            yield f"### `{thing.__name__}`"
            yield from function_entry(thing.__name__, thing)
        for thing in filter(inspect.isclass, things):
            yield f"### `{thing.__name__}`"
            yield from class_entry(thing, classes)


def page() -> str:
    return "\n\n".join(paragraphs()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
