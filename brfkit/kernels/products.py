"""Multiplying and adding in one instruction, which is nearly all that a network does."""

from typing import Any, Literal

from llvmlite import ir
from numba import types

from brfkit.kernels.primitives import emit_address, primitive
from brfkit.kernels.processor import ARCHITECTURE, BYTE_LANES, FEATURES
from brfkit.kernels.vector import Vector, broadcast, call_llvm

WORD_LANES = BYTE_LANES // 4
"""int32 or float32 values in a vector register."""

OPERAND: Literal["float32", "bfloat16", "int16"] = (
    "bfloat16"
    if "avx512bf16" in FEATURES and BYTE_LANES == 64
    else "int16"
    if ARCHITECTURE == "x86_64"
    else "float32"
)
"""What this processor multiplies fastest in `multiply_add`. 16 bits are twice as fast as 32."""

TERMS_A_WORD = 1 if OPERAND == "float32" else 2
"""The numbers in each 32-bit lane of its operands."""

_BITS = 8 * BYTE_LANES
_I16, _I32 = ir.IntType(16), ir.IntType(32)
_PAIR_PRODUCTS = {
    512: ("avx512bw", "avx512.pmaddubs.w.512", "avx512.pmaddw.d.512"),
    256: ("avx2", "avx2.pmadd.ub.sw", "avx2.pmadd.wd"),
    128: ("ssse3", "ssse3.pmadd.ub.sw.128", "sse2.pmadd.wd"),
}
"""For each register width on x86: an extension, and its two steps from bytes to 32-bit sums."""
_HALF_PRODUCTS = {"x86_64": "llvm.x86.sse2.pmadd.wd", "wasm32": "llvm.wasm.dot"}
"""Instructions that multiply 16-bit lanes and add neighbouring products."""
_NEIGHBOUR_SUMS = {
    "aarch64": "llvm.aarch64.neon.saddlp.v4i32.v8i16",
    "arm": "llvm.arm.neon.vpaddls.v4i32.v8i16",
}


class _BFloat16(ir.Type):  # type: ignore[misc]
    """LLVM has this type, but llvmlite has no class for it."""

    def _to_string(self) -> str:
        return "bfloat"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _BFloat16)

    def __hash__(self) -> int:
        return hash(_BFloat16)


@primitive
def multiply_add(_: Any, sums: Any, vector: Any, factor: Any) -> Any:
    """sums + vector * factor, for 32-bit lanes and a scalar factor. It may round once or twice.

    If TERMS_A_WORD is 2, the operands' bits are pairs of OPERAND, and both products are added.
    The lanes are int32 if that is int16, and otherwise float32.
    """

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        factors = broadcast(context, builder, values[2], factor, sums)
        if OPERAND == "int16":
            pairs, name = ir.VectorType(_I16, 2 * sums.lanes), _PAIR_PRODUCTS[_BITS][2]
            operands = (builder.bitcast(own, pairs) for own in (values[1], factors))
            products = call_llvm(builder, f"llvm.x86.{name}", values[0].type, *operands)
            return builder.add(values[0], products)
        if OPERAND == "bfloat16":
            pairs = ir.VectorType(_BFloat16(), 2 * sums.lanes)
            operands = (builder.bitcast(own, pairs) for own in (values[1], factors))
            name = "llvm.x86.avx512bf16.dpbf16ps.512"
            return call_llvm(builder, name, values[0].type, values[0], *operands)
        name = f"llvm.fmuladd.v{sums.lanes}f{sums.dtype.bitwidth}"
        return call_llvm(builder, name, values[0].type, values[1], factors, values[0])

    return sums(sums, sums, factor), emit


@primitive
def dot_add(_: Any, sums: Any, weights: Any, array: Any, start: Any) -> Any:
    """int32 sums, with weights[4 * lane : 4 * lane + 4] @ array[start : start + 4] added to each.

    Weights are int8, and the array's bytes must be below 128. Then they can be read as signed or
    as unsigned, and two products fit 16 bits, so every processor's instruction gives the same.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        reading = types.none(array, types.intp)
        address = emit_address(context, builder, reading, values[2:], 4)
        word = builder.load(builder.bitcast(address, _I32.as_pointer()), align=1, typ=_I32)
        words = broadcast(context, builder, word, types.int32, sums)
        return _emit_dot(builder, values[0], builder.bitcast(words, values[1].type), values[1])

    return sums(sums, Vector(types.int8, BYTE_LANES), array, types.intp), emit


def _emit_dot(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    words, halves = sums.type, ir.VectorType(_I16, 2 * WORD_LANES)
    if FEATURES & {"avx512vnni", "avxvnni"}:
        operands = (builder.bitcast(vector, words) for vector in (inputs, weights))
        return call_llvm(builder, f"llvm.x86.avx512.vpdpbusd.{_BITS}", words, sums, *operands)
    if "dotprod" in FEATURES:
        name = "llvm.aarch64.neon.sdot.v4i32.v16i8"
        return call_llvm(builder, name, words, sums, inputs, weights)
    if _BITS < 128:
        wide = ir.VectorType(_I32, BYTE_LANES)
        products = builder.mul(builder.zext(inputs, wide), builder.sext(weights, wide))
        total = call_llvm(builder, "llvm.vector.reduce.add.v4i32", _I32, products)
        return builder.add(sums, builder.bitcast(total, words))
    extension, multiply_bytes, multiply_halves = _PAIR_PRODUCTS[_BITS]
    if extension in FEATURES:
        pairs = call_llvm(builder, f"llvm.x86.{multiply_bytes}", halves, inputs, weights)
        ones = halves([1] * halves.count)
        return builder.add(
            sums, call_llvm(builder, f"llvm.x86.{multiply_halves}", words, pairs, ones)
        )
    evens, odds = zip(
        _even_and_odd_inputs(builder, inputs), _even_and_odd(builder, weights), strict=True
    )
    if name := _HALF_PRODUCTS.get(ARCHITECTURE, ""):
        quads = builder.add(*(call_llvm(builder, name, words, *own) for own in (evens, odds)))
        return builder.add(sums, quads)
    pairs = builder.add(builder.mul(*evens), builder.mul(*odds))
    if name := _NEIGHBOUR_SUMS.get(ARCHITECTURE, ""):
        return builder.add(sums, call_llvm(builder, name, words, pairs))
    return builder.add(sums, builder.add(*_even_and_odd(builder, pairs)))


def _even_and_odd_inputs(builder: Any, inputs: Any) -> tuple[Any, Any]:
    """As `_even_and_odd`, in one instruction fewer, since no input is negative."""
    halves = ir.VectorType(_I16, 2 * WORD_LANES)
    pairs = builder.bitcast(inputs, halves)
    evens = builder.and_(pairs, halves([255] * halves.count))
    return evens, builder.lshr(pairs, halves([8] * halves.count))


def _even_and_odd(builder: Any, vector: Any) -> tuple[Any, Any]:
    """The signed lanes 0, 2, 4... and 1, 3, 5..., each twice as wide."""
    bits = vector.type.element.width
    wide = ir.VectorType(ir.IntType(2 * bits), vector.type.count // 2)
    pairs, shift = builder.bitcast(vector, wide), wide([bits] * wide.count)
    return builder.ashr(builder.shl(pairs, shift), shift), builder.ashr(pairs, shift)
