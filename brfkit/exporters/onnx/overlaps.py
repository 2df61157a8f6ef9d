"""Finding the pairs of candidates that overlap, and by how much."""

from typing import NamedTuple

import numpy as np

from brfkit.exporters.onnx.candidates import Candidates
from brfkit.exporters.onnx.oriented import OrientedBoxes
from brfkit.exporters.onnx.rotated_overlap import shared_areas
from brfkit.plugin import Tensor


class Pairs(NamedTuple):
    """first, second: int64 (pairs,), places in the two lists that were compared. Then areas."""

    first: Tensor
    second: Tensor
    shared: Tensor
    union: Tensor
    second_area: Tensor


class Overlaps:
    """Compares some candidates with others, by their oriented boxes if they have them.

    Measuring every pair would be slow, so one matrix product first picks those whose circumcircles
    meet. For centres c and d and radii r and s, that is (r + s)^2 - |c - d|^2 > 0, which is the dot
    product of (2c, 2r, r^2 - |c|^2, 1) and (d, s, 1, s^2 - |d|^2).
    """

    def __init__(self, candidates: Candidates, by_label: bool) -> None:
        """`by_label`: whether only candidates of the same class can overlap."""
        graph = candidates.boxes.graph
        self._edges = x1, y1, x2, y2 = candidates.boxes.columns(4)
        self._labels = candidates.labels if by_label else None
        self._oriented = OrientedBoxes.of(candidates.oriented) if candidates.oriented else None
        x, y, width, height = (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1
        self._areas = (
            self._oriented.length * self._oriented.breadth if self._oriented else width * height
        )
        radius = (width * width + height * height).op("Sqrt") / 2
        power, one = radius * radius - x * x - y * y, x * 0 + 1
        self._as_first = graph.table(x * 2, y * 2, radius * 2, power, one)
        self._as_second = graph.table(x, y, radius, one, power)

    def between(self, firsts: Tensor, seconds: Tensor) -> Pairs:
        """The pairs whose upright boxes meet, out of two lists of indices into the candidates."""
        closeness = self._as_first.take(firsts).op("Gemm", self._as_second.take(seconds), transB=1)
        near, count = (closeness > 0).reshape(-1).nonzero(), seconds.length().maximum(1)
        first = near / count
        second = near - first * count

        ones, others = firsts.at(first), seconds.at(second)
        x1, y1, x2, y2 = ((edge.at(ones), edge.at(others)) for edge in self._edges)
        across, down = (
            Tensor.minimum(*far) - Tensor.maximum(*near) for near, far in ((x1, x2), (y1, y2))
        )
        meets = (across > 0) & (down > 0)
        if self._labels:
            meets &= self._labels.at(ones).equals(self._labels.at(others))
        meeting = meets.nonzero()
        first, second, ones, others = (own.at(meeting) for own in (first, second, ones, others))

        if self._oriented:
            shared = shared_areas(
                OrientedBoxes(*(field.at(ones) for field in self._oriented)),
                OrientedBoxes(*(field.at(others) for field in self._oriented)),
            )
        else:
            shared = (across * down).at(meeting)
        area = self._areas.at(others)
        return Pairs(first, second, shared, self._areas.at(ones) + area - shared, area)


def sums_at(places: Tensor, values: Tensor, count: Tensor) -> Tensor:
    """float64 (count,): the sum of the values at each place. True counts as 1."""
    zeros = places.graph.constant([0.0]).op("Expand", count)
    return zeros.op("ScatterElements", places, values.cast(np.float64), reduction="add")
