"""Walking OpenCV's trees one window at a time, for what the scanner cannot tell.

That is which windows OpenCV skips, the sum of the last stage alone, and the outcome of trees that
are too large for the scanner's look-up tables.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from brfkit.opencv.cascade_file import Stage
from brfkit.opencv.lowering import least_sum
from brfkit.opencv.nodes import lower_node, split_of
from brfkit.plugin import COLUMN, PLANE, ROW, WEIGHT, Array, Floats, inlined, kernel


class PackedStages(NamedTuple):
    """The nodes of all trees, end to end.

    probes: (nodes, tests, terms, 4). thresholds: (nodes, tests). goes_right: (nodes, codes).
    children: (nodes, 2), the next node, or -1 at a leaf. leaves: (nodes, 2), the value there.
    roots: each tree's first node. first_trees: each stage's first tree, and then their number.
    """

    probes: Array
    thresholds: Array
    goes_right: Array
    children: Array
    leaves: Array
    roots: Array
    first_trees: Array
    least_sums: Array


def pack_stages(stages: Sequence[Stage], is_lbp: bool, cell: int) -> PackedStages:
    tests, children, leaves, roots = [], [], [], []  # type: ignore[var-annotated]
    for tree in (tree for stage in stages for tree in stage.trees):
        roots.append(len(tests))
        for node in tree.nodes:
            tests.append(lower_node(node, is_lbp, cell))
            children.append([roots[-1] + n if n > 0 else -1 for n in (node.left, node.right)])
            leaves.append([0 if n > 0 else tree.leaves[-n] for n in (node.left, node.right)])
    split = split_of(tests)
    return PackedStages(
        split.probes.reshape(len(tests), -1, *split.probes.shape[1:]),
        split.thresholds.reshape(len(tests), -1),
        np.array([own.goes_right for own in tests]),
        np.array(children),
        np.array(leaves, np.float32),
        np.array(roots),
        np.cumsum([0, *(len(stage.trees) for stage in stages)]),
        np.array([least_sum(stage) for stage in stages]),
    )


@inlined
def _stage_sum(
    stages: PackedStages, stage: int, planes: Array, gain: np.float32, row: int, column: int
) -> float:
    probes, stage_sum = stages.probes, 0.0
    for tree in range(stages.first_trees[stage], stages.first_trees[stage + 1]):
        node = stages.roots[tree]
        while node >= 0:
            code = 0
            for test in range(probes.shape[1]):
                response = 0
                for term in range(probes.shape[2]):
                    y, x = probes[node, test, term, ROW], probes[node, test, term, COLUMN]
                    value = planes[probes[node, test, term, PLANE], row + y, column + x]
                    response += value * probes[node, test, term, WEIGHT]
                # The integral image wraps at 32 bits.
                code |= (
                    np.float32(np.int32(response)) * gain > stages.thresholds[node, test]
                ) << test
            side = int(stages.goes_right[node, code])
            stage_sum, node = stage_sum + stages.leaves[node, side], stages.children[node, side]
    return stage_sum


@kernel
def last_stage_sums(stages: PackedStages, planes: Array, gains: Array, places: Array) -> Floats:
    """For windows at (n, 2) rows and columns in reading order. NaN if rejected or skipped.

    gains: like one plane, or empty if the cascade has none.
    After a window that the first stage rejects, OpenCV skips the next. So it visits a window only
    if an even number of such windows runs up to it.
    """
    sums, run = np.full(len(places), np.nan), 0
    for index in range(len(places)):
        row, column = places[index, 0], places[index, 1]
        if not (index and places[index - 1, 0] == row and places[index - 1, 1] == column - 1):
            run = 0
            while run < column and _fails_first(stages, planes, gains, row, column - run - 1):
                run += 1
        gain, passed = _gain(gains, row, column), 0
        while gain > 0 and passed < len(stages.least_sums):
            stage_sum = _stage_sum(stages, passed, planes, gain, row, column)
            if stage_sum < stages.least_sums[passed]:
                break
            passed += 1
            if passed == len(stages.least_sums) and run % 2 == 0:
                sums[index] = stage_sum
        run = run + 1 if gain > 0 and not passed else 0
    return sums


@inlined
def _gain(gains: Array, row: int, column: int) -> np.float32:
    return np.float32(gains[row, column] if gains.size else 1)


@inlined
def _fails_first(stages: PackedStages, planes: Array, gains: Array, row: int, column: int) -> bool:
    """A window of too little contrast is rejected before the first stage, and skips nothing."""
    gain = _gain(gains, row, column)
    return bool(
        gain > 0 and _stage_sum(stages, 0, planes, gain, row, column) < stages.least_sums[0]
    )
