"""A cascade's first weak learners on every window at once, from slices instead of gathers.

While most windows are alive, copying a run of a plane costs a fraction of fetching by index.
"""

import math

import numpy as np

from brfkit.plugin import (
    Tensor,
    View,
    conventions,
)

_LEARNERS = 6


def dense_count(view: View) -> int:
    """How many weak learners to run this way: only differences of bytes, in the first stage."""
    packed = conventions.pack_cascades([view.cascade], view.frame.has_plain_bytes)
    if packed.byte_tests is None or packed.byte_tables is None:
        return 0
    return min(_LEARNERS, len(view.cascade.stages()[0]))


def run_densely(view: View, planes: Tensor, windows: Tensor) -> list[Tensor]:
    """Those of `windows` that survive the first `dense_count` weak learners, and their sums."""
    graph, cascade = planes.graph, view.cascade.prefix(dense_count(view))
    height, width = planes.length(1), planes.length(2)
    flat, span = planes.reshape(1, -1), windows[-1:].cast(np.int64) + 1
    plane, row, column, _ = cascade.probes.reshape(-1, 4).T
    starts = (height * plane + row) * width + column
    bounds = [
        iter(graph.ops("Split", [ends], [np.int64] * len(plane), num_outputs=len(plane)))
        for ends in (starts, starts + span)
    ]
    sums = slack = None
    for learner in cascade:
        bits = []
        for probe, threshold in zip(
            learner.split.probes, learner.split.thresholds.tolist(), strict=True
        ):
            first, second = (flat.op("Slice", *map(next, bounds), [1]) for _ in probe)
            response = first - second if probe[1, -1] else first
            # On whole numbers, this ramp is a comparison that gives a float.
            bits.append(response.op("HardSigmoid", alpha=1.0, beta=-float(math.floor(threshold))))
        values = graph.constant([2.0 ** np.arange(len(bits))], np.float32)
        codes = values.op("MatMul", bits[0].join(*bits[1:])).cast(np.int32)
        entries = graph.constant([learner.table], np.float32).op("GatherElements", codes, axis=1)
        sums = entries if sums is None else sums + entries
        above = sums - float(np.ceil(learner.floor))
        slack = above if slack is None else slack.minimum(above)
    assert sums is not None and slack is not None
    alive = slack.reshape(-1).at(windows) >= 0
    kept = windows.at(alive.nonzero())
    return [kept, sums.reshape(-1).at(kept)]
