"""Running a block of weak learners on the windows that are still alive."""

import numpy as np

from brfkit.exporters.onnx.probes import fetch, flat_offsets
from brfkit.plugin import WEIGHT, Array, Tensor, View, conventions

_BLOCK_LOADS, _WINDOW_LOADS = 50_000, 12
"""What a block costs besides its tests, in loads: for starting operators, and for each window."""


class Blocks:
    """A view's cascade, laid out for one stack of planes."""

    def __init__(self, view: View, planes: Tensor, gains: Tensor | None) -> None:
        graph, packed = planes.graph, conventions.pack_cascades([view.cascade], plain_bytes=False)
        count, self._bits = len(view.cascade), len(packed.bits)
        self._is_staged = packed.restarts is not None
        by_term = packed.probes.reshape(4, count, self._bits, -1).transpose(3, 0, 2, 1)
        self._terms = [(flat_offsets(own, planes), own[WEIGHT]) for own in by_term]
        self._thresholds = np.reshape(np.asarray(packed.thresholds), (count, -1)).T
        entries = packed.byte_tables if packed.real_tables is None else packed.real_tables
        tables = np.asarray(entries)[: count << self._bits].reshape(count, -1)
        self._tables = graph.constant(tables).cast(sum_type(view))
        self._rejection_thresholds = graph.constant(packed.floors[:, None], sum_type(view))
        self._restarts = view.cascade.restarts
        self._planes, self._gains = planes.reshape(-1), gains and gains.reshape(-1)

    def run(
        self, windows_last: bool, first: Tensor, windows: Tensor, *sums: Tensor
    ) -> list[Tensor]:
        """From weak learner `first`: the next one to run, and the surviving windows and sums.

        sums: of the stage and then, if there are several stages, of them all.
        Operators are quick only along a long last axis. So the tests' values are (bits, learners,
        windows) if `windows_last`, and otherwise (bits, windows, learners).
        """
        stop = self._stop(first, windows.length())
        codes = self._codes(windows_last, first, stop, windows)
        entries = self._tables[first:stop].op("GatherElements", codes, axis=1)
        added = entries.op("CumSum", np.int64(0))
        if self._is_staged:
            sums = sums[0] * sums[0].like(~self._restarts).take(first), sums[1]
        shortfalls = self._rejection_thresholds[first:stop] - added
        if windows_last:
            needed = shortfalls.op("ReduceMax", [0], keepdims=0)
        else:
            needed = shortfalls.transpose(1, 0).op("ReduceMax", [1], keepdims=0)
        kept, gained = (sums[0] >= needed).nonzero(), added.take(-1)
        state = windows, *(values + gained for values in sums)
        return [stop, *(values.at(kept) for values in state)]

    def _stop(self, first: Tensor, alive: Tensor) -> Tensor:
        """Where the block ends that starts at weak learner `first`, for `alive` windows.

        About half the windows go each time the count of learners doubles, so a block of n wastes
        n * n / first learners on each window. This n balances that with the block's own cost.
        """
        overhead = first.like([_BLOCK_LOADS]) / alive + _WINDOW_LOADS
        square = (overhead * first).cast(np.float32) / (self._bits * len(self._terms))
        stop = first + (square.op("Sqrt") + 1).cast(np.int64)
        if not self._is_staged:
            return stop
        return stop.minimum(first.like(_stage_ends(self._restarts)).take(first))

    def _codes(self, windows_last: bool, first: Tensor, stop: Tensor, windows: Tensor) -> Tensor:
        """int32 (learners, windows): the entry that each picks from each table."""
        graph, alive = first.graph, windows.length()

        def block(values: Tensor) -> Tensor:
            return values.op("Slice", first, stop, [1]).op("Unsqueeze", [2 if windows_last else 1])

        def by_window(values: Tensor) -> Tensor:
            return values if windows_last else values.column()

        response, corners = None, by_window(windows)
        for offsets, weights in self._terms:
            values = fetch(self._planes, block(offsets) + corners)
            if response is not None and (weights == -1).all():
                response -= values
                continue
            if not (weights == 1).all():
                values *= block(graph.constant(weights).cast(values.dtype))
            response = values if response is None else response + values
        assert response is not None
        response = response.cast(np.float32)
        if self._gains is not None:
            response *= by_window(self._gains.at(windows))

        codes = (response > block(graph.constant(self._thresholds))).cast(np.float32)
        if self._bits > 1:
            bit_values = graph.constant([1 << np.arange(self._bits)], np.float32)
            codes = bit_values.op("MatMul", codes.reshape(self._bits, -1))
        if windows_last:
            return codes.cast(np.int32).reshape(-1, alive)
        return codes.cast(np.int32).reshape(alive, -1).transpose(1, 0)


def sum_type(view: View) -> type:
    """Whole numbers are exact in float32 far beyond any sum of int8 tables."""
    return np.float32 if view.cascade.tables.dtype == np.int8 else np.float64


def _stage_ends(restarts: Array) -> Array:
    """For each weak learner, the index just after its stage."""
    ends = np.append(np.flatnonzero(restarts), len(restarts))
    return ends[np.searchsorted(ends, np.arange(len(restarts)), side="right")]
