"""Geometry of (n, 4) boxes: x1, y1, x2, y2, with the far edge exclusive."""

from collections.abc import Callable

import numpy as np

from brfkit.support.arrays import Array, Floats

type Similarity = Callable[[Floats, Floats], Floats]
"""Takes n and m boxes and gives (n, m). It must be low for boxes that do not touch."""

_BLOCK = 512


def sides(boxes: Floats) -> Floats:
    """(n, 2): width and height."""
    return boxes[:, 2:] - boxes[:, :2]


def centres(boxes: Floats) -> Floats:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def areas(boxes: Floats) -> Floats:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def box_corners(boxes: Floats) -> Floats:
    """(n, 4, 2): x and y clockwise round each box, from its top left."""
    return boxes.reshape(-1, 4)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]


def intersections(first: Floats, second: Floats) -> Floats:
    def shared(axis: int) -> Floats:
        far = np.minimum(first[:, axis + 2, None], second[:, axis + 2])
        return np.asarray(far - np.maximum(first[:, axis, None], second[:, axis])).clip(0)

    return shared(0) * shared(1)


def iou(first: Floats, second: Floats) -> Floats:
    shared = intersections(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-12)


def share_inside(first: Floats, second: Floats) -> Floats:
    """The share of each of `first` that lies in each of `second`."""
    return intersections(first, second) / np.maximum(areas(first), 1e-12)[:, None]


def similar_pairs(
    first: Floats, second: Floats, similarity: Similarity, least: float
) -> tuple[Array, Array, Floats]:
    """Indices into both, and the similarity, of the pairs that reach `least`.

    Boxes are compared a strip at a time, so crowded images need no n x m matrix.
    """
    found = [(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))]
    downwards = np.argsort(first[:, 1], kind="stable")
    for start in range(0, len(first) if len(second) else 0, _BLOCK):
        strip = downwards[start : start + _BLOCK]
        boxes = first[strip]
        near = np.flatnonzero((second[:, 3] >= boxes[0, 1]) & (second[:, 1] <= boxes[:, 3].max()))
        values = similarity(boxes, second[near])
        rows, columns = np.nonzero(values >= least)
        found.append((strip[rows], near[columns], values[rows, columns]))
    in_first, in_second, values = (np.concatenate(part) for part in zip(*found, strict=True))
    return in_first, in_second, values


def best_similarity(first: Floats, second: Floats, similarity: Similarity) -> Floats:
    """For each of `first`, its greatest similarity to any of `second`, or 0."""
    best = np.zeros(len(first))
    if len(first) * len(second) <= _BLOCK**2 // 8:
        return similarity(first, second).max(axis=1, initial=0) if len(second) else best
    in_first, _, values = similar_pairs(first, second, similarity, 1e-9)
    np.maximum.at(best, in_first, values)
    return best
