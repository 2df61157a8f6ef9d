"""Moving each edge of a surviving window's box to where the object's seems to be."""

import numpy as np

from brfkit.kernels.jit import kernel
from brfkit.model.box_regression import MOST_SHIFT
from brfkit.runtime.scan import lay_out
from brfkit.support.arrays import Array, Floats


@kernel
def shifts(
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
