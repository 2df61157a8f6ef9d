"""Choosing among x86 levels at each call, by asking the processor. Nothing is remembered."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir

from brfkit.exporters.native.signatures import INT32, function_types
from brfkit.exporters.native.targets import Level
from brfkit.plugin import processor

_BITS = {
    "leaf 1 ecx": {"ssse3": 9, "fma": 12, "sse4.2": 20, "movbe": 22, "popcnt": 23, "f16c": 29},
    "leaf 7 ebx": {
        **{"bmi": 3, "avx2": 5, "bmi2": 8},
        **{"avx512f": 16, "avx512dq": 17, "avx512cd": 28, "avx512bw": 30, "avx512vl": 31},
    },
    "leaf 7 ecx": {"avx512vbmi": 1, "avx512vnni": 11},
    "leaf 0x80000001 ecx": {"lzcnt": 5},
}
"""The bit by which CPUID reports each extension."""

_SAVED_REGISTERS = {"avx2": 0x06, "avx512f": 0xE6}
"""The bits of XCR0 which say that the operating system has switched an extension on."""

_HAS_XCR0 = 1 << 27


def dispatchers(prefix: str, names: Sequence[str], levels: Sequence[Level]) -> str:
    """LLVM code for the library's functions, which pass each call to the first level that can run.

    names: the prefix of each level's own functions. The last level runs everywhere.
    """
    module = ir.Module("dispatch")
    for role, function_type in function_types(64).items():
        function = ir.Function(module, function_type, f"{prefix}_{role}")
        function.attributes.add("nounwind")
        builder = ir.IRBuilder(function.append_basic_block())
        callees = [ir.Function(module, function_type, f"{name}_{role}") for name in names]
        words = _ask_processor(builder)
        for callee, level in zip(callees[:-1], levels, strict=False):
            with builder.if_then(_supports(builder, words, level)):
                builder.ret(builder.call(callee, function.args))
        builder.ret(builder.call(callees[-1], function.args))
    return str(module)


def _ask_processor(builder: Any) -> dict[str, Any]:
    def run(instruction: str, eax: int) -> list[Any]:
        kind = ir.FunctionType(ir.LiteralStructType([INT32] * 4), [INT32] * 2)
        registers = "={ax},={bx},={cx},={dx},{ax},{cx}"
        result = builder.asm(kind, instruction, registers, [INT32(eax), INT32(0)], True)
        return [builder.extract_value(result, index) for index in range(4)]

    first, seventh, extended = (run("cpuid", leaf) for leaf in (1, 7, 0x80000001))
    # Where leaf 7 is missing it holds another's values, but such processors lack FMA or MOVBE.
    before = builder.block
    with builder.if_then(_has(builder, first[2], _HAS_XCR0)):
        saved, asked = run("xgetbv", 0)[0], builder.block
    xcr0 = builder.phi(INT32)
    xcr0.add_incoming(INT32(0), before)
    xcr0.add_incoming(saved, asked)
    words = first[2], seventh[1], seventh[2], extended[2], xcr0
    return dict(zip([*_BITS, "xcr0"], words, strict=True))


def _supports(builder: Any, words: dict[str, Any], level: Level) -> Any:
    needed, supported = processor.enabled(level.features), ir.IntType(1)(1)
    masks = [
        (word, 1 << bits[name]) for word, bits in _BITS.items() for name in bits if name in needed
    ]
    masks += [("xcr0", mask) for name, mask in _SAVED_REGISTERS.items() if name in needed]
    for word, mask in masks:
        supported = builder.and_(supported, _has(builder, words[word], mask))
    return supported


def _has(builder: Any, word: Any, mask: int) -> Any:
    return builder.icmp_unsigned("==", builder.and_(word, INT32(mask)), INT32(mask))
