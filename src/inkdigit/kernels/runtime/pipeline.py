"""Numba's compiler, less the work that kernels do not need.

Numba optimises each function three times and makes machine code for it, and then does so again in
each caller. Here a helper stays as it was lowered, and is optimised once, inside its kernel.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import PassManager

# Kernels have no closures, arrays, `with` or `raise`, so the passes for those are left out.
PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class Pipeline(CompilerBase):
    def define_pipelines(self) -> list[PassManager]:
        state, manager = self.state, PassManager("kernel")
        state.library = KernelLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        for each in PASSES:
            manager.add_pass(each)
        manager.finalize()
        return [manager]


class KernelLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        functions = [each for each in self._final_module.functions if not each.is_declaration]
        inner = [each for each in functions if not each.name.startswith("cfunc.")]
        is_kernel = len(inner) < len(functions)
        for function in inner:  # LLVM makes no code for what is available externally
            function.linkage = "internal" if is_kernel else "available_externally"
        if is_kernel:
            passes, builder = self._codegen._module_pass_manager()
            passes.run(self._final_module, builder)


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Compiling makes so many objects that searching them takes a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
