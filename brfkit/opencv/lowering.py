"""An OpenCV cascade as brfkit's arrays, with the same decision on every window."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from brfkit.opencv.cascade_file import MIN_CONTRAST, CascadeFile, Stage, Tree
from brfkit.opencv.nodes import lower_node, split_of
from brfkit.plugin import (
    DEFAULT_LABEL,
    MAX_TESTS,
    Array,
    Calibration,
    Cascade,
    Frame,
    Split,
    View,
    WeakLearner,
    Window,
    feature_named,
)

_STAGE_SLACK = np.float32(1e-5)
_CLEAR_HAAR_MARGIN, _CLEAR_LBP_MARGIN = 1.0, 1.4
"""The margins that score 0.5. F1 peaks near them for the stock face cascades."""


def obstacle(file: CascadeFile) -> str | None:
    """Why `lower` cannot take this file, if it cannot: a weak learner has only eight tests."""
    trees = [tree for stage in file.stages for tree in stage.trees if len(tree.nodes) > 1]
    if file.is_lbp and trees:
        return "its LBP classifiers are trees, not stumps"
    if any(_depth(tree) > MAX_TESTS for tree in trees):
        return f"a tree is more than {MAX_TESTS} nodes deep"
    return None


def frame_of(file: CascadeFile, cell: int) -> Frame:
    """For a window that moves `cell` pixels at a time."""
    nodes = (node for stage in file.stages for tree in stage.trees for node in tree.nodes)
    feature = feature_named(
        "opencv",
        min_contrast=MIN_CONTRAST,
        normalised=not file.is_lbp,
        tilted=any(node.pattern.tilted for node in nodes),
        spare_rows=-file.height % cell,
        spare_columns=-file.width % cell,
    )
    rows, columns = math.ceil(file.height / cell), math.ceil(file.width / cell)
    return Frame(feature, Window(rows, columns, cell, 1, file.height, file.width))


def least_sum(stage: Stage) -> float:
    """OpenCV passes a window that falls a little short of the stage's threshold."""
    return float(np.float32(stage.threshold) - _STAGE_SLACK)


def lower(file: CascadeFile, cell: int) -> View:
    """The view that scans every `cell` pixels."""
    learners = []
    for stage in file.stages:
        parts = [
            _look_up(tree, piece, file.is_lbp, cell)
            for tree in stage.trees
            for piece in _pieces(tree)
        ]
        for number, (split, table) in enumerate(parts, 1):
            rejection_threshold = least_sum(stage) if number == len(parts) else -math.inf
            learners.append(WeakLearner(split, table, rejection_threshold, restart=number == 1))
    frame = frame_of(file, cell)
    return View(DEFAULT_LABEL, frame, Cascade.of(learners), frame.window.box_side)


def calibration_of(cascade: Cascade, is_lbp: bool) -> Calibration:
    """Scores from how far a window clears the stages, since the file holds no data to fit them.

    Margins are measured in the sum over stages of the spread that random votes would give a
    stage's sum.
    """
    stages, clear_margin = cascade.stages(), _CLEAR_LBP_MARGIN if is_lbp else _CLEAR_HAAR_MARGIN
    spread = sum(math.hypot(*(np.ptp(weak.table) / 2 for weak in stage)) for stage in stages)
    slope = float(np.clip(8 / max(spread, 1e-9), 1e-9, 1e3))
    middle = sum(stage[-1].floor for stage in stages) + clear_margin * spread
    return Calibration(slope, float(np.clip(-slope * middle, -1e6, 1e6)))


def _depth(tree: Tree) -> int:
    depths = [1] * len(tree.nodes)
    for number, node in reversed(list(enumerate(tree.nodes))):
        depths[number] += max((depths[n] for n in (node.left, node.right) if n > 0), default=0)
    return depths[0]


class _Piece(NamedTuple):
    """A part of a tree: the nodes that it tests, and those among them whose leaves it gives."""

    tested: Sequence[int]
    answering: Sequence[int]


def _pieces(tree: Tree, path: tuple[int, ...] = (0,)) -> Iterator[_Piece]:
    """Parts that add up to the tree: itself if it is small, or else each path to a leaf's node."""
    if len(tree.nodes) <= MAX_TESTS:
        yield _Piece(range(len(tree.nodes)), range(len(tree.nodes)))
        return
    children = tree.nodes[path[-1]].left, tree.nodes[path[-1]].right
    if min(children) <= 0:
        yield _Piece(path, path[-1:])
    for child in (child for child in children if child > 0):
        yield from _pieces(tree, (*path, child))


def _look_up(tree: Tree, piece: _Piece, is_lbp: bool, cell: int) -> tuple[Split, Array]:
    """All the piece's tests are made, and the table holds the leaf that their results lead to."""
    nodes = [lower_node(tree.nodes[number], is_lbp, cell) for number in piece.tested]
    goes_right, leaves = nodes[0].goes_right, np.array(tree.leaves, np.float32).tolist()
    bits = {number: bit for bit, number in enumerate(piece.tested)}

    def leaf(code: int, number: int = 0) -> float:
        node = tree.nodes[number]
        child = (
            node.right if goes_right[code if is_lbp else code >> bits[number] & 1] else node.left
        )
        if child > 0:
            return leaf(code, child) if child in bits else 0.0
        return float(leaves[-child]) if number in piece.answering else 0.0

    split = split_of(nodes)
    return split, np.array([leaf(code) for code in range(2 ** len(split.thresholds))])
