"""Finds what a user names as `module:attribute`."""

import importlib
import re
import sys
from functools import reduce
from pathlib import Path
from typing import Any

from kortspel.errors import KortspelError

_DOTTED = r"[^\W\d]\w*(\.[^\W\d]\w*)*"


def is_reference(text: str) -> bool:
    # A file's ending tells a Windows path such as C:agent.safetensors from a reference.
    return bool(re.fullmatch(f"{_DOTTED}:{_DOTTED}", text)) and not text.endswith(".safetensors")


def look_up(reference: str) -> Any:
    """Import `module:attribute`, from the working directory too."""
    module_name, attribute = reference.split(":")
    here = str(Path.cwd())
    if here not in sys.path:
        sys.path.append(here)
    importlib.invalidate_caches()
    try:
        return reduce(getattr, attribute.split("."), importlib.import_module(module_name))
    except Exception as error:
        raise KortspelError(f"Cannot load {reference}: {describe(error)}") from error


def call(factory: Any, name: str) -> Any:
    try:
        return factory()
    except Exception as error:
        raise KortspelError(f"Calling {name} without arguments gave {describe(error)}") from error


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
