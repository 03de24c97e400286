"""Prints pyproject.toml's lower bounds as exact pins: the constraints of `make test-lowest`."""

import re
import tomllib
from itertools import chain
from pathlib import Path

PYPROJECT = Path(__file__).resolve().parent.parent / "pyproject.toml"


def lower_bounds(requirements):
    """By name, for those requirements that have one."""
    matches = (re.match(r"([\w.-]+)[^;]*>=\s*([\w.]+)", each) for each in requirements)
    return {match[1]: match[2] for match in matches if match}


if __name__ == "__main__":
    project = tomllib.loads(PYPROJECT.read_text("utf-8"))["project"]
    bounds = lower_bounds(
        chain(project["dependencies"], *project["optional-dependencies"].values())
    )
    del bounds["torch"]  # the Makefile's TORCH chooses it, since each release is gigabytes
    for name, version in bounds.items():
        print(f"{name}=={version}")
