"""Moving each edge of a surviving window's box to where the object's seems to be."""

from typing import Any

import attrs
import numpy as np

from brfkit.arrays import Array, Floats, frozen_copy
from brfkit.errors import ModelError
from brfkit.kernels.jit import kernel
from brfkit.runtime.scan import lay_out

MOST_SHIFT = 0.3
"""Of the box's side. It keeps every box the right way round."""


@attrs.frozen(eq=False)
class BoxRegression:
    """Shifts of x1, y1, x2 and y2, in sides of the window's box, that are linear in some probes.

    probes: int16 (count, terms, 4), as in `Split`.
    coefficients: float32 (count + 1, 4). The last row is the constant.
    """

    probes: Array = attrs.field(converter=frozen_copy)
    coefficients: Array = attrs.field(converter=frozen_copy)

    def __attrs_post_init__(self) -> None:
        probes, coefficients = self.probes, self.coefficients
        if not (
            probes.dtype == np.int16
            and probes.shape[2:] == (4,)
            and probes.size
            and coefficients.dtype == np.float32
            and coefficients.shape == (len(probes) + 1, 4)
            and np.isfinite(coefficients).all()
        ):
            raise ModelError("a box regression's arrays do not fit together")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.probes, self.coefficients)

    def shifts(self, planes: Array, gains: Array | None, survivors: Floats) -> Floats:
        """(n, 4) for what `scan_planes` found in these planes."""
        return _shifts(planes, gains, survivors, self.probes, self.coefficients)


@kernel
def _shifts(
    planes: Array, gains: Array | None, survivors: Floats, probes: Array, coefficients: Array
) -> Floats:
    _, height, width = planes.shape
    offsets, weights = lay_out(probes, height, width)
    values, terms, count = planes.reshape(-1), probes.shape[1], len(survivors)
    corners, factors = np.empty(count, np.uint64), np.ones(count, np.float32)
    for window in range(count):
        row, column = int(survivors[window, 0]), int(survivors[window, 1])
        corners[window] = row * width + column
        if gains is not None:
            factors[window] = gains[row, column]

    shifts, sums = np.zeros((4, count)), np.empty(count, np.int32)
    for probe in range(len(probes)):
        sums[:] = 0
        for term in range(probe * terms, (probe + 1) * terms):
            offset, weight = np.uint64(offsets[term]), weights[term]
            for window in range(count):
                sums[window] += weight * values[corners[window] + offset]
        for edge in range(4):
            coefficient = np.float64(coefficients[probe, edge])
            for window in range(count):
                shifts[edge, window] += np.float32(sums[window]) * factors[window] * coefficient
    for edge in range(4):
        for window in range(count):
            shift = shifts[edge, window] + coefficients[-1, edge]
            shifts[edge, window] = min(max(shift, -MOST_SHIFT), MOST_SHIFT)
    return shifts.T
