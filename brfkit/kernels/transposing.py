"""Transposing bytes, so that values from scattered places come to lie side by side."""

from typing import Any

from llvmlite import ir
from numba import types

from brfkit.kernels.primitives import emit_address, emit_load, primitive
from brfkit.kernels.processor import BYTE_LANES

RUN = 16
"""The bytes that `transpose_runs` takes from each place."""


@primitive
def transpose_runs(_: Any, source: Any, start: Any, places: Any, target: Any, at: Any) -> Any:
    """target[at + n * BYTE_LANES + lane] = source[start + places[lane] + n], for each n < RUN.

    It needs registers of at least RUN bytes.
    """

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        def element(array: Any, value: Any, index: Any, reach: int) -> Any:
            return emit_address(context, builder, types.none(array), (value, index), reach)

        def run(lane: int) -> Any:
            place = builder.load(element(places, values[2], values[1].type(lane), 1))
            first = builder.add(values[1], builder.sext(place, values[1].type))
            kind = ir.VectorType(ir.IntType(8), RUN)
            return emit_load(context, builder, types.none(source), (values[0], first), kind)

        # Each 16 bytes of a register hold a square of their own, since shuffles stay within them.
        rows = [_joined(builder, list(map(run, range(n, BYTE_LANES, RUN)))) for n in range(RUN)]
        for _ in range(4):
            rows = [
                _interleaved(builder, rows[n // 2], rows[n // 2 + RUN // 2], n % 2)
                for n in range(RUN)
            ]
        for n, row in enumerate(rows):
            index = builder.add(values[4], values[4].type(n * BYTE_LANES))
            address = element(target, values[3], index, BYTE_LANES)
            builder.store(row, builder.bitcast(address, row.type.as_pointer()), align=1)

    return types.none(source, types.intp, places, target, types.intp), emit


def _picked(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def _joined(builder: Any, vectors: list[Any]) -> Any:
    if len(vectors) == 1:
        return vectors[0]
    half = len(vectors) // 2
    first, second = _joined(builder, vectors[:half]), _joined(builder, vectors[half:])
    return _picked(builder, first, second, list(range(2 * first.type.count)))


def _interleaved(builder: Any, first: Any, second: Any, half: int) -> Any:
    """The lower or upper half of each run of two vectors, a byte from each in turn."""
    lanes = [
        lane // RUN * RUN + half * RUN // 2 + lane % RUN // 2 + lane % 2 * BYTE_LANES
        for lane in range(BYTE_LANES)
    ]
    return _picked(builder, first, second, lanes)
