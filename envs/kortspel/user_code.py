"""Finds what a user names as `module:attribute`."""

import hashlib
import importlib
import os
import re
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

from kortspel.errors import KortspelError, quoted, short_repr

Made = TypeVar("Made")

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
        hint = " Leave out the .py." if module_name.endswith(".py") else ""
        raise KortspelError(f"Cannot load {reference}: {describe(error)}{hint}") from error


@dataclass(frozen=True)
class Named:
    """A user's class or function, and the `module:attribute` by which files know it."""

    name: str
    found: Callable[..., object]

    @classmethod
    def of(cls, wanted: object) -> "Named":
        """The class or function for a `module:attribute`, or for the thing itself."""
        if isinstance(wanted, Named):
            return wanted
        found = look_up(wanted) if isinstance(wanted, str) and is_reference(wanted) else wanted
        if not (callable(found) and hasattr(found, "__qualname__")):
            raise KortspelError(f"{short_repr(wanted)} is not a class, or one as module:attribute.")
        own_name = f"{found.__module__}:{found.__qualname__}"
        return cls(wanted if isinstance(wanted, str) else own_name, found)


def same_attribute(first: str, second: str) -> bool:
    """Whether two references name the same thing, in a module that may have moved."""
    return first.rpartition(":")[2] == second.rpartition(":")[2]


def call(factory: Callable[[], Made], name: str) -> Made:
    try:
        return factory()
    except Exception as error:
        raise KortspelError(f"Calling {name} without arguments gave {describe(error)}") from error


def is_users_module(module_globals: Mapping[str, object]) -> bool:
    """Whether a module is neither ours, nor Python's, nor an installed library's."""
    file, package = module_globals.get("__file__"), str(module_globals.get("__package__"))
    libraries = sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()
    return isinstance(file, str) and not (
        file.startswith(libraries) or package.startswith("kortspel")
    )


def describe(error: BaseException) -> str:
    """An error, with the last line of the user's own that it passed: commands show no traceback."""
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_users_module({**frame.f_globals, "__file__": frame.f_code.co_filename})
        and not frame.f_code.co_filename.startswith("<")
    ]
    return f"{type(error).__name__}: {quoted(error)}{''.join(places[-1:])}"


def digest_of(own: object) -> bytes:
    """A digest of an object's state, or of a function's code and what it has captured."""
    import cloudpickle

    try:
        return hashlib.sha256(cloudpickle.dumps(own)).digest()
    except Exception:  # then nothing says that it is like any other, or as it was
        return os.urandom(16)
