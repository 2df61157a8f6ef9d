"""Taking kernels from numba as LLVM code that suits any target, instead of running them."""

from typing import Any

from numba.core import caching, callconv, codegen
from numba.core.registry import cpu_target

from brfkit.kernels.cache import KernelCache

_NO_ADDRESS = 1
"""Stands for the address of machine code that was never made. numba refuses 0."""


def capture_modules() -> list[Any]:
    """From now on, each llvmlite module that numba makes is only added to the returned list.

    numba would optimise it for this machine, which builds in the size of a pointer, and would fail
    on another processor's instructions. This process can never run a kernel afterwards.
    """
    cpu_target.target_context.refresh()
    modules: list[Any] = []

    def nothing(*_: Any, **__: Any) -> None:
        pass

    library = codegen.JITCodeLibrary
    library.add_ir_module = lambda _, module: modules.append(module)
    library.finalize = lambda self: setattr(self, "_finalized", True)
    library.get_pointer_to_function = lambda *_: _NO_ADDRESS
    codegen.JITCPUCodegen.set_env = nothing
    # With no Python to raise it in, an exception needs only its status, and not its pickle.
    callconv.CPUCallConv.set_static_user_exc = nothing
    caches: list[Any] = [caching.Cache, KernelCache]
    for cache in caches:
        cache.load_overload = cache.save_overload = nothing
    return modules
