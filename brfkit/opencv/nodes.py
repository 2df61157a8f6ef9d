"""One node of an OpenCV tree as tests on the planes of an integral image."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from brfkit.opencv.cascade_file import Rectangle, TreeNode
from brfkit.plugin import Array, Split

type Probe = list[tuple[int, ...]]
"""The plane, row, column and weight of each term."""

_LBP_BLOCKS = (1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2), (0, 1), (0, 0)
"""Row and column of the block behind each bit of an LBP code, lowest first."""
_ABOVE_GOES_RIGHT = np.array([False, True])
_LARGEST_WEIGHT, _LARGEST_SUM = 8000, 2**31 / 255
"""A corner that three rectangles share fits 16 bits, and a weighted sum of pixels fits 32."""


class NodeTests(NamedTuple):
    """Tests `probe > threshold`, whose results make a code, and which codes go to the right."""

    probes: list[Probe]
    thresholds: list[float]
    goes_right: Array


def lower_node(node: TreeNode, is_lbp: bool, cell: int) -> NodeTests:
    return _lbp_tests(node, cell) if is_lbp else _haar_test(node, cell)


def split_of(nodes: Sequence[NodeTests]) -> Split:
    """The tests of all these nodes, in order."""
    probes = [probe for node in nodes for probe in node.probes]
    terms = max(1, *map(len, probes))
    padded = [probe + [(0, 0, 0, 0)] * (terms - len(probe)) for probe in probes]
    return Split(padded, [threshold for node in nodes for threshold in node.thresholds])


def _haar_test(node: TreeNode, cell: int) -> NodeTests:
    rectangles, scale = node.pattern.rectangles, _whole_scale(node.pattern.rectangles)
    # OpenCV goes right from the threshold on, and a test passes only above it.
    threshold = np.nextafter(np.float32(node.rule[0] * scale), np.float32(-np.inf))
    probe = _probe(rectangles, node.pattern.tilted, cell, scale)
    return NodeTests([probe], [float(threshold)], _ABOVE_GOES_RIGHT)


def _whole_scale(rectangles: Sequence[Rectangle]) -> int:
    """The factor that makes the weights whole, as probes need, or the largest that fits."""
    if all(own.weight == int(own.weight) for own in rectangles):
        return 1
    reach = sum(abs(own.weight) * 2 * own.width * own.height for own in rectangles)
    heaviest = max(1, *(abs(own.weight) for own in rectangles))
    most = max(int(min(_LARGEST_WEIGHT / heaviest, _LARGEST_SUM / max(reach, 1))), 1)
    fractions = [Fraction(own.weight).limit_denominator(most) for own in rectangles]
    return min(math.lcm(*(fraction.denominator for fraction in fractions)), most)


def _lbp_tests(node: TreeNode, cell: int) -> NodeTests:
    """Eight tests, each whether a block's sum is at least the middle one's."""
    x, y, width, height, _ = node.pattern.rectangles[0]
    middle = Rectangle(x + width, y + height, width, height, -1)
    blocks = [Rectangle(x + j * width, y + i * height, width, height) for i, j in _LBP_BLOCKS]
    words, codes = np.array([int(word) % 2**32 for word in node.rule]), np.arange(256)
    goes_left = words[codes >> 5] >> (codes & 31) & 1
    probes = [_probe([block, middle], False, cell, 1) for block in blocks]
    return NodeTests(probes, [-0.5] * len(probes), goes_left == 0)


def _probe(rectangles: Iterable[Rectangle], tilted: bool, cell: int, scale: int) -> Probe:
    """Terms for a weighted sum of rectangles, with shared corners merged."""
    corners: Counter[tuple[int, int]] = Counter()
    for x, y, width, height, weight in rectangles:
        along, down = ((width, width), (height, -height)) if tilted else ((0, width), (height, 0))
        for first, second, sign in (0, 0, 1), (0, 1, -1), (1, 0, -1), (1, 1, 1):
            place = y + first * along[0] + second * down[0], x + first * along[1] + second * down[1]
            corners[place] += sign * round(weight * scale)
    return [
        (tilted * cell * cell + y % cell * cell + x % cell, y // cell, x // cell, weight)
        for (y, x), weight in corners.items()
        if weight
    ]
