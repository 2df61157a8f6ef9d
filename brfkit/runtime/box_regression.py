"""Moving each edge of a surviving window's box to where the object's seems to be."""

import numpy as np

from brfkit.kernels.jit import inlined
from brfkit.kernels.workspace import take
from brfkit.model.box_regression import MOST_SHIFT
from brfkit.runtime.scan import Sweep
from brfkit.support.arrays import Array, Bytes


@inlined
def edge_shifts(
    sweep: Sweep, offsets: Array, weights: Array, coefficients: Array, shifts: Array, scratch: Bytes
) -> None:
    """Fill (4, survivors) `shifts` as a `BoxRegression` says, with zeros if it has no probes.

    offsets, weights: (probes, terms). coefficients: (probes + 1, 4), or more rows.
    """
    (probes, terms), count = weights.shape, shifts.shape[1]
    sums, scratch = take(scratch, count, np.int32)
    responses, _ = take(scratch, count, np.float32)
    for edge in range(4):
        for window in range(count):
            shifts[edge, window] = 0
    for probe in range(probes):
        for window in range(count):
            sums[window] = 0
        for term in range(terms):
            values, weight = sweep.planes[offsets[probe, term] :], weights[probe, term]
            for window in range(count):
                sums[window] += weight * values[np.uint32(sweep.places[window])]
        for window in range(count):
            responses[window] = sums[window]
        for window in range(count if sweep.has_gains else 0):
            responses[window] *= sweep.gains[sweep.places[window]]
        for edge in range(4):
            coefficient = np.float64(coefficients[probe, edge])
            for window in range(count):
                shifts[edge, window] += responses[window] * coefficient
    for edge in range(4 if probes else 0):
        for window in range(count):
            shift = shifts[edge, window] + coefficients[probes, edge]
            shifts[edge, window] = min(max(shift, -MOST_SHIFT), MOST_SHIFT)
