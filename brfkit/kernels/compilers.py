"""Two changes to numba's compiler, without which the pipeline takes twice as long to compile."""

from typing import Any

from llvmlite.binding import Linkage, parse_assembly
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _OutOfLineLibrary(JITCodeLibrary):  # type: ignore[misc]
    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if function.name.startswith("_ZN") and not function.is_declaration:
                function.attributes.add("noinline")
        super().add_ir_module(module)


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    _final_module: Any

    def _optimize_final_module(self) -> None:
        module = self._final_module
        self._shared_module = module.clone()
        for function in self._shared_module.functions:
            if not function.is_declaration and function.linkage == Linkage.external:
                function.linkage = Linkage.linkonce_odr
        # numba looks for the function's environment in the engine, which needs nothing else.
        variables = [
            f'@"{v.name}" = common global i8* null'
            for v in module.global_variables
            if "NumbaEnv" in v.name
        ]
        self._final_module = parse_assembly("\n".join(variables))


class OutOfLineCompiler(Compiler):  # type: ignore[misc]
    """Keeps a kernel a function of its own in its callers.

    Inlined into one another, the pipeline's loops nest so deeply that LLVM spends seconds on them.
    """

    library_class: Any = _OutOfLineLibrary

    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = self.library_class(codegen, function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class LinkOnlyCompiler(OutOfLineCompiler):
    """Makes no machine code for a piece of a kernel, since each caller makes its own."""

    library_class = _LinkOnlyLibrary
