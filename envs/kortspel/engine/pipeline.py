"""Numba's compiler, cut down to what our code needs, since a cold start is mostly its time."""

import gc
import operator
from collections.abc import Callable, Sequence
from functools import reduce

from llvmlite import binding, ir
from numba import types
from numba.core import ir as numba_ir
from numba.core import typed_passes, untyped_passes
from numba.core.base import BaseContext
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, CompileResult, StateDict
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, Signature, infer_global
from numba.extending import lower_builtin

from kortspel.engine.lowering import Lowering

Values = tuple[ir.Value, ...]
Typer = Callable[..., Signature | None]
Emitter = Callable[[BaseContext, ir.IRBuilder, Signature, Values], ir.Value]


def implement(
    function: Callable[..., object], typer: Typer, emitter: Emitter, literals: bool = False
) -> None:
    """Say what a call to `function` is in compiled code: its types, and its instructions."""
    _declare(function, typer, literals)
    lower_builtin(function, types.VarArg(types.Any))(emitter)
    vars(function)["implementation"] = typer, emitter  # for the fingerprint to follow


def extend(
    operation: Callable[..., object],
    operands: Sequence[tuple[type, type]],
    typer: Typer,
    emitter: Emitter,
) -> None:
    """Give one of Python's operators a meaning for more pairs of types."""

    def if_ours(*kinds: types.Type) -> Signature | None:
        ours = any(all(map(isinstance, kinds, pair)) for pair in operands)
        return typer(*kinds) if ours else None

    _declare(operation, if_ours, literals=False)
    for pair in operands:
        lower_builtin(operation, *pair)(emitter)


def _declare(function: Callable[..., object], typer: Typer, literals: bool) -> None:
    class Template(AbstractTemplate):
        key, prefer_literal = staticmethod(function), literals

        def generic(self, arguments: tuple[types.Type, ...], keywords: object) -> Signature | None:
            return None if keywords else typer(*arguments)

    infer_global(function, types.Function(Template))


def _stand_in(typer: Typer, emitter: Emitter) -> Callable[..., None]:
    def builtin(*numbers: object) -> None:
        """Only compiled code calls it."""

    implement(builtin, typer, emitter)
    return builtin


def _extreme(beats: Callable[[float, float], bool]) -> Callable[..., None]:
    def typer(*numbers: types.Type) -> Signature | None:
        kind = cpu_target.typing_context.unify_types(*map(types.unliteral, numbers))
        are_numbers = len(numbers) > 1 and isinstance(kind, types.Number | types.Boolean)
        return kind(*[kind] * len(numbers)) if are_numbers else None

    def emitter(
        context: BaseContext, builder: ir.IRBuilder, call: Signature, of: Values
    ) -> ir.Value:
        compare = context.get_function(beats, types.boolean(*call.args[:2]))
        return reduce(
            lambda best, new: builder.select(compare(builder, (new, best)), new, best), of
        )

    return _stand_in(typer, emitter)


def _whole_type(number: types.Type) -> Signature | None:
    if isinstance(number, types.Integer):
        return types.unliteral(number)(number)
    return types.int64(number) if isinstance(number, types.Float | types.Boolean) else None


def _cast(context: BaseContext, builder: ir.IRBuilder, call: Signature, of: Values) -> ir.Value:
    return context.cast(builder, of[0], call.args[0], call.return_type)


# Numba would compile each of these as a function of its own, for every mix of types.
_STAND_INS: dict[object, Callable[..., None]] = {
    min: _extreme(operator.lt),
    max: _extreme(operator.gt),
    int: _stand_in(_whole_type, _cast),
}


@register_pass(mutates_CFG=False, analysis_only=False)
class _UseStandIns(FunctionPass):
    _name = "kortspel_stand_ins"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: StateDict) -> bool:
        for block in state.func_ir.blocks.values():
            for assign in block.find_insts(numba_ir.Assign):
                named = assign.value
                if isinstance(named, numba_ir.Global) and callable(named.value):
                    named.value = _STAND_INS.get(named.value, named.value)
        return True


class Pipeline(CompilerBase):
    """Without the passes for `with`, inner functions, array expressions and dead branches."""

    def define_pipelines(self) -> list[PassManager]:
        passes = PassManager("kortspel")
        for each in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            _UseStandIns,
            untyped_passes.GenericRewrites,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            Lowering,
            typed_passes.NoPythonBackend,
        ):
            passes.add_pass(each, each.__name__)
        passes.finalize()
        return [passes]

    def compile_extra(self, function: Callable[..., object]) -> CompileResult:
        if self.state.library is None:
            self.state.library = _Whole(self.state.targetctx.codegen(), function.__qualname__)
            self.state.library.enable_object_caching()
        collecting = gc.isenabled()
        gc.disable()  # or a tenth of the time goes on looking through objects that are all in use
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


class _Whole(JITCodeLibrary):
    """A kernel, with private copies of all that it calls, which LLVM is then free to reshape."""

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = binding.Linkage.internal
        super()._optimize_final_module()


class LinkedOnly(JITCodeLibrary):
    """Code that runs only inside kernels, so it is optimised and assembled there, once."""

    def _optimize_functions(self, module: binding.ModuleRef) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
