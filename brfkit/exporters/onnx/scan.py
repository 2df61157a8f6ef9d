"""The scanner as a graph: blocks of weak learners, with the survivors compacted after each."""

from functools import partial

import numpy as np

from brfkit.exporters.onnx.dense import dense_count, run_densely
from brfkit.exporters.onnx.probes import fetch, flat_offsets
from brfkit.plugin import (
    WEIGHT,
    Array,
    Tensor,
    View,
    conventions,
)

_DENSE_WINDOWS = 2000
"""With fewer, the many small operators of the dense phase cost more than they save."""
_FEW_WINDOWS = 256
"""Operators are quick only along a long last axis. With fewer windows, the tests go there."""
_LOADS_A_BLOCK, _LEAST_LOADS_A_WINDOW = 60_000, 60
"""A smaller block spends its time starting operators, and a larger one on rejected windows."""


def scan(view: View, planes: Tensor, gains: Tensor | None, windows: Tensor) -> list[Tensor]:
    """The surviving windows, and their float64 raw scores.

    planes: (planes, H, W). gains: like one plane. windows: int32 (n,), top left cells in a plane.
    """
    graph, blocks = planes.graph, _Blocks(view, planes, gains)
    if blocks.gains is not None:
        windows = windows.op("Compress", blocks.gains.at(windows) > 0)

    def from_the_start() -> list[Tensor]:
        return [graph.integers([0]), windows, windows.cast(blocks.sum_type) * 0]

    def after_dense() -> list[Tensor]:
        return [graph.integers([dense_count(view)]), *run_densely(view, planes, windows)]

    state = (
        graph.branch(windows.length() > _DENSE_WINDOWS, after_dense, from_the_start)
        if dense_count(view)
        else from_the_start()
    )
    # With one stage, its sum is the raw score.
    state += state[-1:] * blocks.staged
    for least, windows_last in (_FEW_WINDOWS, True), (0, False):
        state = graph.repeat_while(
            partial(blocks.remain, least), partial(blocks.run, windows_last), *state
        )
    return [state[1], state[-1].cast(np.float64)]


class _Blocks:
    """A view's arrays with a column for each weak learner, and the step that runs some."""

    def __init__(self, view: View, planes: Tensor, gains: Tensor | None) -> None:
        graph, program = planes.graph, conventions.pack_cascades([view.cascade], plain_bytes=False)
        self.count, self.bits = count, bits = len(view.cascade), len(program.bits)
        probes = program.probes.reshape(4, count, bits, -1).transpose(0, 3, 2, 1)
        offsets = flat_offsets(probes, planes)
        self.terms = [(offsets.take(term), weights) for term, weights in enumerate(probes[WEIGHT])]
        self.thresholds = graph.constant(
            np.reshape(np.asarray(program.thresholds), (count, bits)).T
        )
        # Whole numbers are exact in float32 far beyond any sum of int8 tables.
        self.sum_type = np.float32 if program.real_tables is None else np.float64
        entries = program.byte_tables if program.real_tables is None else program.real_tables
        self.tables = graph.constant(np.asarray(entries)).cast(self.sum_type)
        self.table_starts = graph.constant([np.arange(count) << bits], np.float32)
        self.rejection_thresholds = graph.constant([program.floors], self.sum_type)
        self.carries = graph.constant(~view.cascade.restarts, self.sum_type)
        ends = _stage_ends(view.cascade.restarts)
        self.stage_ends = graph.constant(ends, np.int32).cast(np.int64)
        self.staged = program.restarts is not None
        self.planes, self.gains = planes.reshape(-1), gains and gains.reshape(-1)

    def remain(self, least: int, first: Tensor, windows: Tensor, *_: Tensor) -> Tensor:
        return (first < self.count) & (windows.length() > least)

    def run(
        self, windows_last: bool, first: Tensor, windows: Tensor, *sums: Tensor
    ) -> list[Tensor]:
        """From weak learner `first`: the next one to run, and the surviving windows and sums.

        Values are (bits, learners, windows) if `windows_last`, or else (bits, windows, learners).
        """
        graph, alive, loads = first.graph, windows.length(), self.bits * len(self.terms)
        size = first.like([_LOADS_A_BLOCK // loads]) / alive
        size = size.maximum(max(_LEAST_LOADS_A_WINDOW // loads, 1))
        stop = (first + size).minimum(self.stage_ends.take(first))
        along = 1 if windows_last else 2

        def block(values: Tensor) -> Tensor:
            return values.op("Slice", first, stop, [1]).op("Unsqueeze", [3 - along])

        def by_window(values: Tensor) -> Tensor:
            return values if windows_last else values.reshape(-1, 1)

        response, corners = None, by_window(windows)
        for offsets, weights in self.terms:
            values = fetch(self.planes, block(offsets) + corners)
            if response is not None and (weights == -1).all():
                response -= values
                continue
            if not (weights == 1).all():
                values *= block(graph.constant(weights).cast(values.dtype))
            response = values if response is None else response + values
        assert response is not None
        response = response.cast(np.float32)
        if self.gains is not None:
            response *= by_window(self.gains.at(windows))

        codes = (response > block(self.thresholds)).cast(np.float32)
        if self.bits > 1:
            bit_values = graph.constant([1 << np.arange(self.bits)], np.float32)
            shape = graph.integers([1, -1, alive] if windows_last else [1, alive, -1])
            codes = bit_values.op("MatMul", codes.reshape(self.bits, -1)).op("Reshape", shape)
        entries = fetch(self.tables, (codes + block(self.table_starts)).cast(np.int32))
        added = entries.op("CumSum", np.int64(along))
        if self.staged:
            sums = sums[0] * self.carries.take(first), sums[1]
        needed = (block(self.rejection_thresholds) - added).op("ReduceMax", [0, along], keepdims=0)
        kept = (sums[0] >= needed).nonzero()
        gained = added.take(-1, axis=along).reshape(-1)
        state = windows, *(values + gained for values in sums)
        return [stop, *(values.at(kept) for values in state)]


def _stage_ends(restarts: Array) -> Array:
    """For each weak learner, the index just after its stage."""
    ends = np.append(np.flatnonzero(restarts), len(restarts))
    return ends[np.searchsorted(ends, np.arange(len(restarts)), side="right")]
