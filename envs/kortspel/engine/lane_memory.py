"""Lanes from and into arrays."""

from collections.abc import Sequence

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from kortspel.engine.compiling import Call, Context, Values, intrinsic
from kortspel.engine.intrinsics import array_in
from kortspel.engine.lanes import FloatLanes, IntLanes, LanesType, item_at, shuffle
from kortspel.engine.layout import Row


def _address(
    context: Context, builder: ir.IRBuilder, call: Call, of: Values, reach: ir.Value
) -> ir.Value:
    """Of `array[at]`, from a call's first two arguments. It goes on for `reach` more items."""
    array, at = array_in(context, builder, call, of), of[1]
    is_negative = builder.icmp_signed("<", at, at.type(0))
    first = builder.select(is_negative, builder.add(at, array.nitems), at)
    for end in (at, builder.add(first, reach)):
        item_at(context, builder, call.args[0], of[0], end)  # only a bounds check is left of this
    return builder.gep(array.data, [first])


def _as_shorts(
    context: Context, builder: ir.IRBuilder, call: Call, of: Values, length: int
) -> ir.Value:
    first = _address(context, builder, call, of, cgutils.intp_t(length - 1))
    return builder.bitcast(first, ir.VectorType(ir.IntType(16), length).as_pointer())


def _read_type(array: types.Array, at: object, length: types.Type) -> object:
    if array.dtype != types.int16 or not isinstance(length, types.IntegerLiteral):
        return None
    return LanesType(types.int32, length.literal_value)(array, types.intp, length)


def _read(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> ir.Value:
    address = _as_shorts(context, builder, call, of, call.return_type.length)
    return builder.sext(builder.load(address, align=2), call.return_type.vector)


@intrinsic(_read_type, _read)
def read_lanes(array: IntLanes, at: int, length: int) -> IntLanes:
    """A constant number of them, from a flat array of 16-bit numbers."""
    return array[at:][:length].astype(np.int32)


def _store(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> None:
    address = _as_shorts(context, builder, call, of, call.args[2].length)
    builder.store(builder.trunc(of[2], address.type.pointee), address, align=2)


@intrinsic(lambda array, at, lanes: types.void(types.int16[::1], types.intp, lanes), _store)
def write_lanes(array: IntLanes, at: int, lanes: IntLanes) -> None:
    array[at:][: len(lanes)] = lanes


def _interleave(builder: ir.IRBuilder, columns: Sequence[ir.Value]) -> ir.Value:
    """Of 1, 2, 4... columns, in rounds, as those are the shuffles that processors have."""
    if len(columns) == 1:
        return columns[0]
    half = len(columns) // 2
    a, b = _interleave(builder, columns[:half]), _interleave(builder, columns[half:])
    order = np.arange(2 * a.type.count).reshape(2, -1, half).swapaxes(0, 1)
    return shuffle(builder, a, b, order.ravel().tolist())


def _write(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> None:
    stride, columns = of[2], cgutils.unpack_tuple(builder, of[3])
    length, width, number = call.args[3][0].length, len(columns), cgutils.intp_t
    reach = builder.add(builder.mul(stride, number(length - 1)), number(width - 1))
    start = _address(context, builder, call, of, reach)
    padded = 1 << (width - 1).bit_length()
    together = _interleave(builder, (columns * 2)[:padded])
    for lane in range(length):
        items = shuffle(builder, together, together, range(lane * padded, lane * padded + width))
        address = builder.gep(start, [builder.mul(stride, number(lane))])
        builder.store(items, builder.bitcast(address, items.type.as_pointer()), align=4)


def _write_type(row: types.Type, at: object, stride: object, columns: types.UniTuple) -> object:
    floats = types.UniTuple(LanesType(types.float32, columns[0].length), len(columns))
    return types.void(types.float32[::1], types.intp, types.intp, floats)


@intrinsic(_write_type, _write)
def write_columns(row: Row, at: int, stride: int, columns: tuple[FloatLanes, ...]) -> None:
    """Lane `i` of the columns goes side by side into `row`, from `at + i * stride`."""
    for offset, column in enumerate(columns):
        row[at:][offset::stride][: len(column)] = column
