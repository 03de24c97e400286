"""How plain functions become machine code, and how that code is cached on disk."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.cpu_options import FastMathOptions
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Kernel = Callable[..., Any]

# Compiled code never allocates, so it can do without reference counting.
# Nor does it meet NaN, so `max` can be one instruction. No flag here changes a result.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": FastMathOptions({"nnan"}),
}
_PACKAGES_WITHOUT_RULES = ("numba", "numpy", "llvmlite")


def compiled(function: Function) -> Function:
    """Let kernels call `function`. It is compiled when one of them first needs it."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """As `compiled`, for a function so hot that the call itself would show."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def kernel(function: Any) -> Kernel:
    """Make `function` callable from Python, without the GIL, and cached where the disk allows.

    Numba's cache watches only the kernel's own file. Naming the kernel after everything that it
    reaches keeps the cache right when a rule changes, and gives each game a file of its own.
    """
    digest = hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    _fingerprint(function, digest, set())
    function.__qualname__ = f"{function.__name__}_{digest.hexdigest()[:16]}"
    try:
        return cast(Kernel, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the package nor the user's cache folder can be written
        return cast(Kernel, numba.njit(nogil=True, **_OPTIONS)(function))


def _fingerprint(value: Any, digest: Any, seen: set[int]) -> None:
    value = getattr(value, "__wrapped__", value)
    if isinstance(value, np.ndarray):
        digest.update(value.tobytes())
    elif isinstance(value, int | float | tuple | np.generic):
        digest.update(repr(value).encode())
    elif isinstance(value, FunctionType) and id(value) not in seen:
        seen.add(id(value))
        if value.__module__.startswith(_PACKAGES_WITHOUT_RULES):
            return
        digest.update(value.__name__.encode() + _file_digest(value.__code__.co_filename))
        for cell in value.__closure__ or ():
            _fingerprint(cell.cell_contents, digest, seen)
        for name in value.__code__.co_names:
            _fingerprint(value.__globals__.get(name), digest, seen)


@cache
def _file_digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def on_first_compile(tell: Callable[[], None]) -> None:
    """Call `tell` once, if and when the cache lacks something that is needed."""

    class FirstCompile(event.Listener):  # type: ignore[misc]
        told = False

        def on_start(self, _: Any) -> None:
            if not self.told:
                self.told = True
                tell()

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", FirstCompile())
