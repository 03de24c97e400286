"""Machine operations that Numba has no words for. Each body is what Python does in its place."""

import threading
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature
from numpy.typing import NDArray

from kortspel.engine.compiling import Function
from kortspel.engine.lowering import array_at
from kortspel.engine.pipeline import Emitter, Typer, Values, implement
from kortspel.engine.structs import AnyStruct, Array, Struct

Scalar = TypeVar("Scalar", bound=np.generic)

_ADDING = threading.Lock()


def intrinsic(
    typer: Typer, emitter: Emitter, literals: bool = False
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        implement(function, typer, emitter, literals)
        return function

    return register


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


def data_of(
    context: BaseContext, builder: ir.IRBuilder, kind: types.Array, of: ir.Value
) -> ir.Value:
    return context.make_array(kind)(context, builder, of).data


def _copy_record(context: BaseContext, builder: ir.IRBuilder, call: Signature, of: Values) -> None:
    cgutils.raw_memcpy(builder, *of, cgutils.intp_t(call.args[1].size), 1)


@intrinsic(lambda to, of: types.void(to, of) if to == of else None, _copy_record)
def copy_record(target: AnyStruct, source: AnyStruct) -> None:
    """Copy a record as one block; assigning it would copy byte by byte."""
    target.copy_from(source)


def _copy_array(context: BaseContext, builder: ir.IRBuilder, call: Signature, of: Values) -> None:
    target, source = (data_of(context, builder, *each) for each in zip(call.args, of, strict=True))
    field = call.args[1]
    cgutils.raw_memcpy(builder, target, source, cgutils.intp_t(field.nitems), field.size)


@intrinsic(lambda to, of: types.void(to, of), _copy_array)
def copy_array(target: NDArray[Scalar], source: Array[int]) -> None:
    """Copy an array field of a record, as one block, to the front of another array."""
    target[: len(source)] = list(source)


def _prefetch_line(builder: ir.IRBuilder, start: ir.Value, offset: ir.Value) -> None:
    address = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [offset])
    flags = [cgutils.int32_t(flag) for flag in (1, 3, 1)]  # to write, to keep near, as data
    kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
    prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(prefetch, [address, *flags])


def _prefetch(context: BaseContext, builder: ir.IRBuilder, call: Signature, of: Values) -> None:
    _prefetch_line(builder, *of)


@intrinsic(lambda record, offset: types.void(record, types.int64), _prefetch)
def prefetch(record: Struct, offset: int) -> None:
    """Start bringing this byte of a record, and those around it, into the processor's cache."""


def _prefetch_item(
    context: BaseContext, builder: ir.IRBuilder, call: Signature, of: Values
) -> None:
    start, index = data_of(context, builder, call.args[0], of[0]), of[1]
    _prefetch_line(builder, builder.gep(start, [index]), cgutils.intp_t(0))


@intrinsic(lambda array, index: types.void(array, types.int64), _prefetch_item)
def prefetch_item(array: Array[int], index: int) -> None:
    """The same for one item of an array."""


def _clear(context: BaseContext, builder: ir.IRBuilder, call: Signature, of: Values) -> None:
    rows = context.make_array(call.args[0])(context, builder, of[0])
    row_bytes = builder.extract_value(rows.strides, 0)
    start = cgutils.pointer_add(builder, rows.data, builder.mul(of[1], row_bytes))
    cgutils.memset(builder, start, builder.mul(builder.sub(of[2], of[1]), row_bytes), 0)


@intrinsic(lambda *_: types.void(types.float32[:, ::1], types.int64, types.int64), _clear)
def clear_rows(rows: NDArray[np.float32], first: int, stop: int) -> None:
    """As one block, which a processor can overwrite without first reading it from memory."""
    rows[first:stop] = 0.0


def _add(context: BaseContext, builder: ir.IRBuilder, call: Signature, of: Values) -> ir.Value:
    return builder.atomic_rmw(
        "add", data_of(context, builder, call.args[0], of[0]), of[1], "seq_cst"
    )


@intrinsic(lambda counter, amount: types.int64(counter, types.int64), _add)
def fetch_and_add(counter: NDArray[np.int64], amount: int) -> int:
    """Add to `counter[0]` in one step that no other thread can split, and return what it was."""
    with _ADDING:
        counter[0] += amount
        return int(counter[0]) - amount


def _scratch_type(length: types.Type, kind: types.NumberClass) -> Signature | None:
    if not isinstance(length, types.IntegerLiteral):
        return None
    return types.Array(kind.instance_type, 1, "C")(length, kind)


def _scratch(context: BaseContext, builder: ir.IRBuilder, call: Signature, of: Values) -> ir.Value:
    length, item = call.args[0].literal_value, context.get_data_type(call.return_type.dtype)
    data = cgutils.alloca_once(builder, item, size=length)
    return array_at(context, builder, call.return_type, data, [length])


@intrinsic(_scratch_type, _scratch, literals=True)
def scratch(length: int, kind: type[Scalar]) -> NDArray[Scalar]:
    """An uninitialised array of constant length on the stack. It must not be returned."""
    return np.empty(length, kind)
