"""Filling each lane of a vector from a place of its own in an array."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from brfkit.kernels.primitives import emit_address, emit_load, primitive
from brfkit.kernels.processor import ARCHITECTURE, BYTE_LANES, FEATURES
from brfkit.kernels.vector import Vector, call_llvm, shuffled

PERMUTE_SPAN = 64 if BYTE_LANES == 64 else 16
"""How many table entries one `permute` reaches."""

_SHUFFLES = {
    ("x86_64", 64): "llvm.x86.avx512.permvar.qi.512",
    ("x86_64", 32): "llvm.x86.avx2.pshuf.b",
    ("x86_64", 16): "llvm.x86.ssse3.pshuf.b.128" if "ssse3" in FEATURES else None,
    ("aarch64", 16): "llvm.aarch64.neon.tbl1.v16i8",
    ("arm", 16): "llvm.arm.neon.vtbl2",
    ("wasm32", 16): "llvm.wasm.swizzle",
}
_SHUFFLE = _SHUFFLES.get((ARCHITECTURE, BYTE_LANES))

HAS_SHUFFLE = _SHUFFLE is not None
"""Without one, `permute` is no quicker than `gather`."""

_I32 = ir.IntType(32)


def _by_lane(builder: Any, indices: Any, result_type: Any, fetch: Callable[[Any], Any]) -> Any:
    result = result_type(ir.Undefined)
    for lane in map(_I32, range(indices.type.count)):
        result = builder.insert_element(result, fetch(builder.extract_element(indices, lane)), lane)
    return result


def _gather(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    def fetch(index: Any) -> Any:
        place = builder.add(values[1], builder.zext(index, values[1].type))
        return builder.load(emit_address(context, builder, signature, (values[0], place), 1))

    return _by_lane(builder, values[2], context.get_value_type(signature.return_type), fetch)


@primitive
def gather(_: Any, array: Any, start: Any, indices: Any) -> Any:
    """array[start + indices] for unsigned indices, a lane at a time."""
    vector = Vector(array.dtype, indices.lanes)
    return vector(array, types.intp, indices), _gather


@primitive
def gather_words(_: Any, array: Any, places: Any) -> Any:
    """int32 lanes, each the four bytes from array[place] on, the first in the lowest bits."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def fetch(place: Any) -> Any:
            index = builder.zext(place, context.get_value_type(types.intp))
            address = emit_address(context, builder, signature, (values[0], index), 4)
            return builder.load(builder.bitcast(address, _I32.as_pointer()), align=1, typ=_I32)

        return _by_lane(builder, values[1], values[1].type, fetch)

    return places(array, places), emit


def _shuffle(builder: Any, table: Any, order: Any) -> Any:
    if ARCHITECTURE != "arm":
        return call_llvm(builder, str(_SHUFFLE), table.type, table, order)
    # 32-bit Arm's instruction works on halves of a register.
    halves = list(range(8)), list(range(8, 16))
    tables = [shuffled(builder, table, half) for half in halves]
    low, high = (
        call_llvm(builder, str(_SHUFFLE), tables[0].type, *tables, shuffled(builder, order, half))
        for half in halves
    )
    return builder.shuffle_vector(low, high, ir.VectorType(_I32, 16)(list(range(16))))


@primitive
def permute(_: Any, array: Any, start: Any, indices: Any) -> Any:
    """array[start + indices % PERMUTE_SPAN] for bytes, in one shuffle instruction.

    PERMUTE_SPAN entries must exist from `start` on.
    """
    lanes = indices.lanes

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        order = builder.and_(values[2], values[2].type([PERMUTE_SPAN - 1] * lanes))
        if not HAS_SHUFFLE:
            return _gather(context, builder, signature, (*values[:2], order))
        table_type = ir.VectorType(ir.IntType(8), PERMUTE_SPAN)
        table = emit_load(context, builder, signature, values, table_type)
        table = shuffled(builder, table, [lane % PERMUTE_SPAN for lane in range(BYTE_LANES)])
        order = shuffled(builder, order, [lane % lanes for lane in range(BYTE_LANES)])
        return shuffled(builder, _shuffle(builder, table, order), list(range(lanes)))

    return Vector(array.dtype, lanes)(array, types.intp, indices), emit
