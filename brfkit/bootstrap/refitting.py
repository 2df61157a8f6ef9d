"""One weak learner's thresholds and table, refitted by weighted least squares."""

import numpy as np

from brfkit.plugin import Array, Bytes, Floats, inlined, kernel

_STEPS, _STEP = 16, 1 / 16
"""A threshold moves by up to this many steps, each in standard deviations of its responses."""
_EDGES = 2 * _STEPS + 1
_ENOUGH_FOR_A_SPREAD = 1000
"""That standard deviation is taken from at most this many samples."""
_INERTIA = 0.02
"""The weight of a code's old score, which holds the leaves that few samples reach."""
_RELUCTANCE = 1e-6
"""The cost of a step, so that of thresholds that do equally well, the nearest wins."""


@kernel
def refit(
    responses: Array,
    thresholds: Array,
    table: Array,
    leaves: Array,
    slopes: Floats,
    curvatures: Floats,
) -> Floats:
    """Change `thresholds` and `table` in place, and return the change in each sample's score.

    A change d in a sample's score costs slope * d + curvature * d ** 2 / 2. Each test in turn gets
    its cheapest threshold, given the others. responses: float32 (tests, samples).
    """
    tests, count = responses.shape
    codes = np.zeros(count, np.uint8)
    for test in range(tests):
        _set_bit(codes, test, responses[test], thresholds[test])
    changes, targets = np.empty(count), np.empty(count)
    for sample in range(count):
        changes[sample] = -np.float64(table[codes[sample]])
        targets[sample] = -curvatures[sample] * changes[sample] - slopes[sample]

    scores = np.zeros(len(table))
    for test in range(tests):
        line = responses[test]
        step = np.float32(max(_STEP * line[:: 1 + count // _ENOUGH_FOR_A_SPREAD].std(), 1e-20))
        histogram = np.zeros((len(table), _EDGES + 1, 2))
        for sample, at in enumerate(_bins(line, thresholds[test], step)):
            others = np.uint8(codes[sample] & ~(1 << test))
            histogram[others, at, 0] += targets[sample]
            histogram[others, at, 1] += curvatures[sample]
        edge = _best_edge(histogram, 1 << test, table, leaves, scores)
        thresholds[test] += (edge - _STEPS) * step
        _set_bit(codes, test, line, thresholds[test])

    for code in range(len(table)):
        table[code] = scores[leaves[code]]
    for sample in range(count):
        changes[sample] += table[codes[sample]]
    return changes


@inlined
def _set_bit(codes: Bytes, test: int, responses: Array, threshold: float) -> None:
    bit = np.uint8(1 << test)
    for sample in range(len(codes)):
        others = codes[sample] & ~bit
        codes[sample] = others | bit if responses[sample] > threshold else others


@inlined
def _bins(responses: Array, threshold: float, step: np.float32) -> Bytes:
    """A response's bin is above edge e if it passes the threshold moved by e - _STEPS steps."""
    bins = np.empty(len(responses), np.uint8)
    for sample in range(len(bins)):
        at = np.ceil((responses[sample] - threshold) / step) + np.float32(_STEPS)
        bins[sample] = np.int32(min(max(at, np.float32(0)), np.float32(_EDGES)))
    return bins


@inlined
def _best_edge(histogram: Floats, bit: int, table: Array, leaves: Array, scores: Floats) -> int:
    """The cheapest edge between one test's bins. `scores` receives its leaves' scores.

    histogram: (codes, bins, 2), sums of targets and of curvatures, with the test's `bit` clear.
    """
    targets, curvatures = np.zeros(len(table)), np.zeros(len(table))
    for code in range(len(table)):
        targets[leaves[code]] += _INERTIA * table[code]
        curvatures[leaves[code]] += _INERTIA
        for at in range(_EDGES + 1):
            targets[leaves[code | bit]] += histogram[code, at, 0]
            curvatures[leaves[code | bit]] += histogram[code, at, 1]
    least, best, trial = np.inf, 0, np.zeros(len(table))
    for edge in range(_EDGES):
        for code in range(len(table)):
            passing, failing = leaves[code | bit], leaves[code]
            targets[passing] -= histogram[code, edge, 0]
            targets[failing] += histogram[code, edge, 0]
            curvatures[passing] -= histogram[code, edge, 1]
            curvatures[failing] += histogram[code, edge, 1]
        cost = _RELUCTANCE * abs(edge - _STEPS)
        for leaf in range(len(table)):
            score = min(max(np.rint(targets[leaf] / max(curvatures[leaf], 1e-9)), -127), 127)
            cost += score * (score * curvatures[leaf] / 2 - targets[leaf])
            trial[leaf] = score
        if cost < least:
            least, best = cost, edge
            for leaf in range(len(table)):
                scores[leaf] = trial[leaf]
    return best
