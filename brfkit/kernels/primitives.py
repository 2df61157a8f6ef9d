"""Defining the operations of kernels that emit their own LLVM code."""

from collections.abc import Callable
from typing import Any

from numba.core import cgutils
from numba.extending import intrinsic


def primitive(definition: Callable[..., Any]) -> Callable[..., Any]:
    """`definition` takes argument types, and returns a signature and an emitter of LLVM code."""
    return intrinsic(prefer_literal=True)(definition)  # type: ignore[no-any-return]


def emit_address(context: Any, builder: Any, signature: Any, values: Any, reach: int) -> Any:
    """Emit the address of values[0][values[1]], from where `reach` elements must be inside."""
    if signature.args[0].ndim != 1 or signature.args[0].layout != "C":
        raise TypeError(f"vectors need a flat contiguous array, not {signature.args[0]}")
    array = context.make_array(signature.args[0])(context, builder, values[0])
    if context.enable_boundscheck and reach:
        for index in (values[1], builder.add(values[1], values[1].type(reach - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.gep(array.data, [values[1]])


def emit_load(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    """Emit a load of LLVM's type `vector` from values[0][values[1]] on."""
    address = emit_address(context, builder, signature, values, vector.count)
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1, typ=vector)
