"""Machine operations that Numba has no words for. Each body is what Python does in its place."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from kortspel.engine.compiling import Call, Context, Function, Values, intrinsic
from kortspel.engine.structs import AnyStruct, Array, Struct

Scalar = TypeVar("Scalar", bound=np.generic)

_ADDING = threading.Lock()


def array_in(context: Context, builder: ir.IRBuilder, call: Call, of: Values, at: int = 0) -> Any:
    """The fields of one of a call's arguments that is an array."""
    return cgutils.create_struct_proxy(call.args[at])(context, builder, value=of[at])


def _on_a_set(emit: Callable[[ir.IRBuilder, ir.Value], ir.Value]) -> Callable[[Function], Function]:
    return intrinsic(
        lambda members: types.int64(types.int64),
        lambda context, builder, call, values: emit(builder, values[0]),
    )


@_on_a_set(lambda builder, bits: builder.ctpop(bits))
def count(members: int) -> int:
    """The size of a bit set."""
    return int(members).bit_count()


@_on_a_set(lambda builder, bits: builder.cttz(bits, cgutils.false_bit))
def lowest(members: int) -> int:
    """The lowest member of a bit set, or 64 if it is empty."""
    return highest(members & -members) if members else 64


@_on_a_set(lambda builder, bits: builder.sub(bits.type(63), builder.ctlz(bits, cgutils.false_bit)))
def highest(members: int) -> int:
    """The highest member of a bit set, or -1 if it is empty."""
    return int(members).bit_length() - 1


def _copy_record(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> None:
    cgutils.raw_memcpy(builder, *of, cgutils.intp_t(call.args[1].size), 1)


@intrinsic(lambda to, of: types.void if to == of else None, _copy_record)
def copy_record(target: AnyStruct, source: AnyStruct) -> None:
    """Copy a record as one block; assigning it would copy byte by byte."""
    target.copy_from(source)


def _copy_array(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> None:
    target, source = (array_in(context, builder, call, of, at) for at in range(2))
    cgutils.raw_memcpy(builder, target.data, source.data, source.nitems, source.itemsize)


@intrinsic(lambda to, of: types.void, _copy_array)
def copy_array(target: NDArray[Scalar], source: Array[int]) -> None:
    """Copy an array field of a record, as one block, to the front of another array."""
    target[: len(source)] = list(source)


def _prefetch(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> None:
    start = of[0] if isinstance(call.args[0], types.Record) else None
    start = start or array_in(context, builder, call, of).data
    address = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [of[1]])
    flags = [cgutils.int32_t(flag) for flag in (1, 3, 1)]  # to write, to keep near, as data
    kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
    prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(prefetch, [address, *flags])


@intrinsic(lambda memory, offset: types.void(memory, types.int64), _prefetch)
def prefetch(memory: Struct | Array[int], offset: int) -> None:
    """Start bringing the byte at this offset, and those around it, into the processor's cache."""


def _clear(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> None:
    rows = array_in(context, builder, call, of)
    row_bytes = builder.extract_value(rows.strides, 0)
    start = cgutils.pointer_add(builder, rows.data, builder.mul(of[1], row_bytes))
    cgutils.memset(builder, start, builder.mul(builder.sub(of[2], of[1]), row_bytes), 0)


@intrinsic(lambda rows, first, stop: types.void(rows, types.int64, types.int64), _clear)
def clear_rows(rows: NDArray[np.float32], first: int, stop: int) -> None:
    """Clears rows as one block, which a processor can overwrite without reading it first."""
    rows[first:stop] = 0.0


def _add(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> ir.Value:
    return builder.atomic_rmw("add", array_in(context, builder, call, of).data, of[1], "seq_cst")


@intrinsic(lambda counter, amount: types.int64(counter, types.int64), _add)
def fetch_and_add(counter: NDArray[np.int64], amount: int) -> int:
    """Add to `counter[0]` in one step that no other thread can split, and return what it was."""
    with _ADDING:
        counter[0] += amount
        return int(counter[0]) - amount


def _scratch_type(length: types.Type, kind: types.NumberClass) -> types.Array | None:
    is_constant = isinstance(length, types.IntegerLiteral)
    return types.Array(kind.instance_type, 1, "C") if is_constant else None


def _scratch(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> ir.Value:
    length, item = call.args[0].literal_value, call.return_type.dtype
    place = cgutils.alloca_once_value(builder, context.get_constant_null(call.return_type))
    array = cgutils.create_struct_proxy(call.return_type)(context, builder, ref=place)
    array.data = cgutils.alloca_once(builder, context.get_value_type(item), size=length)
    array.nitems, array.itemsize = cgutils.intp_t(length), cgutils.intp_t(item.bitwidth // 8)
    array.shape = cgutils.pack_array(builder, [array.nitems])
    array.strides = cgutils.pack_array(builder, [array.itemsize])
    return builder.load(place)


@intrinsic(_scratch_type, _scratch)
def scratch(length: int, kind: type[Scalar]) -> NDArray[Scalar]:
    """An uninitialised array of constant length on the stack. It must not be returned."""
    return np.empty(length, kind)
