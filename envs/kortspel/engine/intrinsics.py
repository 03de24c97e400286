"""Machine operations that Numba has no words for. Only compiled code can call them."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


def _count(_: Any, members: Any) -> Any:
    """The size of a bit set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit


def _lowest(_: Any, members: Any) -> Any:
    """The lowest member of a bit set, or 64 if it is empty."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), emit


def _highest(_: Any, members: Any) -> Any:
    """The highest member of a bit set, or -1 if it is empty."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(arguments[0].type(63), builder.ctlz(arguments[0], cgutils.false_bit))

    return types.int64(types.int64), emit


def _copy_record(_: Any, target: Any, source: Any) -> Any:
    """Copy a record as one block; assigning it would copy byte by byte."""
    if target != source:
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        size = context.get_constant(types.intp, source.size)
        cgutils.raw_memcpy(builder, arguments[0], arguments[1], size, 1)
        return context.get_dummy_value()

    return types.void(target, source), emit


def _copy_array(_: Any, target: Any, source: Any) -> Any:
    """Copy an array field of a record, as one block, to the front of another array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        to, of = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args, arguments, strict=True)
        )
        items = context.get_constant(types.intp, source.nitems)
        cgutils.raw_memcpy(builder, to, of, items, source.size)
        return context.get_dummy_value()

    return types.void(target, source), emit


def _prefetch(_: Any, record: Any) -> Any:
    """Start bringing a state into the cache, as far as its first events."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(arguments[0], cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (1, 3, 1)]  # to write, to keep near, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, record.offset("events") + 128, 64):
            builder.call(prefetch, [builder.gep(address, [cgutils.int32_t(offset)]), *flags])
        return context.get_dummy_value()

    return types.void(record), emit


def _fetch_and_add(_: Any, counter: Any, amount: Any) -> Any:
    """Add to `counter[0]` in one step that no other thread can split, and return what it was."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", address, arguments[1], "seq_cst")

    return types.int64(counter, types.int64), emit


def _scratch(_: Any, length: Any, kind: Any) -> Any:
    """An uninitialised array of constant length on the stack. It must not be returned."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    array_type = types.Array(kind.instance_type, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = context.get_data_type(kind.instance_type)
        item_size = context.get_constant(types.intp, context.get_abi_sizeof(item))
        array = context.make_array(array_type)(context, builder)
        populate_array(
            array,
            data=cgutils.alloca_once(builder, item, size=length.literal_value),
            shape=[context.get_constant(types.intp, length.literal_value)],
            strides=[item_size],
            itemsize=item_size,
            meminfo=None,
        )
        return array._getvalue()

    return array_type(length, kind), emit


int64: Any = np.int64  # untyped, so that a widened field still counts as an int
count: Any = intrinsic(_count)
lowest: Any = intrinsic(_lowest)
highest: Any = intrinsic(_highest)
copy_record: Any = intrinsic(_copy_record)
copy_array: Any = intrinsic(_copy_array)
fetch_and_add: Any = intrinsic(_fetch_and_add)
prefetch: Any = intrinsic(_prefetch)
scratch: Any = intrinsic(prefer_literal=True)(_scratch)
