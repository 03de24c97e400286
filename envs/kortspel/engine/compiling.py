"""How plain functions become machine code. Under `NUMBA_DISABLE_JIT=1` they stay plain."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pickle import UnpicklingError
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import event
from numba.extending import lower_builtin, type_callable

from kortspel.engine.fingerprint import depends_on, fingerprint
from kortspel.engine.structs import for_python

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
    """As `compiled`, for a function so hot that the call itself would show."""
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
