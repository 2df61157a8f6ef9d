"""The decorators that compile every kernel."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from brfkit.kernels.cache import KernelCache
from brfkit.kernels.compilers import LinkOnlyCompiler, OutOfLineCompiler
from brfkit.kernels.interrupts import InterruptibleKernel

PIECE_OPTIONS = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": LinkOnlyCompiler,
}
"""For numba, of a function that only kernels call."""


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk if possible."""
    settings = {"nogil": True, "no_cfunc_wrapper": True, "error_model": "numpy"} | options
    compiled = numba.njit(**settings)(function)
    # With no writable folder, each process compiles. A shared folder will not do instead:
    # numba's cache files are pickles.
    with suppress(RuntimeError):
        compiled._cache = KernelCache(function)
    if isinstance(compiled, numba.core.dispatcher.Dispatcher):
        compiled.__class__ = InterruptibleKernel
    return cast(Function, compiled)


def bare_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that cannot allocate or return an array, and so can run outside Python."""
    return kernel(function, _nrt=False, pipeline_class=OutOfLineCompiler)


def jitable[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that is plain Python when Python calls it, and part of any kernel that does."""
    return cast(Function, register_jitable(_nrt=False, **PIECE_OPTIONS)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A piece of a kernel, callable from kernels alone, that leaves no call behind."""
    return cast(Function, numba.njit(forceinline=True, **PIECE_OPTIONS)(function))


@contextmanager
def on_first_compilation(callback: Callable[[], None]) -> Iterator[None]:
    """Within this block, call back once if a kernel is not in the cache and must be compiled."""
    waiting = [callback]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            while waiting:
                waiting.pop()()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
