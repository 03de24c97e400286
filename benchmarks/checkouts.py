"""Measures this checkout and another in turns, so that both meet the same machine."""

import importlib
import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple, Self

HERE = Path(__file__).parent.parent
_PACKAGE_FOLDERS = ("envs", "agents", "train", "app")


class Checkout:
    """A process that runs these benchmarks on the packages of one folder."""

    def __init__(self, folder: Path) -> None:
        if not (folder / "envs/kortspel").is_dir():
            sys.exit(f"{folder} is not a checkout of Kortspel.")
        path = os.pathsep.join(str(folder.resolve() / each) for each in _PACKAGE_FOLDERS)
        self._process = subprocess.Popen(
            [sys.executable, __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": path},
            text=True,
        )

    def measure(self, function: str, *arguments: object, **options: object) -> float:
        """What `module.function` gives there."""
        print(json.dumps([function, arguments, options]), file=self._process.stdin, flush=True)
        return float(self._process.stdout.readline() or sys.exit(f"{function} failed."))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()


class Pair(NamedTuple):
    here: float
    there: float
    ratio: float  # the median over the rounds of here / there


def in_turns(
    other: Path, rounds: int, function: str, *arguments: object, **options: object
) -> Pair:
    pairs = []
    with Checkout(HERE) as here, Checkout(other) as there:
        for number in range(rounds):
            order = (here, there) if number % 2 else (there, here)
            found = {each: each.measure(function, *arguments, **options) for each in order}
            pairs.append((found[here], found[there], found[here] / found[there]))
    return Pair(*map(median, zip(*pairs, strict=True)))


def _serve() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        function, arguments, options = json.loads(line)
        module, name = function.split(".")
        answer = getattr(importlib.import_module(module), name)(*arguments, **options)
        print(answer, file=answers, flush=True)


if __name__ == "__main__":
    _serve()
