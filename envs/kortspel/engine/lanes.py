"""Short arrays that compiled code keeps in vector registers, with their loads and stores.

To Python they are NumPy arrays, and they mean the same in both. They hold 32-bit whole numbers,
32-bit floats or truth values, and compiled code may use:

- `+ - * & | ^ << >> == < > >=` between lanes of one length, or lanes and a number;
- `TABLE[lanes]`, to look each one up in a flat array;
- `lanes[PLACES]`, to pick some by constant `places`, or a tuple of lanes for each row of them;
- the functions below.

Whole numbers and floats do not mix, since NumPy would then compute with 64 bits.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable, typeof_impl
from numpy.typing import ArrayLike, NDArray

from kortspel.engine.compiling import Call, Context, Emitter, Typer, Values, depends_on, intrinsic
from kortspel.engine.intrinsics import array_in
from kortspel.engine.layout import Row

IntLanes: TypeAlias = NDArray[np.integer]
FloatLanes: TypeAlias = NDArray[np.floating]
BoolLanes: TypeAlias = NDArray[np.bool_]
AnyLanes = TypeVar("AnyLanes", IntLanes, FloatLanes)

_ITEMS = {types.boolean: ir.IntType(1), types.int32: ir.IntType(32), types.float32: ir.FloatType()}


class LanesType(types.Type):
    def __init__(self, item: types.Type, length: int) -> None:
        self.item, self.length = item, length
        self.vector = ir.VectorType(_ITEMS[item], length)
        super().__init__(f"lanes({item} x {length})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: object, kind: LanesType) -> None:
        super().__init__(manager, kind, kind.vector)


class _PlacesArray(np.ndarray):
    """Marks an array whose contents are to be part of its type."""


class _Places(types.Dummy):
    def __init__(self, array: _PlacesArray) -> None:
        self.rows, self.is_flat = np.atleast_2d(array).tolist(), array.ndim == 1
        super().__init__(f"places({array.tolist()})")


typeof_impl.register(_PlacesArray)(lambda array, _: _Places(array))
register_model(_Places)(models.OpaqueModel)


def places(indices: ArrayLike) -> IntLanes:
    """A constant of one or two axes, for compiled code to index lanes by."""
    return np.array(indices, np.intp).view(_PlacesArray)


def _item_for(kind: types.Type) -> types.Type:
    if isinstance(kind, LanesType):
        return kind.item
    if isinstance(kind, types.Boolean):
        return types.boolean
    return types.float32 if isinstance(kind, types.Float) else types.int32


def shuffle(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, picks: Sequence[int]) -> ir.Value:
    return builder.shuffle_vector(a, b, ir.VectorType(cgutils.int32_t, len(picks))(list(picks)))


def _as(
    context: Context,
    builder: ir.IRBuilder,
    value: ir.Value,
    kind: types.Type,
    wanted: LanesType,
) -> ir.Value:
    """A number in every lane, or lanes of a wider kind."""
    if not isinstance(kind, LanesType):
        item = context.cast(builder, value, kind, wanted.item)
        first = builder.insert_element(wanted.vector(None), item, cgutils.int32_t(0))
        return shuffle(builder, first, first, [0] * wanted.length)
    if kind == wanted:
        return value
    if wanted.item == types.int32:
        return builder.zext(value, wanted.vector)
    return (builder.uitofp if kind.item == types.boolean else builder.sitofp)(value, wanted.vector)


def _common(*kinds: types.Type) -> LanesType | None:
    lengths = {kind.length for kind in kinds if isinstance(kind, LanesType)}
    if len(lengths) != 1:
        return None
    items = set(map(_item_for, kinds)) - {types.boolean} or {types.boolean}
    return LanesType(*items, *lengths) if len(items) == 1 else None


def _lane_by_lane(
    emit: Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value], compares: bool = False
) -> tuple[Typer, Emitter]:
    def typer(a: types.Type, b: types.Type) -> LanesType | None:
        common = _common(a, b)
        return LanesType(types.boolean, common.length) if common and compares else common

    def emitter(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> ir.Value:
        common = _common(*call.args)
        assert common
        a, b = (_as(context, builder, of[i], call.args[i], common) for i in range(2))
        return emit(builder, a, b)

    return typer, emitter


def _are_floats(lanes: ir.Value) -> bool:
    return isinstance(lanes.type.element, ir.FloatType)


def _compute(name: str, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return getattr(builder, f"f{name}" if _are_floats(a) else name)(a, b)


def _compare(sign: str, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return (builder.fcmp_ordered if _are_floats(a) else builder.icmp_signed)(sign, a, b)


def _choose(sign: str, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(_compare(sign, builder, a, b), a, b)


def _extend(
    operation: object, operands: Sequence[tuple[type, type]], typer: Typer, emitter: Emitter
) -> None:
    """Give one of Python's operators a meaning for more pairs of types."""

    def if_ours(a: types.Type, b: types.Type) -> object:
        ours = any(isinstance(a, first) and isinstance(b, second) for first, second in operands)
        return typer(a, b) if ours else None

    type_callable(operation)(lambda context: if_ours)
    for pair in operands:
        lower_builtin(operation, *pair)(emitter)


def _extend_operators() -> None:
    operands = [(LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)]
    instructions = {name: name for name in ("add", "sub", "mul", "and_", "or_", "xor")}
    for name, instruction in (instructions | {"lshift": "shl", "rshift": "ashr"}).items():
        _extend(getattr(operator, name), operands, *_lane_by_lane(partial(_compute, instruction)))
    for name, sign in {"eq": "==", "lt": "<", "gt": ">", "ge": ">="}.items():
        _extend(getattr(operator, name), operands, *_lane_by_lane(partial(_compare, sign), True))
    _extend(operator.getitem, [(LanesType, _Places)], _picked_type, _pick)
    _extend(operator.getitem, [(types.Array, LanesType)], _looked_up_type, _look_up)


def _picked_type(lanes: LanesType, picks: _Places) -> object:
    if not all(0 <= place < lanes.length for row in picks.rows for place in row):
        return None
    row = LanesType(lanes.item, len(picks.rows[0]))
    return row if picks.is_flat else types.UniTuple(row, len(picks.rows))


def _pick(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> ir.Value:
    rows = [shuffle(builder, of[0], of[0], row) for row in call.args[1].rows]
    return rows[0] if call.args[1].is_flat else context.make_tuple(builder, call.return_type, rows)


def _looked_up_type(table: types.Array, indices: LanesType) -> object:
    if (table.ndim, table.layout, indices.item) != (1, "C", types.int32):
        return None
    return LanesType(_item_for(table.dtype), indices.length)


def item_at(
    context: Context, builder: ir.IRBuilder, kind: types.Array, array: ir.Value, index: ir.Value
) -> ir.Value:
    """Numba's own `array[index]`, so with its negative indices and its bounds checks."""
    getitem = context.get_function(operator.getitem, kind.dtype(kind, types.intp))
    return getitem(builder, (array, index))


def _look_up(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> ir.Value:
    table, lanes, found = call.args[0], call.return_type, call.return_type.vector(None)
    # One at a time: no slower than a gather instruction, and tables can hold smaller numbers.
    for lane in map(cgutils.int32_t, range(lanes.length)):
        index = builder.sext(builder.extract_element(of[1], lane), cgutils.intp_t)
        item = item_at(context, builder, table, of[0], index)
        item = context.cast(builder, item, table.dtype, lanes.item)
        found = builder.insert_element(found, item, lane)
    return found


_extend_operators()
depends_on(LanesType, LanesType.__init__, _extend_operators)


@intrinsic(*_lane_by_lane(partial(_choose, ">")))
def larger(a: AnyLanes, b: AnyLanes) -> AnyLanes:
    return np.maximum(a, b)


@intrinsic(*_lane_by_lane(partial(_choose, "<")))
def smaller(a: AnyLanes, b: AnyLanes) -> AnyLanes:
    return np.minimum(a, b)


def _assemble(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> ir.Value:
    lanes = call.return_type.vector(None)
    for lane, kind in enumerate(call.args[0]):
        number = context.cast(builder, builder.extract_value(of[0], lane), kind, types.int32)
        lanes = builder.insert_element(lanes, number, cgutils.int32_t(lane))
    return lanes


@intrinsic(lambda numbers: LanesType(types.int32, len(numbers)), _assemble)
def lanes_of(numbers: tuple[int, ...]) -> IntLanes:
    return np.array(numbers, np.int32)


@intrinsic(
    lambda lanes: LanesType(types.float32, lanes.length),
    lambda context, builder, call, of: _as(context, builder, of[0], call.args[0], call.return_type),
)
def as_floats(lanes: IntLanes | BoolLanes) -> FloatLanes:
    return lanes.astype(np.float32)


def _count(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> ir.Value:
    bits = builder.bitcast(of[0], ir.IntType(call.args[0].length))
    return builder.ctpop(builder.zext(bits, ir.IntType(64)))


@intrinsic(lambda lanes: types.int64, _count)
def how_many(lanes: BoolLanes) -> int:
    return int(lanes.sum())


def _reduce(how: str, context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> ir.Value:
    kind = ir.FunctionType(cgutils.int32_t, [of[0].type])
    name = f"llvm.vector.reduce.{how}.v{call.args[0].length}i32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), of)


@intrinsic(lambda lanes: types.int32, partial(_reduce, "smax"))
def greatest(lanes: IntLanes) -> int:
    return int(lanes.max())


@intrinsic(lambda lanes: types.int32, partial(_reduce, "add"))
def total(lanes: IntLanes) -> int:
    return int(lanes.sum())


def _select(context: Context, builder: ir.IRBuilder, call: Call, of: Values) -> ir.Value:
    a, b = (_as(context, builder, of[i], call.args[i], call.return_type) for i in (1, 2))
    return builder.select(of[0], a, b)


@intrinsic(lambda truths, a, b: LanesType(types.int32, truths.length), _select)
def where(truths: BoolLanes, a: IntLanes | int, b: IntLanes | int) -> IntLanes:
    return np.where(truths, a, b).astype(np.int32)


def _address(
    context: Context, builder: ir.IRBuilder, call: Call, of: Values, reach: ir.Value
) -> ir.Value:
    """The address of `array[at]`, from a call's first two arguments, and `reach` more items."""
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
    """Interleaves 1, 2, 4... columns in rounds, as those are the shuffles that processors have."""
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
