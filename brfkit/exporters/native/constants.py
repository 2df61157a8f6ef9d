"""A model inside a library: whole numbers are built into the code, and the rest is data beside it.

Models that differ only in that data can then share their code, which the check relies on.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.np.arrayobj import populate_array

from brfkit.plugin import ALIGNMENT, Array


def arrays_in(value: Any) -> Iterator[Array]:
    """The arrays and real numbers within nested tuples, in order."""
    if isinstance(value, tuple):
        for member in value:
            yield from arrays_in(member)
    elif isinstance(value, np.ndarray | float):
        yield np.asarray(value)


def data_of(value: Any) -> tuple[bytes, list[int]]:
    """Those arrays end to end, and where each starts."""
    data, starts = bytearray(), []
    for array in arrays_in(value):
        data += bytes(-len(data) % ALIGNMENT)
        starts.append(len(data))
        data += _without_gaps(array).tobytes("F" if np.isfortran(array) else "C")
    return bytes(data), starts


def _without_gaps(array: Array) -> Array:
    """Zeros between a record's fields, so that the same model gives the same file."""
    clean = np.zeros(array.shape, array.dtype)
    for name in array.dtype.names or [...]:
        clean[name] = array[name]
    return clean


def data_variable(module: Any, name: str, data: bytes | None = None) -> Any:
    """Define the data in this module or, with none given, declare that another does."""
    kind = ir.ArrayType(ir.IntType(8), len(data or b""))
    variable = ir.GlobalVariable(module, kind, f"{name}_model")
    variable.global_constant, variable.align = True, ALIGNMENT
    if data is not None:
        variable.initializer = kind(bytearray(data))
    return variable


def emit_constant(context: Any, builder: Any, kind: Any, value: Any, data: Any) -> Any:
    """Emit `value` as numba's type `kind`, with its arrays in the variable `data`."""
    starts = iter(data_of(value)[1])

    def address(element: Any) -> Any:
        first = builder.gep(data, [ir.IntType(32)(0), ir.IntType(32)(next(starts))])
        return builder.bitcast(first, context.get_data_type(element).as_pointer())

    def emit(kind: Any, value: Any) -> Any:
        if isinstance(value, tuple):
            members = [emit(*pair) for pair in zip(kind, value, strict=True)]
            return context.make_tuple(builder, kind, members)
        if isinstance(value, float):
            return builder.load(address(kind))
        if not isinstance(value, np.ndarray):
            return context.get_constant_generic(builder, kind, value)
        array = context.make_array(kind)(context, builder)
        shape, strides, (size,) = (
            [context.get_constant(types.intp, number) for number in numbers]
            for numbers in (value.shape, value.strides, [value.itemsize])
        )
        populate_array(array, address(kind.dtype), shape, strides, size, None)
        return array._getvalue()

    return emit(kind, value)
