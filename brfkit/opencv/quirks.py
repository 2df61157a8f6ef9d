"""OpenCV's own resize, grey conversion and grouping, to the last bit."""

import numpy as np

from brfkit.plugin import Array, Bytes, inlined, kernel
from brfkit.runtime.resample import tap
from brfkit.support.boxes import share_inside, similar_pairs

_GROUP_TOLERANCE = 0.2


@kernel
def grey_from_bgr(image: Bytes) -> Bytes:
    grey = np.empty(image.shape[:2], np.uint8)
    for y in range(len(image)):
        for x in range(image.shape[1]):
            blue, green, red = image[y, x, 0], image[y, x, 1], image[y, x, 2]
            grey[y, x] = (3735 * blue + 19235 * green + 9798 * red + (1 << 14)) >> 15
    return grey


@kernel
def resize_exact(image: Bytes, height: int, width: int, canvas: tuple[int, int]) -> Bytes:
    """INTER_LINEAR_EXACT, into the top left corner of zeros of the shape `canvas`."""
    source_height, source_width = image.shape
    resized = np.zeros(canvas, np.uint8)
    lefts, shares = np.empty(width, np.uint32), np.empty(width, np.uint32)
    for x in range(width):
        lefts[x], shares[x] = tap(x, 1 / (width / source_width), source_width)
    line, near, far = (
        np.zeros(source_width + 1, np.uint16),
        np.empty_like(lefts),
        np.empty_like(lefts),
    )
    for y in range(height):
        top, share = tap(y, 1 / (height / source_height), source_height)
        upper, lower, target = image[top], image[min(top + 1, source_height - 1)], resized[y]
        for x in range(source_width):
            line[x] = upper[x] * (256 - share) + lower[x] * share
        for x in range(width):
            near[x], far[x] = line[lefts[x]], line[lefts[x] + np.uint32(1)]
        for x in range(width):
            mixed = np.uint32(near[x] * np.uint32(256 - shares[x]) + far[x] * shares[x] + 32768)
            target[x] = mixed >> 16
    return resized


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
