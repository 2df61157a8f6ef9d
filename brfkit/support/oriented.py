"""Oriented boxes, as (n, 5) rectangles or as (n, 4, 2) corners.

A rectangle is centre x, centre y, long side, short side, angle. The angle is the direction of the
long side, in degrees in [-90, 90), from the x axis towards the y axis: clockwise on screen.
Corners run clockwise on screen, from centre - long / 2 * (cos, sin) - short / 2 * (-sin, cos).
"""

import numpy as np

from brfkit.support.arrays import Floats
from brfkit.support.boxes import centres, sides
from brfkit.support.outlines import convex_hull

_CORNER_SIGNS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
_EQUAL = 1e-9
"""Lengths and areas that differ by less than this share are equal but for rounding."""


def standard_rectangles(rectangles: Floats) -> Floats:
    """Centre x, centre y, width, height and any angle of the width, put in the form above.

    A square has no long side, so it takes the angle in [-45, 45).
    """
    x, y, width, height, angles = rectangles.T
    long, short = np.maximum(width, height), np.minimum(width, height)
    period = np.where(long - short <= _EQUAL * long, 90, 180)
    # Without rounding, a vertical side could come out as either -90 or 89.999...
    angles = np.round(angles + 90 * (height > width), 9)
    return np.column_stack([x, y, long, short, (angles + period / 2) % period - period / 2])


def upright_rectangles(boxes: Floats) -> Floats:
    """(n, 4) boxes as rectangles. A wide box has the angle 0, and a tall one -90."""
    return standard_rectangles(
        np.column_stack([centres(boxes), sides(boxes), np.zeros(len(boxes))])
    )


def rectangle_corners(rectangles: Floats) -> Floats:
    """(n, 4, 2): x and y of each corner."""
    radians = np.radians(rectangles[:, 4])
    cos, sin = np.cos(radians), np.sin(radians)
    axes = np.stack([cos, sin, -sin, cos], axis=1).reshape(-1, 2, 2)
    offsets: Floats = (_CORNER_SIGNS * rectangles[:, None, 2:4] / 2) @ axes
    return rectangles[:, None, :2] + offsets


def boxes_around(corners: Floats) -> Floats:
    """(n, 4): the upright box around each set of points in (n, k, 2)."""
    return np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1)


def least_area_rectangle(points: Floats) -> Floats:
    """(5,): the smallest rectangle around (k, 2) points, of which at least two differ.

    One of its sides lies along an edge of the convex hull, so each edge is tried. Of equal areas,
    as around a triangle, the longest rectangle is taken.
    """
    hull = convex_hull(points)
    edges = np.roll(hull, -1, axis=0) - hull
    directions = np.arctan2(edges[:, 1], edges[:, 0])
    along = np.column_stack([np.cos(directions), np.sin(directions)])
    across = along[:, ::-1] * (-1, 1)
    # The hull reaches furthest towards a direction at the start of its first edge that has turned
    # a quarter turn past it. Looking that edge up keeps the work at k log k.
    turned = (directions - directions[0]) % (2 * np.pi)
    front, top, back = (
        hull[np.searchsorted(turned, (turned + quarters * np.pi / 2) % (2 * np.pi)) % len(hull)]
        for quarters in (1, 2, 3)
    )
    widths, heights = ((front - back) * along).sum(axis=1), ((top - hull) * across).sum(axis=1)
    areas = np.abs(widths * heights)
    best = np.argmax(np.maximum(widths, heights) * (areas <= areas.min() * (1 + _EQUAL)))
    centre = along[best] * (back[best] @ along[best] + widths[best] / 2)
    centre += across[best] * (hull[best] @ across[best] + heights[best] / 2)
    rectangle = [*centre, widths[best], heights[best], np.degrees(directions[best])]
    return np.asarray(standard_rectangles(np.array([rectangle]))[0])
