"""From the pipeline's Python to optimised LLVM code, for one instruction set.

Kernels fix their vector width when they are imported, so each translation is a process of its own.
"""

import gc
import pickle
import sys
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core.registry import cpu_target

from brfkit.exporters.native import entry, freestanding
from brfkit.exporters.native.constants import data_variable, emit_constant
from brfkit.exporters.native.exportable import Exportable
from brfkit.exporters.native.interface import BOX, SHORT_WORKSPACE, function_names
from brfkit.exporters.native.machine_code import optimised
from brfkit.exporters.native.signatures import POINTER, function_types
from brfkit.exporters.native.targets import Level, Target
from brfkit.plugin import capture_modules

_BYTES = types.CPointer(types.uint8)
_OPTIONS = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_SMALLER_CODE = "-unroll-runtime=0", "-unroll-allow-partial=0", "-enable-epilogue-vectorization=0"
"""Options of LLVM. Only a loop of a few known turns, such as a fern's tests, repays unrolling."""


def translate(own: Exportable, prefix: str, name: str, target: Target, level: Level) -> str:
    """Code that defines `name`_workspace and `name`_detect, and reads `prefix`_model."""
    modules, module = capture_modules(), ir.Module("library")
    data, kind = data_variable(module, prefix), numba.typeof(own)
    size, int32 = types.Integer.from_bitwidth(target.pointer_bits, signed=False), types.int32
    image = _BYTES, int32, int32, int32, int32
    results = types.CPointer(numba.from_dtype(BOX)), int32
    signatures = {
        "workspace": (size(int32, int32), 0),
        "detect": (int32(*image, types.float32, _BYTES, size, *results), SHORT_WORKSPACE),
    }
    for role, function_type in function_types(target.pointer_bits).items():
        builder = _begin(module, f"{name}_{role}", function_type)
        # Checking arguments and writing boxes take no time, and each level has its own copy.
        builder.function.attributes.add("optsize")
        builder.function.attributes.add("minsize")
        model = emit_constant(cpu_target.target_context, builder, kind, own, data)
        _forward(builder, getattr(entry, role), *signatures[role], (kind, model))
    kept = _define_c_library(module, size)
    hidden = [data.name, *(function_names(name) if name != prefix else [])]
    return optimised([*modules, module], target, level, function_names(prefix), hidden, kept)


def _define_c_library(module: Any, size: Any) -> list[str]:
    context, real = cpu_target.target_context, types.float64(types.float64)
    signatures = dict.fromkeys(["exp", "floor", "rint", "sqrt"], real)
    signatures["memcpy"] = _BYTES(_BYTES, _BYTES, size)
    signatures["memset"] = _BYTES(_BYTES, types.int32, size)
    for name, signature in signatures.items():
        result, *arguments = map(context.get_value_type, [signature.return_type, *signature.args])
        builder = _begin(module, name, ir.FunctionType(result, arguments))
        _forward(builder, getattr(freestanding, name), signature)
    # No array here owns its memory, so there are no references to count.
    for name in "NRT_incref", "NRT_decref":
        _begin(module, name, ir.FunctionType(ir.VoidType(), [POINTER])).ret_void()
    return list(signatures)


def _begin(module: Any, name: str, function_type: Any) -> Any:
    return ir.IRBuilder(ir.Function(module, function_type, name).append_basic_block())


def _forward(
    builder: Any, function: Any, signature: Any, failure: int | None = None, *first: tuple[Any, Any]
) -> None:
    """Make a C function return what a Python function does, or `failure` if that raises.

    first: the types and values of arguments that go before the C function's own.
    """
    context, arguments = cpu_target.target_context, list(first)
    for value, kind in zip(builder.function.args, signature.args, strict=True):
        # In 64 bits, no product of two arguments overflows.
        wide = types.float64 if kind in types.real_domain else kind
        if isinstance(kind, types.Integer):
            wide = types.Integer.from_bitwidth(64, kind.signed)
        if isinstance(kind, types.CPointer):
            value = builder.bitcast(value, context.get_value_type(kind))
        arguments.append((wide, context.cast(builder, value, kind, wide)))
    kinds, values = zip(*arguments, strict=True)
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher.compile(signature.return_type(*kinds))
    callee = context.declare_function(builder.module, dispatcher.overloads[kinds].fndesc)
    status, result = context.call_conv.call_function(
        builder, callee, signature.return_type, kinds, values
    )
    if failure is not None:
        result = builder.select(status.is_error, result.type(failure), result)
    builder.ret(result)


if __name__ == "__main__":
    gc.disable()  # It would take a sixth of the time, and the process is short-lived.
    for option in _SMALLER_CODE:
        binding.set_option("", option)
    # The job comes straight from the exporting process, and never from a user's file.
    Path(sys.argv[1]).write_text(translate(*pickle.load(sys.stdin.buffer)), "utf-8")
