"""The decorators that compile every kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk if possible."""
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        # No cache folder is writable. A shared one will not do: numba's cache files are pickles.
        return cast(Function, numba.njit(**options)(function))


def inlined(function: Function) -> Function:
    """A piece of a kernel, callable from kernels alone, that leaves no call behind."""
    return cast(
        Function,
        numba.njit(
            forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True
        )(function),
    )
