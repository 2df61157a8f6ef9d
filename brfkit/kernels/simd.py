"""What kernels do with vectors besides arithmetic: load, store, convert, select and look up.

Arrays are one-dimensional and contiguous, and `lanes` is a compile-time constant. Loads and
stores obey NUMBA_BOUNDSCHECK.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from brfkit.kernels.lookups import HAS_SHUFFLE, PERMUTE_SPAN, gather, gather_words, permute
from brfkit.kernels.primitives import emit_address, emit_load, primitive
from brfkit.kernels.processor import ARCHITECTURE, BYTE_LANES, FEATURES
from brfkit.kernels.vector import Vector, broadcast, call_llvm, excess, maximum, minimum

__all__ = [
    "BYTE_LANES",
    "HAS_SHUFFLE",
    "MOST_LANES",
    "PERMUTE_SPAN",
    "bitmask",
    "convert",
    "count_bits",
    "excess",
    "gather",
    "gather_words",
    "lane_numbers",
    "lanes_for",
    "load",
    "load_clipped",
    "maximum",
    "minimum",
    "pair_sums",
    "permute",
    "splat",
    "store",
    "store_clipped",
    "where",
]

MOST_LANES = 64
"""No processor has more BYTE_LANES, or a longer PERMUTE_SPAN."""

_PAIR_SUM = {
    ("x86_64", 64): "llvm.x86.avx512.pmaddubs.w.512",
    ("x86_64", 32): "llvm.x86.avx2.pmadd.ub.sw",
    ("x86_64", 16): "llvm.x86.ssse3.pmadd.ub.sw.128" if "ssse3" in FEATURES else None,
    ("aarch64", 16): "llvm.aarch64.neon.uaddlp.v8i16.v16i8",
    ("wasm32", 16): "llvm.wasm.extadd.pairwise.unsigned.v8i16",
}.get((ARCHITECTURE, BYTE_LANES))
"""An instruction that adds neighbouring bytes, which LLVM would do in three."""


def _copy_lanes(builder: Any, target: Any, source: Any, count: Any) -> None:
    """This is seldom run, so LLVM is told not to make its loop long and quick."""
    with cgutils.for_range(builder, count) as loop:
        value = builder.load(builder.gep(source, [loop.index]))
        builder.store(value, builder.gep(target, [loop.index]))
        body = builder.block
    module = builder.module
    setting = module.add_metadata(["llvm.loop.vectorize.enable", ir.IntType(1)(0)])
    # A loop's settings must start with a reference to themselves.
    settings = module.add_metadata([f"{builder.function.name}.{body.name}"])
    settings.operands = settings, setting
    body.terminator.set_metadata("llvm.loop", settings)


@primitive
def lanes_for(_: Any, values: Any) -> Any:
    """A vector's lanes; or for an array, those of its dtype that fill a register.

    Wide values take several registers, so that there are 16 lanes if bytes have that many.
    """
    filling = max(min(16, BYTE_LANES), BYTE_LANES * 8 // values.dtype.bitwidth)
    lanes = getattr(values, "lanes", filling)
    return types.literal(lanes)(values), lambda context, *_: context.get_constant(types.intp, lanes)


@primitive
def splat(_: Any, value: Any, lanes: Any) -> Any:
    """A vector with `value` in every lane."""
    vector = Vector(value, lanes.literal_value)
    return vector(value, lanes), lambda context, builder, _, values: broadcast(
        context, builder, values[0], value, vector
    )


@primitive
def load(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """array[start : start + lanes], all of which must exist."""
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit_load(context, builder, signature, values, context.get_value_type(vector))

    return vector(array, types.intp, lanes), emit


@primitive
def load_clipped(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """As `load`, with zeros in the lanes past the array's end."""
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        llvm_vector = context.get_value_type(vector)
        size = context.make_array(array)(context, builder, values[0]).nitems
        room = builder.sub(size, values[1])
        fits = builder.icmp_signed(">=", room, room.type(vector.lanes))
        spare = cgutils.alloca_once(builder, llvm_vector)
        with builder.if_else(fits, likely=True) as (whole, partial):
            with whole:
                loaded = emit_load(context, builder, signature, values, llvm_vector)
                whole_end = builder.block
            with partial:
                builder.store(llvm_vector(None), spare)
                source = emit_address(context, builder, signature, values, 0)
                _copy_lanes(builder, builder.bitcast(spare, source.type), source, room)
                copied, partial_end = builder.load(spare), builder.block
        result = builder.phi(llvm_vector)
        result.add_incoming(loaded, whole_end)
        result.add_incoming(copied, partial_end)
        return result

    return vector(array, types.intp, lanes), emit


def _store(context: Any, builder: Any, signature: Any, values: Any) -> None:
    address = emit_address(context, builder, signature, values, values[2].type.count)
    builder.store(values[2], builder.bitcast(address, values[2].type.as_pointer()), align=1)


@primitive
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write array[start : start + lanes], all of which must exist."""
    return types.none(array, types.intp, Vector(array.dtype, vector.lanes)), _store


@primitive
def store_clipped(_: Any, array: Any, start: Any, vector: Any, end: Any) -> Any:
    """As `store`, leaving array[end:] alone."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        room = builder.sub(values[3], values[1])
        fits = builder.icmp_signed(">=", room, room.type(vector.lanes))
        with builder.if_else(fits, likely=True) as (whole, partial):
            with whole:
                _store(context, builder, signature, values)
            with partial:
                target = emit_address(context, builder, signature, values, 0)
                spare = cgutils.alloca_once_value(builder, values[2])
                _copy_lanes(builder, target, builder.bitcast(spare, target.type), room)

    return types.none(array, types.intp, Vector(array.dtype, vector.lanes), types.intp), emit


@primitive
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """The lanes as another dtype, as in a C cast. `dtype` is np.int16, say, or array.dtype."""
    target = Vector(getattr(dtype, "instance_type", None) or dtype.dtype, vector.lanes)
    old_bits, new_bits = vector.dtype.bitwidth, target.dtype.bitwidth
    if vector.kind == target.kind == "f":
        name = "fpext" if new_bits > old_bits else "fptrunc"
    elif target.kind == "f":
        name = f"{vector.kind}itofp"
    elif vector.kind == "f":
        name = f"fpto{target.kind}i"
    else:
        name = "trunc" if new_bits <= old_bits else "sext" if vector.kind == "s" else "zext"
    return target(vector, dtype), lambda context, builder, _, values: getattr(builder, name)(
        values[0], context.get_value_type(target)
    )


@primitive
def pair_sums(_: Any, vector: Any) -> Any:
    """Half as many lanes, twice as wide: the sums of unsigned lanes 0 and 1, 2 and 3, ..."""
    bits = vector.dtype.bitwidth
    target = Vector(types.Integer.from_bitwidth(2 * bits, signed=False), vector.lanes // 2)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        wide = context.get_value_type(target)
        if (bits, vector.lanes) == (8, BYTE_LANES) and _PAIR_SUM:
            # x86 has no such sum, but multiplies by ones and adds in one instruction.
            ones = [values[0].type([1] * BYTE_LANES)] * (ARCHITECTURE == "x86_64")
            return call_llvm(builder, _PAIR_SUM, wide, values[0], *ones)
        pairs = builder.bitcast(values[0], wide)
        low = builder.and_(pairs, wide([2**bits - 1] * target.lanes))
        return builder.add(low, builder.lshr(pairs, wide([bits] * target.lanes)))

    return target(vector), emit


@primitive
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """As np.where, for three vectors."""
    return chosen(condition, chosen, chosen), lambda _, builder, __, values: builder.select(*values)


@primitive
def bitmask(_: Any, condition: Any) -> Any:
    """A comparison's result as a uint64, lane 0 in the lowest bit."""
    return types.uint64(condition), lambda _, builder, __, values: builder.zext(
        builder.bitcast(values[0], ir.IntType(condition.lanes)), ir.IntType(64)
    )


@primitive
def count_bits(_: Any, mask: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


@primitive
def lane_numbers(_: Any, lanes: Any) -> Any:
    """int32 0, 1, 2..."""
    vector = Vector(types.int32, lanes.literal_value)
    return vector(lanes), lambda context, *_: context.get_value_type(vector)(
        list(range(vector.lanes))
    )
