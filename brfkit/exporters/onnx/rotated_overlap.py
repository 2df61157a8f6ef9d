"""The area that pairs of oriented boxes share, step for step as in runtime/rotated_overlap.py."""

from brfkit.exporters.onnx.oriented import OrientedBoxes
from brfkit.plugin import Tensor, conventions


def shared_areas(first: OrientedBoxes, second: OrientedBoxes) -> Tensor:
    """(n,). The four edges of each second box are worked on together, as (4, n)."""
    graph, across, down = first.x.graph, second.x - first.x, second.y - first.y
    cos = second.cos * first.cos + second.sin * first.sin
    sin = second.sin * first.cos - second.cos * first.sin
    along = second.length * graph.constant([[-0.5], [0.5], [0.5], [-0.5], [-0.5]])
    aside = second.breadth * graph.constant([[-0.5], [-0.5], [0.5], [0.5], [-0.5]])
    x = along * cos - aside * sin + (across * first.cos + down * first.sin)
    y = along * sin + aside * cos + (down * first.cos - across * first.sin)
    areas = _edge_areas(x[:4], y[:4], x[1:], y[1:], first.length / 2, first.breadth / 2)
    return (areas.take(0) + areas.take(1) + areas.take(2) + areas.take(3)).maximum(0)


def _edge_areas(
    x1: Tensor, y1: Tensor, x2: Tensor, y2: Tensor, right: Tensor, bottom: Tensor
) -> Tensor:
    start, end = _clamped(y1, bottom), _clamped(y2, bottom)
    first, last = (x1 + (x2 - x1) * (y - y1) / (y2 - y1) for y in (start, end))
    sloping = (_clamped_integral(last, right) - _clamped_integral(first, right)) / (last - first)
    mean_x = _clamped(first, right).where(abs(last - first) < conventions.STRAIGHT, sloping)
    return ((end - start) * mean_x).where(abs(end - start) > 0, 0)


def _clamped(values: Tensor, limit: Tensor) -> Tensor:
    return values.maximum(-limit).minimum(limit)


def _clamped_integral(x: Tensor, limit: Tensor) -> Tensor:
    inside = abs(x).minimum(limit)
    return inside * (abs(x) - inside / 2)
