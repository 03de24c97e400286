"""How plain functions become machine code, and how that code is cached.

Under `NUMBA_DISABLE_JIT=1` they stay plain Python. The cache knows a kernel by a digest.
Numba compiles a function from its bytecode and from the values that the bytecode names: globals,
closure cells, defaults, and their attributes. The digest follows the same trail through the
objects in memory, so it does not matter how or where any of them was written.
"""

import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from pickle import UnpicklingError
from types import CodeType, FunctionType, ModuleType
from typing import Any, ParamSpec, TypeAlias, TypeVar

import llvmlite
import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import event
from numba.extending import lower_builtin, type_callable

from kortspel.engine.structs import for_python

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
    """Names the compiler and the processor, so that unlike machines can share a cache."""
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


Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Function = TypeVar("Function", bound=Callable[..., object])

# What Numba hands to an emitter, beside the builder.
Context: TypeAlias = Any
Call: TypeAlias = Any  # the call's signature
Values: TypeAlias = tuple[ir.Value, ...]

Typer: TypeAlias = Callable[..., object]  # from the arguments' types to a signature, or None
Emitter: TypeAlias = Callable[[Context, ir.IRBuilder, Call, Values], ir.Value]

# Python sees Ctrl-C only between calls, so a loop without a bound returns after so many moves.
MOVES_PER_CALL = 1_000_000

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def intrinsic(typer: Typer, emitter: Emitter) -> Callable[[Function], Function]:
    """Say what a call to the function is in compiled code: its types, and its instructions."""

    def register(function: Function) -> Function:
        type_callable(function)(lambda context: typer)
        lower_builtin(function, types.VarArg(types.Any))(emitter)
        depends_on(function, typer, emitter)
        return function

    return register


def compiled(function: Function) -> Function:
    """Let kernels call `function`. As in Python, its whole numbers come and go at full width."""
    return _subroutine(function, inline=False)


def inlined(function: Function) -> Function:
    """Compiles like `compiled`, for a function so hot that the call itself would show."""
    return _subroutine(function, inline=True)


def _subroutine(function: Function, inline: bool) -> Function:
    """Widening the numbers also halves a cold start: no function is compiled once per width."""

    @wraps(function)
    def typer(*kinds: types.Type) -> object:
        widened = tuple(map(_widened, kinds))
        return _widened(_signature(function, inline, widened).return_type)(*widened)

    def emitter(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> ir.Value:
        own = _signature(function, inline, call.args)
        result = context.get_function(numba.typeof(_dispatcher(function, inline)), own)(builder, of)
        return context.cast(builder, result, own.return_type, call.return_type)

    return intrinsic(typer, emitter)(function)


def _widened(kind: types.Type) -> types.Type:
    return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)


@cache
def _dispatcher(function: Callable[..., object], inline: bool) -> Any:
    return numba.njit(forceinline=inline, no_cpython_wrapper=True, **_OPTIONS)(function)


def _signature(function: Callable[..., object], inline: bool, kinds: tuple[object, ...]) -> Call:
    dispatcher = _dispatcher(function, inline)
    dispatcher.compile(kinds)
    return next(each for each in dispatcher.nopython_signatures if each.args == kinds)


def kernel(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Make `function` callable from Python, without the GIL, and cached where the disk allows."""
    if numba.config.DISABLE_JIT:
        return _in_python(function)
    # Numba's cache watches only the kernel's own file, but it keeps the code under this name.
    function.__qualname__ = f"{function.__name__}_{fingerprint(function, _OPTIONS)}"
    try:
        return _cached(function)
    except RuntimeError:  # neither the package nor the user's cache folder can be written
        uncached: Callable[Arguments, Returned] = _jit(function, cache=False)
        return uncached


def _jit(function: Callable[..., object], cache: bool) -> Any:
    return numba.njit(nogil=True, cache=cache, **_OPTIONS)(function)


def _cached(function: Callable[..., Returned]) -> Callable[..., Returned]:
    """A damaged cache file, or a full disk, costs a compilation and nothing else."""
    dispatcher = _jit(function, cache=True)

    def call(*arguments: object) -> Returned:
        nonlocal dispatcher
        try:
            return dispatcher(*arguments)  # type: ignore[no-any-return]
        except (OSError, EOFError, UnpicklingError):  # raised before the kernel runs
            with suppress(OSError):
                dispatcher.recompile()  # which empties the cache
                return dispatcher(*arguments)  # type: ignore[no-any-return]
        dispatcher = _jit(function, cache=False)
        return call(*arguments)

    return call


def _in_python(function: Callable[..., Returned]) -> Callable[..., Returned]:
    @wraps(function)
    def call(*arguments: object) -> Returned:
        with np.errstate(over="ignore"):  # chance wraps around on purpose
            return function(*map(for_python, arguments))

    return call


def on_first_compile(tell: Callable[[], None]) -> None:
    """Call `tell` once, if and when the cache lacks something that is needed."""

    class FirstCompile(event.Listener):
        told = False

        def on_start(self, _: event.Event) -> None:
            if not self.told:
                self.told = True
                tell()

        def on_end(self, _: event.Event) -> None:
            pass

    event.register("numba:compile", FirstCompile())
