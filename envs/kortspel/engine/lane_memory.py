"""Lanes from and into arrays."""

from collections.abc import Sequence

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature

from kortspel.engine.intrinsics import data_of, intrinsic
from kortspel.engine.lanes import Floats, Ints, LanesType, shuffle
from kortspel.engine.layout import Row
from kortspel.engine.pipeline import Values


def _check_bounds(
    context: BaseContext, builder: ir.IRBuilder, call: Signature, of: Values, last: ir.Value
) -> None:
    """The call's first arguments are an array and an index, which `last` counts from."""
    size = context.make_array(call.args[0])(context, builder, of[0]).nitems
    for index in (of[1], builder.add(of[1], last)):
        cgutils.do_boundscheck(context, builder, index, size)


def _address(
    context: BaseContext, builder: ir.IRBuilder, call: Signature, of: Values, length: int
) -> ir.Value:
    if context.enable_boundscheck:
        _check_bounds(context, builder, call, of, cgutils.intp_t(length - 1))
    first = builder.gep(data_of(context, builder, call.args[0], of[0]), [of[1]])
    return builder.bitcast(first, ir.VectorType(ir.IntType(16), length).as_pointer())


def _read_type(array: types.Array, at: object, length: types.Type) -> Signature | None:
    if array.dtype != types.int16 or not isinstance(length, types.IntegerLiteral):
        return None
    return LanesType(types.int32, length.literal_value)(array, types.intp, length)


def _read(context: BaseContext, builder: ir.IRBuilder, call: Signature, of: Values) -> ir.Value:
    address = _address(context, builder, call, of, call.return_type.length)
    return builder.sext(builder.load(address, align=2), call.return_type.vector)


@intrinsic(_read_type, _read, literals=True)
def read_lanes(array: Ints, at: int, length: int) -> Ints:
    """A constant number of them, from a flat array of 16-bit numbers."""
    return array[at : at + length].astype(np.int32)


def _store(context: BaseContext, builder: ir.IRBuilder, call: Signature, of: Values) -> None:
    address = _address(context, builder, call, of, call.args[2].length)
    builder.store(builder.trunc(of[2], address.type.pointee), address, align=2)


@intrinsic(lambda array, at, lanes: types.void(types.int16[::1], types.intp, lanes), _store)
def write_lanes(array: Ints, at: int, lanes: Ints) -> None:
    array[at : at + len(lanes)] = lanes


def _interleave(builder: ir.IRBuilder, columns: Sequence[ir.Value]) -> ir.Value:
    """Of 1, 2, 4... columns, in rounds, as those are the shuffles that processors have."""
    if len(columns) == 1:
        return columns[0]
    half = len(columns) // 2
    a, b = _interleave(builder, columns[:half]), _interleave(builder, columns[half:])
    order = np.arange(2 * a.type.count).reshape(2, -1, half).swapaxes(0, 1)
    return shuffle(builder, a, b, order.ravel().tolist())


def _write(context: BaseContext, builder: ir.IRBuilder, call: Signature, of: Values) -> None:
    (row, *_, lanes), (_, at, stride, *columns) = call.args, of
    if context.enable_boundscheck:
        last = builder.add(
            builder.mul(stride, at.type(lanes.length - 1)), at.type(len(columns) - 1)
        )
        _check_bounds(context, builder, call, of, last)
    start = builder.gep(data_of(context, builder, row, of[0]), [at])
    padded = 1 << (len(columns) - 1).bit_length()
    together = _interleave(builder, (columns * 2)[:padded])
    for lane in range(lanes.length):
        items = shuffle(
            builder, together, together, range(lane * padded, lane * padded + len(columns))
        )
        address = builder.gep(start, [builder.mul(stride, at.type(lane))])
        builder.store(items, builder.bitcast(address, items.type.as_pointer()), align=4)


def _write_type(row: types.Type, at: object, stride: object, *columns: LanesType) -> Signature:
    floats = LanesType(types.float32, columns[0].length)
    return types.void(types.float32[::1], types.intp, types.intp, *[floats] * len(columns))


@intrinsic(_write_type, _write)
def write_columns(row: Row, at: int, stride: int, *columns: Floats) -> None:
    """Lane `i` of the columns goes side by side into `row`, from `at + i * stride`."""
    for offset, column in enumerate(columns):
        row[at + offset :: stride][: len(column)] = column
