"""The C types of the library's functions, as LLVM spells them."""

from typing import Any

from llvmlite import ir

INT32 = ir.IntType(32)
POINTER = ir.IntType(8).as_pointer()


def function_types(pointer_bits: int) -> dict[str, Any]:
    size, image = ir.IntType(pointer_bits), [POINTER, INT32, INT32, INT32, INT32]
    return {
        "workspace": ir.FunctionType(size, [INT32, INT32]),
        "detect": ir.FunctionType(INT32, [*image, ir.FloatType(), POINTER, size, POINTER, INT32]),
    }
