"""The area that two oriented boxes share."""

from typing import Any

from brfkit.kernels.jit import jitable

STRAIGHT = 1e-6
"""An edge that moves less than this many pixels along an axis counts as parallel to the other."""


@jitable
def _clamped_integral(x: float, limit: float) -> float:
    """The integral from 0 to x of clip(x, -limit, limit)."""
    inside = min(abs(x), limit)
    return inside * (abs(x) - inside / 2)


@jitable
def _edge_area(x1: float, y1: float, x2: float, y2: float, right: float, bottom: float) -> float:
    """The integral of x dy along an edge that is pressed into |x| <= right, |y| <= bottom."""
    start, end = min(max(y1, -bottom), bottom), min(max(y2, -bottom), bottom)
    if start == end:
        return 0.0
    first, last = x1 + (x2 - x1) * (start - y1) / (y2 - y1), x1 + (x2 - x1) * (end - y1) / (y2 - y1)
    if abs(last - first) < STRAIGHT:
        return (end - start) * min(max(first, -right), right)
    rise = _clamped_integral(last, right) - _clamped_integral(first, right)
    return (end - start) * rise / (last - first)


@jitable
def shared_area(first: Any, second: Any) -> float:
    """Of two records that have a centre `x` and `y`, a `length`, a `breadth`, `cos` and `sin`.

    The second's outline is pressed into the first box, and Green's theorem gives the area that it
    then encloses. Unlike clipping polygons, this needs no list of points and no special cases.
    """
    cos, sin = float(first.cos), float(first.sin)
    across, down = float(second.x) - float(first.x), float(second.y) - float(first.y)
    x, y = across * cos + down * sin, down * cos - across * sin
    cos, sin = second.cos * cos + second.sin * sin, second.sin * cos - second.cos * sin
    along_x, along_y = second.length * cos, second.length * sin
    aside_x, aside_y = -second.breadth * sin, second.breadth * cos
    x, y, area = x - (along_x + aside_x) / 2, y - (along_y + aside_y) / 2, 0.0
    for _ in range(4):
        area += _edge_area(x, y, x + along_x, y + along_y, first.length / 2, first.breadth / 2)
        x, y = x + along_x, y + along_y
        along_x, along_y, aside_x, aside_y = aside_x, aside_y, -along_x, -along_y
    return max(area, 0.0)
