"""Integral images and window contrast as ONNX graphs."""

import numpy as np

from brfkit.plugin import Tensor


def integral_graph(values: Tensor) -> Tensor:
    """(H, W) to (H + 1, W + 1), in the same integer dtype."""
    return values.op("Pad", [1, 1, 0, 0]).op("CumSum", np.int64(0)).op("CumSum", np.int64(1))


def phases_graph(integral: Tensor, cell: int) -> Tensor:
    """As `deal_phases`, for one integral image."""
    padded = integral.op("Pad", [0, 0, cell - 1, cell - 1])
    rows, columns = padded.length(0) / cell, padded.length(1) / cell
    dealt = padded.reshape(rows, cell, columns, cell).transpose(1, 3, 0, 2)
    return dealt.reshape(cell * cell, rows, columns)


def inverse_contrast_graph(
    image: Tensor, cell: int, height: int, width: int, limit: float
) -> Tensor:
    """As `inverse_contrast`."""

    def window_sums(values: Tensor) -> Tensor:
        integral = integral_graph(values)
        tall = integral[height - 1 : -1 : cell] - integral[1 : 1 - height : cell]
        return (tall[:, width - 1 : -1 : cell] - tall[:, 1 : 1 - width : cell]).cast(np.float64)

    pixels, area = image.cast(np.int64), (height - 2) * (width - 2)
    sums = window_sums(pixels)
    spreads = window_sums(pixels * pixels) * area - sums * sums
    gains = (spreads.like(1) / spreads.op("Sqrt")).cast(np.float32)
    return gains.where(gains.cast(np.float64) * area < limit, 0)
