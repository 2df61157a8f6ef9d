"""Box regression as a graph."""

import numpy as np

from brfkit.exporters.onnx.probes import fetch, flat_offsets
from brfkit.model.box_regression import MOST_SHIFT, BoxRegression
from brfkit.model.cascade import WEIGHT
from brfkit.model.graph import Tensor


def shifts(
    regression: BoxRegression, planes: Tensor, gains: Tensor | None, windows: Tensor
) -> Tensor:
    """As `BoxRegression.shifts`, for windows given as in `scan`."""
    graph, probes = planes.graph, regression.probes.transpose(2, 1, 0)
    places = windows.reshape(-1, 1, 1) + flat_offsets(probes, planes)
    terms = fetch(planes.reshape(-1), places) * probes[WEIGHT]
    responses: Tensor = terms.op("ReduceSum", [1], keepdims=0).cast(np.float32)
    if gains is not None:
        responses *= gains.reshape(-1).op("GatherElements", windows).reshape(-1, 1)
    slopes, constant = regression.coefficients[:-1], regression.coefficients[-1]
    linear = responses.cast(np.float64).op("MatMul", graph.constant(slopes).cast(np.float64))
    return (linear + linear.like(constant)).clip(-MOST_SHIFT, MOST_SHIFT)
