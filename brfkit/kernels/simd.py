"""What kernels do with vectors besides arithmetic: load, store, convert, select and look up.

Arrays are one-dimensional and contiguous, and `lanes` is a compile-time constant. Loads and
stores obey NUMBA_BOUNDSCHECK. Only `permute` names a processor's own instructions.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from brfkit.kernels.processor import ARCHITECTURE, BYTE_LANES, FEATURES
from brfkit.kernels.vector import Vector, broadcast, call_llvm, excess, maximum, minimum, shuffled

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


def _load(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    address = emit_address(context, builder, signature, values, vector.count)
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1, typ=vector)


def _copy_lanes(builder: Any, target: Any, source: Any, count: Any) -> None:
    with builder.if_then(builder.icmp_signed(">", count, count.type(0))):
        cgutils.memcpy(builder, target, source, count)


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
        return _load(context, builder, signature, values, context.get_value_type(vector))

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
                loaded = _load(context, builder, signature, values, llvm_vector)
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


@primitive
def lane_numbers(_: Any, lanes: Any) -> Any:
    """int32 0, 1, 2..."""
    vector = Vector(types.int32, lanes.literal_value)
    return vector(lanes), lambda context, *_: context.get_value_type(vector)(
        list(range(vector.lanes))
    )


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
        table = _load(context, builder, signature, values, table_type)
        table = shuffled(builder, table, [lane % PERMUTE_SPAN for lane in range(BYTE_LANES)])
        order = shuffled(builder, order, [lane % lanes for lane in range(BYTE_LANES)])
        return shuffled(builder, _shuffle(builder, table, order), list(range(lanes)))

    return Vector(array.dtype, lanes)(array, types.intp, indices), emit
