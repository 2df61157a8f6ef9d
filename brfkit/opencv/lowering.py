"""An OpenCV cascade as brfkit's arrays, with the same decision on every window."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from brfkit.datasets.dataset import DEFAULT_LABEL
from brfkit.model.calibration import Calibration
from brfkit.model.frame import Frame
from brfkit.model.view import View
from brfkit.opencv.feature import OpenCvPlanes
from brfkit.opencv.xml_reader import CascadeFile, Rectangle, Tree
from brfkit.plugin import Array, Cascade, Split, WeakLearner, Window

_STAGE_SLACK = np.float32(1e-5)
_LBP_BLOCKS = (1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2), (0, 1), (0, 0)
"""Row and column of the block behind each bit of an LBP code, lowest first."""
_CLEAR_HAAR_MARGIN, _CLEAR_LBP_MARGIN = 1.0, 1.4
"""The margins that score 0.5. F1 peaks near them for the stock face cascades."""


def lower(file: CascadeFile, cell: int) -> View:
    """The view that scans every `cell` pixels."""
    learners = []
    for stage in file.stages:
        for number, tree in enumerate(stage.trees, 1):
            split, table = (_lbp_stump if file.is_lbp else _haar_tree)(tree, cell)
            last = number == len(stage.trees)
            floor = float(np.float32(stage.threshold) - _STAGE_SLACK) if last else -math.inf
            leaves = table.astype(np.float32).astype(np.float64)
            learners.append(WeakLearner(split, leaves, floor, restart=number == 1))
    nodes = (node for stage in file.stages for tree in stage.trees for node in tree.nodes)
    feature = OpenCvPlanes(
        normalised=not file.is_lbp,
        tilted=any(node.pattern.tilted for node in nodes),
        spare_rows=-file.height % cell,
        spare_columns=-file.width % cell,
    )
    rows, columns = math.ceil(file.height / cell), math.ceil(file.width / cell)
    window = Window(rows, columns, cell, 1, file.height, file.width)
    cascade = Cascade.of(learners)
    return View(DEFAULT_LABEL, Frame(feature, window), cascade, window.box_side)


def calibration_of(cascade: Cascade, is_lbp: bool) -> Calibration:
    """Scores from how far a window clears the stages, since the file holds no data to fit them.

    The unit is the sum over stages of the spread that random votes would give a stage's sum.
    """
    stages, clear_margin = cascade.stages(), _CLEAR_LBP_MARGIN if is_lbp else _CLEAR_HAAR_MARGIN
    spread = sum(math.hypot(*(np.ptp(weak.table) / 2 for weak in stage)) for stage in stages)
    slope = float(np.clip(8 / max(spread, 1e-9), 1e-9, 1e3))
    middle = sum(stage[-1].floor for stage in stages) + clear_margin * spread
    return Calibration(slope, float(np.clip(-slope * middle, -1e6, 1e6)))


def _probe(rectangles: Iterable[Rectangle], tilted: bool, cell: int) -> list[tuple[int, ...]]:
    """Terms for a weighted sum of rectangles, with shared corners merged."""
    corners: Counter[tuple[int, int]] = Counter()
    for x, y, width, height, weight in rectangles:
        along, down = ((width, width), (height, -height)) if tilted else ((0, width), (height, 0))
        for first, second in np.ndindex(2, 2):
            place = y + first * along[0] + second * down[0], x + first * along[1] + second * down[1]
            corners[place] += weight if first == second else -weight
    return [
        (tilted * cell * cell + y % cell * cell + x % cell, y // cell, x // cell, weight)
        for (y, x), weight in corners.items()
        if weight
    ]


def _stacked(probes: list[list[tuple[int, ...]]]) -> Array:
    terms = max(1, *map(len, probes))
    return np.array([probe + [(0, 0, 0, 0)] * (terms - len(probe)) for probe in probes])


def _haar_tree(tree: Tree, cell: int) -> tuple[Split, Array]:
    """Every node is tested, and the table holds the leaf that each set of results leads to."""
    probes = [_probe(node.pattern.rectangles, node.pattern.tilted, cell) for node in tree.nodes]
    # OpenCV goes right from the threshold on, and a test passes only above it.
    limits = np.array([node.rule[0] for node in tree.nodes], np.float32)
    thresholds = np.nextafter(limits, np.float32(-np.inf))

    def leaf(code: int, number: int = 0) -> float:
        node = tree.nodes[number]
        child = node.right if code >> number & 1 else node.left
        return leaf(code, child) if child > 0 else tree.leaves[-child]

    return Split(_stacked(probes), thresholds), np.array([leaf(c) for c in range(2 ** len(probes))])


def _lbp_stump(tree: Tree, cell: int) -> tuple[Split, Array]:
    """Eight tests, each whether a block's sum is at least the middle one's."""
    (node,) = tree.nodes
    x, y, width, height, _ = node.pattern.rectangles[0]
    middle = Rectangle(x + width, y + height, width, height, -1)
    probes = [
        _probe(
            [Rectangle(x + column * width, y + row * height, width, height), middle], False, cell
        )
        for row, column in _LBP_BLOCKS
    ]
    words, codes = np.array([int(word) % 2**32 for word in node.rule]), np.arange(256)
    goes_left = words[codes >> 5] >> (codes & 31) & 1
    table = np.where(goes_left, tree.leaves[-node.left], tree.leaves[-node.right])
    return Split(_stacked(probes), np.full(8, -0.5)), table
