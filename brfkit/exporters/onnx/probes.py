"""Reading probes' terms out of flattened planes, as a graph."""

import numpy as np

from brfkit.plugin import (
    COLUMN,
    PLANE,
    ROW,
    Array,
    Tensor,
)


def flat_offsets(probes: Array, planes: Tensor) -> Tensor:
    """int32 (...): where terms (4, ...) lie in flattened `planes`, from a window's corner."""
    plane, row, column = (
        planes.graph.constant(probes[axis]).cast(np.int32) for axis in (PLANE, ROW, COLUMN)
    )
    height, width = (planes.length(axis).cast(np.int32) for axis in (1, 2))
    return (plane * height + row) * width + column


def fetch(values: Tensor, places: Tensor) -> Tensor:
    """values[places] for flat values. onnxruntime's plain Gather is several times slower."""
    shape = places.op("Shape", dtype=np.int64)
    return values.at(places.reshape(-1)).op("Reshape", shape, allowzero=1)
