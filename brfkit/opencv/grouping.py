"""OpenCV's own grouping of the windows that survive, to the last bit."""

import numpy as np

from brfkit.plugin import Array, inlined, kernel
from brfkit.support.boxes import share_inside, similar_pairs

_GROUP_TOLERANCE = 0.2
"""The `eps` that detectMultiScale gives to groupRectangles."""


def group_rectangles(boxes: Array, weights: Array, min_neighbours: float) -> tuple[Array, ...]:
    """cv2.groupRectangles on (n, 4) x, y, width, height.

    Returns each group's box, its size, and the greatest of its members' `weights`.
    """
    if min_neighbours <= 0 or not len(boxes):
        return boxes, np.ones(len(boxes), np.int32), weights
    rightwards = np.argsort(boxes[:, 0], kind="stable")
    _, groups, counts = np.unique(
        _first_alike(boxes, rightwards), return_inverse=True, return_counts=True
    )
    sums = np.stack([np.bincount(groups, column) for column in boxes.T], axis=1).astype(np.float32)
    means = np.rint(sums * (np.float32(1) / counts.astype(np.float32))[:, None]).astype(np.int64)
    greatest = np.full(len(counts), -np.inf)
    np.maximum.at(greatest, groups, weights)
    means, counts, greatest = (own[counts > min_neighbours] for own in (means, counts, greatest))
    slack = np.rint(means[:, 2:] * _GROUP_TOLERANCE)
    near, far = means[:, :2], means[:, :2] + means[:, 2:]
    grown = np.hstack([near - slack, far + slack])
    inner, outer, _ = similar_pairs(np.hstack([near, far]).astype(float), grown, share_inside, 1)
    weaker = (counts[outer] > np.maximum(3, counts[inner])) | (counts[inner] < 3)
    kept = np.setdiff1d(np.arange(len(means)), inner[weaker & (inner != outer)])
    return means[kept], counts[kept], greatest[kept]


@inlined
def _root(parents: Array, index: int) -> int:
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index


@kernel
def _first_alike(boxes: Array, rightwards: Array) -> Array:
    """For each box, the lowest index in its group. Boxes whose edges all nearly agree share one.

    rightwards: the boxes' indices in order of x.
    """
    parents = np.arange(len(boxes))
    for rank, one in enumerate(rightwards):
        x, y, width, height = boxes[one, 0], boxes[one, 1], boxes[one, 2], boxes[one, 3]
        for other in rightwards[rank + 1 :]:
            across, down = boxes[other, 0] - x, boxes[other, 1] - y
            if across > _GROUP_TOLERANCE * (width + height) * 0.5:
                break
            wider, taller = boxes[other, 2] - width, boxes[other, 3] - height
            limit = _GROUP_TOLERANCE * (width + min(wider, 0) + height + min(taller, 0)) * 0.5
            if max(abs(across), abs(down), abs(across + wider), abs(down + taller)) <= limit:
                first, second = _root(parents, one), _root(parents, other)
                parents[max(first, second)] = min(first, second)
    for index in range(len(boxes)):
        parents[index] = _root(parents, index)
    return parents
