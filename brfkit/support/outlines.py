"""Geometry of outlines: closed polygons, as (k, 2) arrays of x and y."""

import numpy as np

from brfkit.support.arrays import Floats, Mask
from brfkit.support.boxes import similar_pairs

_UPRIGHT_FILL = 0.98
"""A rectangle fills less of its upright box than this once it is turned by half a degree."""
_TOUCHING = 1e-6
"""Twice the area, in square pixels, below which three points count as lying on one line."""


def convex_hull(points: Floats) -> Floats:
    """The corners of the convex hull, clockwise on screen from the leftmost (Andrew's method)."""
    ordered = sorted(set(map(tuple, points.tolist())))
    hull: list[tuple[float, ...]] = []
    for sweep in ordered, ordered[::-1]:
        chain: list[tuple[float, ...]] = []
        for x, y in sweep:
            while len(chain) > 1:
                (x0, y0), (x1, y1) = chain[-2:]
                if (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) > _TOUCHING:
                    break
                chain.pop()
            chain.append((x, y))
        hull += chain[:-1]
    return np.array(hull or ordered, float).reshape(-1, 2)


def enclosed_area(outline: Floats) -> float:
    x, y = (outline - outline[0]).T
    return abs(float(x[:-1] @ y[1:] - x[1:] @ y[:-1])) / 2


def is_upright_rectangle(outline: Floats) -> bool:
    return enclosed_area(outline) >= _UPRIGHT_FILL * float(np.ptp(outline, axis=0).prod())


def outline_fault(outline: Floats) -> str:
    """What makes an outline useless, to follow the words "the outline"; or nothing."""
    if len(outline) < 3:
        return "has fewer than three points"
    if _crosses_itself(outline):
        return "crosses itself"
    return "" if enclosed_area(outline) > _TOUCHING else "has no area"


def _crosses_itself(outline: Floats) -> bool:
    """Edges that only touch do not count: tools join the parts of an object by a doubled line."""
    ends = np.concatenate([outline[1:], outline[:1]])
    # Each edge follows its own upright box, by which `similar_pairs` skips distant edges.
    edges = np.hstack([np.minimum(outline, ends), np.maximum(outline, ends), outline, ends])
    return len(similar_pairs(edges, edges, _crossings, 1)[0]) > 0


def _crossings(first: Floats, second: Floats) -> Floats:
    return (_separates(first, second) & _separates(second, first).T).astype(float)


def _separates(first: Floats, second: Floats) -> Mask:
    """(n, m): whether the line through each of `first` passes between the ends of `second`."""
    normals = (first[:, 6:] - first[:, 4:6])[:, ::-1] * (-1, 1)
    offsets = (normals * first[:, 4:6]).sum(axis=1, keepdims=True)
    start, end = normals @ second[:, 4:6].T - offsets, normals @ second[:, 6:].T - offsets
    return np.asarray((np.minimum(start, end) < -_TOUCHING) & (np.maximum(start, end) > _TOUCHING))
