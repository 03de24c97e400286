"""Numba's lowering to LLVM, with short cuts for the array accesses that our code is made of.

Numba gives every access the machinery for slices and negative indices, and LLVM then spends as
long again on removing it. Here each is a few instructions. All else takes Numba's own way.

One thing differs from Python: only a constant index counts from the end. Any other negative
index is out of bounds, and `NUMBA_BOUNDSCHECK=1` reports it.
"""

import math
from collections.abc import Sequence

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, typed_passes
from numba.core import ir as numba_ir
from numba.core.base import BaseContext
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typing.templates import Signature


def array_at(
    context: BaseContext,
    builder: ir.IRBuilder,
    kind: types.Array,
    data: ir.Value,
    shape: Sequence[int],
) -> ir.Value:
    """A contiguous array of constant shape."""
    model = context.data_model_manager[kind]
    item = context.get_data_type(kind.dtype)
    itemsize = context.get_abi_sizeof(item)
    strides = [itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    known = {"nitems": math.prod(shape), "itemsize": itemsize, "shape": shape, "strides": strides}
    fields: list[object] = [None] * model.field_count
    for name, value in known.items():
        fields[model.get_field_position(name)] = value
    data = builder.bitcast(data, item.as_pointer())
    return builder.insert_value(
        model.get_value_type()(fields), data, model.get_field_position("data")
    )


def _is_contiguous(kind: types.Type) -> bool:
    return isinstance(kind, types.Array) and kind.layout == "C" and kind.aligned


class _Lower(Lower):
    def lower_inst(self, inst: numba_ir.Inst) -> None:
        if not isinstance(inst, numba_ir.Del):  # there are no references to count
            super().lower_inst(inst)

    def lower_assign(self, kind: types.Type, inst: numba_ir.Assign) -> ir.Value:
        is_constant = isinstance(inst.value, numba_ir.Global | numba_ir.FreeVar)
        if _is_contiguous(kind) and is_constant:
            return self._table(kind, inst.value.value)
        if isinstance(kind, types.NamedUniTuple) and kind.dtype == types.int64 and is_constant:
            return self.context.get_value_type(kind)(list(inst.value.value))
        return super().lower_assign(kind, inst)

    def _table(self, kind: types.Array, table: np.ndarray) -> ir.Value:
        name = f".table.{id(table)}"
        if name not in self.module.globals:
            content = cgutils.make_bytearray(table.tobytes())
            cgutils.global_constant(self.module, name, content).align = 64
        return array_at(self.context, self.builder, kind, self.module.globals[name], table.shape)

    def lower_expr(self, kind: types.Type, expr: numba_ir.Expr) -> ir.Value:
        if expr.op == "getattr" and isinstance(kind, types.NestedArray):
            record = self.typeof(expr.value.name)
            if isinstance(record, types.Record):
                at = [cgutils.int32_t(0), cgutils.int32_t(record.offset(expr.attr))]
                data = self.builder.gep(self.loadvar(expr.value.name), at, inbounds=True)
                return array_at(self.context, self.builder, kind, data, kind.shape)
        return super().lower_expr(kind, expr)

    def lower_getitem(
        self,
        kind: types.Type,
        expr: numba_ir.Expr,
        array: numba_ir.Var,
        index: numba_ir.Var,
        call: Signature,
    ) -> ir.Value:
        if not (indices := self._plain_indices(array, index)):
            return super().lower_getitem(kind, expr, array, index, call)
        address, found = self._address(array, indices), call.return_type
        if isinstance(found, types.Array):
            item = self._part(array, address, found)
        else:
            item = self.context.unpack_value(self.builder, found, address)
        return self.context.cast(self.builder, item, found, kind)

    def lower_setitem(
        self, array: numba_ir.Var, index: numba_ir.Var, value: numba_ir.Var, call: Signature
    ) -> None:
        kind, indices = self.typeof(array.name), self._plain_indices(array, index)
        if indices and len(indices) == kind.ndim:
            item = self._cast_var(value, call.args[2])
            item = self.context.cast(self.builder, item, call.args[2], kind.dtype)
            self.context.pack_value(self.builder, kind.dtype, item, self._address(array, indices))
        else:
            super().lower_setitem(array, index, value, call)

    def _plain_indices(self, array: numba_ir.Var, index: numba_ir.Var) -> list[ir.Value]:
        """None at all, unless they are whole numbers that count from a contiguous array's start."""
        kind = self.typeof(index.name)
        kinds = list(kind) if isinstance(kind, types.BaseTuple) else [kind]
        if not _is_contiguous(self.typeof(array.name)) or not all(
            isinstance(each, types.Integer) and getattr(each, "literal_value", 0) >= 0
            for each in kinds
        ):
            return []
        value = self.loadvar(index.name)
        is_tuple = isinstance(kind, types.BaseTuple)
        values = cgutils.unpack_tuple(self.builder, value) if is_tuple else [value]
        return [
            self.context.cast(self.builder, *each, types.intp)
            for each in zip(values, kinds, strict=True)
        ]

    def _field(self, array: numba_ir.Var, name: str, *axis: int) -> ir.Value:
        model = self.context.data_model_manager[self.typeof(array.name)]
        place = [model.get_field_position(name), *axis]
        return self.builder.extract_value(self.loadvar(array.name), place)

    def _address(self, array: numba_ir.Var, indices: Sequence[ir.Value]) -> ir.Value:
        builder, offset = self.builder, indices[0]
        if self.context.enable_boundscheck:
            for axis, index in enumerate(indices):
                cgutils.do_boundscheck(
                    self.context, builder, index, self._field(array, "shape", axis)
                )
        for axis in range(1, self.typeof(array.name).ndim):
            offset = builder.mul(offset, self._field(array, "shape", axis), flags=["nsw"])
            if axis < len(indices):
                offset = builder.add(offset, indices[axis], flags=["nsw"])
        return builder.gep(self._field(array, "data"), [offset], inbounds=True)

    def _part(self, array: numba_ir.Var, data: ir.Value, kind: types.Array) -> ir.Value:
        """What is left of an array when its first axes have been indexed."""
        builder, model = self.builder, self.context.data_model_manager[kind]
        part = array_at(self.context, builder, kind, data, [1] * kind.ndim)
        size, dropped = cgutils.intp_t(1), self.typeof(array.name).ndim - kind.ndim
        for axis in range(kind.ndim):
            size = builder.mul(size, self._field(array, "shape", dropped + axis))
            for name in ("shape", "strides"):
                value = self._field(array, name, dropped + axis)
                part = builder.insert_value(part, value, [model.get_field_position(name), axis])
        return builder.insert_value(part, size, model.get_field_position("nitems"))


@register_pass(mutates_CFG=True, analysis_only=False)
class Lowering(typed_passes.NativeLowering):
    _name = "kortspel_lowering"
    lowering_class = _Lower
