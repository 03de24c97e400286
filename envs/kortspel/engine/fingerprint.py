"""A digest of all that a kernel's machine code depends on.

Numba compiles a function from its bytecode and from the values that the bytecode names: globals,
closure cells, defaults, and their attributes. The digest follows the same trail through the
objects in memory, so it does not matter how or where any of them was written.
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType

import llvmlite
import numba
import numpy as np
from llvmlite import binding

# These count by their versions.
_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}
_ADDRESS = re.compile(r" at 0x\w+")
_SETTINGS = (
    *("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT"),
    *("CPU_NAME", "CPU_FEATURES", "ENABLE_AVX"),
)
_UNNAMED: dict[object, tuple[object, ...]] = {}


def depends_on(owner: object, *parts: object) -> None:
    """Note what shapes the machine code of a function or a type, though no bytecode names it."""
    _UNNAMED[owner] = parts


def fingerprint(*roots: object) -> str:
    trail = _Trail()
    trail.follow((_compiler(), roots))
    trail.follow_attributes()
    return trail.digest.hexdigest()[:16]


@cache
def _compiler() -> tuple[str, ...]:
    """With the processor, so that machines that share a cache never write to the same files."""
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    settings = (repr(getattr(numba.config, name)) for name in _SETTINGS)
    return numba.__version__, llvmlite.__version__, np.__version__, *processor, *settings


class _Trail:
    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        # By id. Holding each value keeps its id from being used again.
        self._met: dict[int, tuple[int, object]] = {}
        self._names: set[str] = set()
        self._namespaces: list[ModuleType | type] = []

    def follow(self, value: object) -> None:
        if value is None or type(value) in (bool, int, float, str, bytes):
            self._add(value)
            if isinstance(value, str):
                self._names.add(value)  # it may be an attribute's name
        elif id(value) in self._met:
            self._add("met", self._met[id(value)][0])
        else:
            # Python may or may not share equal constants, so those are followed every time.
            if not isinstance(value, tuple | frozenset | CodeType):
                self._met[id(value)] = len(self._met), value
            for part in self._parts_of(value):
                self.follow(part)

    def follow_attributes(self) -> None:
        """A module or a class can be passed on, so any name in any function may be read from it."""
        done: set[tuple[int, str]] = set()
        while found := [
            (place, name)
            for place, namespace in enumerate(self._namespaces)
            for name in sorted(self._names.intersection(dir(namespace)))
            if (place, name) not in done and not name.startswith("__")
        ]:
            done.update(found)
            for place, name in found:
                self.follow((place, name, getattr(self._namespaces[place], name)))

    def _parts_of(self, value: object) -> Iterator[object]:
        """Adds the value itself to the digest, and yields what it refers to."""
        if isinstance(value, FunctionType | ModuleType | type):
            self._add(_home(value), value.__name__)
            if _is_from_a_library(value):
                return
            yield _UNNAMED.get(value)
            if isinstance(value, FunctionType):
                yield from _parts_of_function(value)
            else:
                self._namespaces.append(value)
                yield getattr(value, "_fields", None)
        elif isinstance(value, CodeType):
            self._add(value.co_code, value.co_exceptiontable, value.co_argcount)
            yield value.co_names, value.co_varnames, value.co_freevars, value.co_consts
        elif isinstance(value, np.ndarray):
            self._add(value.dtype, value.shape, value.strides)
            self.digest.update(value.tobytes())
        elif isinstance(value, tuple | list):
            self._add(len(value), getattr(value, "_fields", None))
            yield from value
        elif isinstance(value, dict):
            yield list(value.items())
        elif isinstance(value, set | frozenset):
            yield sorted(value, key=repr)
        else:
            self._add(_ADDRESS.sub("", repr(value)))
            yield type(value), getattr(value, "__wrapped__", None)
            if not _is_from_a_library(type(value)):
                yield getattr(value, "__dict__", None)

    def _add(self, *facts: object) -> None:
        self.digest.update(repr(facts).encode())


def _home(value: FunctionType | ModuleType | type) -> str:
    return value.__name__ if isinstance(value, ModuleType) else value.__module__


def _is_from_a_library(value: FunctionType | ModuleType | type) -> bool:
    return _home(value).partition(".")[0] in _LIBRARIES


def _parts_of_function(function: FunctionType) -> Iterator[object]:
    yield function.__code__, function.__defaults__, function.__kwdefaults__
    yield [cell.cell_contents for cell in function.__closure__ or ()]
    for name in _names_in(function.__code__):
        if name in function.__globals__:
            yield name, function.__globals__[name]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
