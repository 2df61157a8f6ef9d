"""The scanner as a graph: blocks of weak learners, with the survivors compacted after each."""

import numpy as np

from brfkit.arrays import Array
from brfkit.cascade import COLUMN, PLANE, ROW, WEIGHT
from brfkit.exporters.onnx_dense import dense_count, run_densely
from brfkit.graph import Tensor
from brfkit.runtime.head import Head
from brfkit.runtime.program import compile_cascade

_DENSE_WINDOWS = 2000
_LEAST_LOADS = 30
_LOADS_A_BLOCK = 60_000
"""A block takes as many weak learners as make this many loads. Fewer spend their time starting
operators; more work on windows that are already rejected."""


def scan(head: Head, planes: Tensor, gains: Tensor | None, windows: Tensor) -> list[Tensor]:
    """The surviving windows, and their float64 totals.

    planes: (planes, H, W). gains: like one plane. windows: int32 (n,), top left cells in a plane.
    """
    graph, program = planes.graph, compile_cascade(head.cascade, plain_bytes=False)
    count, bits, terms = len(head.cascade), len(program.bits), len(program.terms)
    probes = program.probes.reshape(count, bits, terms, 4)
    height, width = planes.length(1).cast(np.int32), planes.length(2).cast(np.int32)

    def by_term(axis: int) -> Tensor:
        return graph.constant(probes[..., axis].transpose(2, 0, 1), np.int16).cast(np.int32)

    offsets = (by_term(PLANE) * height + by_term(ROW)) * width + by_term(COLUMN)
    term_offsets = [offsets.take(term).reshape(count, bits, 1) for term in range(terms)]
    thresholds = graph.constant(np.reshape(np.asarray(program.thresholds), (count, bits, 1)))
    # Whole numbers are exact in float32 far beyond any sum of int8 tables.
    sum_type = np.float32 if program.real_tables is None else np.float64
    entries = program.byte_tables if program.real_tables is None else program.real_tables
    tables = graph.constant(np.asarray(entries)[: count << bits].reshape(count, -1)).cast(sum_type)
    floors = graph.constant(program.floors[:, None], sum_type)
    carries = graph.constant(~program.restarts, sum_type)
    stage_ends = graph.constant(_stage_ends(program.restarts), np.int32).cast(np.int64)
    staged, least_size = bool(program.restarts[1:].any()), max(_LEAST_LOADS // (bits * terms), 1)
    flat_planes, flat_gains = planes.reshape(-1), gains and gains.reshape(-1)

    def run_block(first: Tensor, windows: Tensor, *sums: Tensor) -> list[Tensor]:
        alive = windows.length()
        size = (first.like([_LOADS_A_BLOCK // (bits * terms)]) / alive).maximum(least_size)
        stop = (first + size).minimum(stage_ends.take(first))

        def block(values: Tensor) -> Tensor:
            return values.op("Slice", first, stop)

        shape, response = graph.integers([-1, bits, alive]), None
        for offsets, weights in zip(
            term_offsets, probes[..., WEIGHT].transpose(2, 0, 1), strict=True
        ):
            places = (block(offsets) + windows).reshape(-1)
            values = flat_planes.op("GatherElements", places).op("Reshape", shape)
            if response is not None and (weights == -1).all():
                response -= values
                continue
            if not (weights == 1).all():
                values *= block(graph.constant(weights[..., None]).cast(values.dtype))
            response = values if response is None else response + values
        assert response is not None
        response = response.cast(np.float32)
        if flat_gains is not None:
            response *= flat_gains.op("GatherElements", windows)
        passed = (response > block(thresholds)).cast(np.float32)
        codes = graph.constant(1 << np.arange(bits), np.float32).op("MatMul", passed).cast(np.int32)
        added = block(tables).op("GatherElements", codes, axis=1).op("CumSum", np.int64(0))
        if staged:
            sums = sums[0] * carries.take(first), sums[1]
        needed = (block(floors) - added).op("ReduceMax", [0], keepdims=0)
        kept = (sums[0] >= needed).op("NonZero", dtype=np.int64).reshape(-1)
        gained = added.take(-1)
        state = windows, *(values + gained for values in sums)
        return [stop, *(values.op("GatherElements", kept) for values in state)]

    if flat_gains is not None:
        windows = windows.op("Compress", flat_gains.op("GatherElements", windows) > 0)

    def from_the_start() -> list[Tensor]:
        return [graph.integers([0]), windows, windows.cast(sum_type) * 0]

    def after_dense() -> list[Tensor]:
        survivors, sums = run_densely(head, planes, windows)
        return [graph.integers([dense_count(head)]), survivors, sums.cast(sum_type)]

    first, survivors, sums = (
        graph.branch(windows.length() > _DENSE_WINDOWS, after_dense, from_the_start)
        if dense_count(head)
        else from_the_start()
    )
    # With one stage, its sum is the total.
    _, survivors, *_, totals = graph.repeat_while(
        lambda first, windows, *_: (first < count) & (windows.length() > 0),
        run_block,
        *(first, survivors, *[sums] * (1 + staged)),
    )
    return [survivors, totals.cast(np.float64)]


def _stage_ends(restarts: Array) -> Array:
    """For each weak learner, the index just after its stage."""
    ends = np.append(np.flatnonzero(restarts), len(restarts))
    return ends[np.searchsorted(ends, np.arange(len(restarts)), side="right")]
