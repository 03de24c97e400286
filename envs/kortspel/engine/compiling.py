"""How plain functions become machine code. Under `NUMBA_DISABLE_JIT=1` they stay plain."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import ParamSpec, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import compiler, event
from numba.core.base import BaseContext
from numba.core.caching import FunctionCache
from numba.core.cpu_options import FastMathOptions
from numba.core.registry import cpu_target
from numba.core.typing.templates import Signature

from kortspel.engine import lowering, pipeline
from kortspel.engine.fingerprint import code_of, fingerprint
from kortspel.engine.pipeline import LinkedOnly, Pipeline, implement
from kortspel.engine.structs import for_python

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Function = TypeVar("Function", bound=Callable[..., object])

# Python sees Ctrl-C only between calls, so a loop without a bound returns after so many moves.
MOVES_PER_CALL = 1_000_000

# Compiled code never allocates, so it can do without reference counting.
# Nor does it meet NaN, so `max` can be one instruction. No flag here changes a result.
_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": FastMathOptions({"nnan"}),
}


def compiled(function: Function) -> Function:
    """Let kernels call `function`. As in Python, its whole numbers come and go at full width."""
    return _subroutine(function, inline=False)


def inlined(function: Function) -> Function:
    """As `compiled`, for a function so hot that the call itself would show."""
    return _subroutine(function, inline=True)


def kernel(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Make `function` callable from Python, without the GIL, and cached where the disk allows."""
    if numba.config.DISABLE_JIT:
        return _in_python(function)
    # Numba's cache watches only the kernel's own file, but it keeps the cache under this name.
    function.__qualname__ = f"{function.__name__}_{fingerprint(function, _compiler_digest())}"
    dispatcher: Callable[Arguments, Returned] = numba.njit(
        nogil=True, pipeline_class=Pipeline, **_OPTIONS
    )(function)
    with suppress(RuntimeError):  # neither the package nor the user's cache folder can be written
        vars(dispatcher)["_cache"] = _DiskCache(function)
    return dispatcher


@cache
def _compiler_digest() -> str:
    return fingerprint(_OPTIONS, *map(code_of, (lowering, pipeline)))


def _subroutine(function: Function, inline: bool) -> Function:
    def typer(*arguments: types.Type) -> Signature:
        widened = tuple(map(_widened, arguments))
        return _widened(_compile(function, inline, widened).signature.return_type)(*widened)

    def emitter(
        context: BaseContext, builder: ir.IRBuilder, call: Signature, values: tuple[ir.Value, ...]
    ) -> ir.Value:
        code = _compile(function, inline, call.args)
        context.add_linking_libs([code.library])
        status, result = context.call_internal_no_propagate(
            builder, code.fndesc, code.signature, values
        )
        if context.enable_boundscheck:  # nothing else raises
            with builder.if_then(status.is_error, likely=False):
                context.call_conv.return_status_propagate(builder, status)
        return context.cast(builder, result, code.signature.return_type, call.return_type)

    implement(function, typer, emitter)
    return function


def _widened(kind: types.Type) -> types.Type:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) else kind


@cache
def _compile(
    function: Callable[..., object], inline: bool, arguments: tuple[types.Type, ...]
) -> compiler.CompileResult:
    flags = compiler.Flags()
    cpu_target.options.parse_as_flags(flags, _OPTIONS | {"nopython": True, "forceinline": inline})
    flags.no_compile = flags.no_cpython_wrapper = True
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = LinkedOnly(target.codegen(), function.__name__)
    return compiler.compile_extra(
        typing, target, function, arguments, None, flags, {}, library, Pipeline
    )


class _DiskCache(FunctionCache):
    """A cache that cannot be read or written costs a compilation, and nothing else."""

    def load_overload(self, signature: Signature, context: BaseContext) -> object:
        try:
            # Numba's own first imports all that it could compile, SciPy too: a third of a start.
            return self._load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Signature, code: compiler.CompileResult) -> None:
        with suppress(Exception):
            super().save_overload(signature, code)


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
