"""Box regression as a graph."""

import numpy as np

from brfkit.exporters.onnx.probes import fetch, flat_offsets
from brfkit.plugin import (
    WEIGHT,
    BoxRegression,
    Tensor,
    conventions,
)


def shifts(
    regression: BoxRegression, planes: Tensor, gains: Tensor | None, windows: Tensor
) -> Tensor:
    """float64 (n, 4) as `edge_shifts` gives them, for windows given as in `scan`."""
    graph, probes = planes.graph, regression.probes.transpose(2, 1, 0)
    places = windows.reshape(-1, 1, 1) + flat_offsets(probes, planes)
    terms = fetch(planes.reshape(-1), places) * probes[WEIGHT]
    responses: Tensor = terms.op("ReduceSum", [1], keepdims=0).cast(np.float32)
    if gains is not None:
        responses *= gains.reshape(-1).at(windows).reshape(-1, 1)
    slopes, constant = regression.coefficients[:-1], regression.coefficients[-1]
    linear = responses.cast(np.float64).op("MatMul", graph.constant(slopes).cast(np.float64))
    return (linear + linear.like(constant)).clip(-conventions.MOST_SHIFT, conventions.MOST_SHIFT)
