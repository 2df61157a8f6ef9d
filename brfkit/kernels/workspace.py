"""Arrays laid over a block of bytes, so that kernels need not allocate.

These functions work in Python and in kernels alike.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

from brfkit.kernels.jit import bare_kernel
from brfkit.kernels.primitives import emit_address, primitive

ALIGNMENT = 64
"""Each array starts on a cache line. Allow this many bytes more than its size for that."""

_TOO_SMALL = "the workspace is too small"


def take(
    memory: NDArray[np.uint8], shape: Any, dtype: Any
) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """An uninitialised array at the start of `memory`, and the memory that is left."""
    start = -memory.ctypes.data % ALIGNMENT
    end = start + math.prod(np.atleast_1d(shape).tolist()) * np.dtype(dtype).itemsize
    if end > len(memory):
        raise MemoryError(_TOO_SMALL)
    return np.ndarray(shape, dtype, memory, start), memory[end:]


def aligned_copy(values: NDArray[Any]) -> NDArray[Any]:
    """For Python alone: a copy on a cache line, so that no register of it is split over two."""
    copy, _ = take(np.empty(values.nbytes + ALIGNMENT, np.uint8), values.shape, values.dtype)
    copy[...] = values
    return copy


def flat(array: NDArray[Any]) -> NDArray[Any]:
    """A contiguous array in one dimension. Unlike `reshape`, it needs no part of numba."""
    return array.reshape(-1)


@primitive
def onwards(_: Any, array: Any, start: Any) -> Any:
    """For kernels alone: array[start:] for a start within it, without a slice's branches."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = emit_address(context, builder, signature, values, 1)
        left = builder.sub(context.make_array(array)(context, builder, values[0]).nitems, values[1])
        return _emit_array(context, builder, array, data, [left])._getvalue()

    return array(array, types.intp), emit


@primitive
def _fetch_add(_: Any, array: Any, index: Any, amount: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = emit_address(context, builder, signature, values, 1)
        return builder.atomic_rmw("add", address, values[2], "monotonic")

    return array.dtype(array, types.intp, array.dtype), emit


@bare_kernel
def claim(counters: NDArray[np.int32], index: int, amount: int) -> int:
    """Add to a counter that threads share, and return what it held before."""
    return int(_fetch_add(counters, index, amount))


def _emit_array(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    """Emit a contiguous array that owns nothing."""
    element = context.get_data_type(kind.dtype)
    strides = [context.get_constant(types.intp, context.get_abi_sizeof(element))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    populate_array(array, builder.bitcast(data, array.data.type), shape, strides, strides[-1], None)
    return array


@type_callable(take)  # type: ignore[untyped-decorator]
def _type_take(_: Any) -> Any:
    def result_type(memory: Any, shape: Any, dtype: Any) -> Any:
        element = getattr(dtype, "instance_type", None) or dtype.dtype
        dimensions = len(shape) if isinstance(shape, types.BaseTuple) else 1
        return types.BaseTuple.from_types([types.Array(element, dimensions, "C"), memory])

    return result_type


@lower_builtin(take, types.Array, types.Any, types.Any)  # type: ignore[untyped-decorator]
def _emit_take(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    memory = context.make_array(signature.args[0])(context, builder, values[0])
    lengths = [(values[1], signature.args[1])]
    if isinstance(signature.args[1], types.BaseTuple):
        lengths = list(
            zip(cgutils.unpack_tuple(builder, values[1]), signature.args[1], strict=True)
        )
    shape = [context.cast(builder, value, kind, types.intp) for value, kind in lengths]
    integer = memory.nitems.type
    start = builder.and_(
        builder.neg(builder.ptrtoint(memory.data, integer)), integer(ALIGNMENT - 1)
    )
    taken_type, rest_type = signature.return_type
    taken = _emit_array(context, builder, taken_type, builder.gep(memory.data, [start]), shape)
    end = builder.add(start, builder.mul(taken.nitems, taken.itemsize))
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">", end, memory.nitems)):
        context.call_conv.return_user_exc(builder, MemoryError, (_TOO_SMALL,))
    left = [builder.sub(memory.nitems, end)]
    rest = _emit_array(context, builder, rest_type, builder.gep(memory.data, [end]), left)
    return context.make_tuple(builder, signature.return_type, [taken._getvalue(), rest._getvalue()])


@type_callable(flat)  # type: ignore[untyped-decorator]
def _type_flat(_: Any) -> Any:
    return lambda array: array.copy(ndim=1) if array.layout == "C" else None


@lower_builtin(flat, types.Array)  # type: ignore[untyped-decorator]
def _emit_flat(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return _emit_array(
        context, builder, signature.return_type, array.data, [array.nitems]
    )._getvalue()
