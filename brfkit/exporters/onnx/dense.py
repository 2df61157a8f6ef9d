"""A cascade's first weak learners on every window at once, from slices instead of gathers.

While most windows are alive, copying a run of a plane costs a fraction of fetching by index.
Look-ups are dear too, so the learners form two groups, each with one code and joint tables.
"""

import math
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from brfkit.exporters.onnx.probes import flat_offsets
from brfkit.plugin import Graph, Tensor, View, WeakLearner, conventions

_GROUP_BITS = 15
"""A group's tables have two to this power entries at most."""
_REJECTED = -(2.0**20)
"""A sum that no rejection threshold lets through."""

type Group = list[WeakLearner]


def dense_groups(view: View) -> list[Group]:
    """The two groups, or none. They hold only differences of bytes, from the first stage."""
    packed = conventions.pack_cascades([view.cascade], view.frame.has_plain_bytes)
    size, stage = _GROUP_BITS // len(packed.bits), len(view.cascade.stages()[0])
    if packed.byte_tests is None or packed.byte_tables is None or stage <= size:
        return []
    learners = list(view.cascade.prefix(min(2 * size, stage)))
    return [learners[:size], learners[size:]]


def run_densely(groups: Sequence[Group], planes: Tensor, windows: Tensor) -> list[Tensor]:
    """Those of `windows`, a whole rectangle of them, that survive the groups, and their sums."""
    graph, corner = planes.graph, windows[:1]
    span = windows[-1:] - corner + 1
    probes = np.concatenate([own.split.probes for group in groups for own in group])
    starts = flat_offsets(probes.reshape(-1, 4).T, planes) + corner
    count, flat = probes[..., 0].size, planes.reshape(1, -1)
    bounds = (
        graph.ops("Split", [ends], [np.int32] * count, num_outputs=count)
        for ends in (starts, starts + span)
    )
    terms = zip(*bounds, strict=True)
    early, late = (_codes(group, flat, terms) for group in groups)

    (early_gains, early_needs), (late_gains, late_needs) = (_tables(graph, own) for own in groups)
    sums = early_gains.where(~(early_needs > 0), _REJECTED).at(early)
    kept = (sums >= late_needs.at(late)).nonzero()
    # The runs also cover the cells between one row of windows and the next.
    pitch, last = planes.length(2), span.cast(np.int64) - 1
    kept = kept.op("Compress", last.op("Mod", pitch) >= kept.op("Mod", pitch))
    return [kept.cast(np.int32) + corner, sums.at(kept) + late_gains.at(late.at(kept))]


def _codes(group: Group, flat: Tensor, terms: Iterator[tuple[Tensor, Tensor]]) -> Tensor:
    """int32 (span,): a bit for each of the group's tests. `terms` gives each term's run in turn."""
    graph, parts, value = flat.graph, [], 1
    for learner in group:
        bits, split = [], learner.split
        for probe, threshold in zip(split.probes, split.thresholds.tolist(), strict=True):
            runs = [next(terms) for _ in probe][: 2 if probe[1, -1] else 1]
            values = (flat.op("Slice", *run, np.ones(1, np.int32)) for run in runs)
            response = reduce(Tensor.__sub__, values)
            # On whole numbers, this ramp is a comparison that gives a float.
            bits.append(response.op("HardSigmoid", alpha=1.0, beta=-float(math.floor(threshold))))
        bit_values = graph.constant([value << np.arange(len(bits))], np.float32)
        parts.append(bit_values.op("MatMul", Tensor.join(*bits)))
        value <<= len(bits)
    return reduce(Tensor.__add__, parts).cast(np.int32).reshape(-1)


def _tables(graph: Graph, group: Group) -> tuple[Tensor, Tensor]:
    """By the group's code: what it adds to a sum, and the least sum before it that survives it.

    The runtime works them out, once, so the file holds only the learners' own tables.
    """
    gains, needs = graph.constant([0], np.float32), graph.constant([_REJECTED + 1], np.float32)
    for learner in group:
        by_entry = graph.constant(learner.table[:, None], np.float32) + gains
        needs = (gains.like(np.ceil(learner.floor)) - by_entry).maximum(needs).reshape(-1)
        gains = by_entry.reshape(-1)
    return gains, needs
