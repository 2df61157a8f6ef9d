"""The planes that imported cascades read."""

import attrs
import numpy as np

from brfkit.features.haar import Haar
from brfkit.features.haar_graph import integral_graph, inverse_contrast_graph, phases_graph
from brfkit.features.haar_planes import deal_phases, integral_image, inverse_contrast
from brfkit.plugin import Array, Bytes, Tensor, Window, kernel, option

MIN_CONTRAST = 10.0
"""OpenCV rejects a Haar window whose standard deviation is no more than this."""


@attrs.frozen
class OpenCvPlanes(Haar):
    """Integral images for cascades imported from OpenCV. To train, use haar."""

    name = "opencv"

    min_contrast: float = option(MIN_CONTRAST, "As for haar.", 0, 128)
    normalised: bool = option(
        True, "Divide by the window's contrast, as Haar does and LBP does not."
    )
    tilted: bool = option(False, "Add the planes of the 45-degree integral image.")
    spare_rows: int = option(0, "Pixels by which the cells are taller than the true window.", 0, 7)
    spare_columns: int = option(0, "Likewise, wider.", 0, 7)

    def planes(self, image: Bytes, cell: int) -> Array:
        upright = integral_image(image[0])
        integrals = (upright, _tilted_integral(upright)) if self.tilted else (upright,)
        return deal_phases(integrals, cell)

    def gains(self, image: Bytes, window: Window) -> Array | None:
        if not self.normalised:
            return None
        return inverse_contrast(image[0], window.cell, *self._true_size(window), self.gain_limit)

    def onnx_planes(self, image: Tensor, cell: int) -> Tensor:
        upright = integral_graph(image.take(0).cast(np.int32))
        planes = phases_graph(upright, cell)
        return planes.join(phases_graph(_tilted_graph(upright), cell)) if self.tilted else planes

    def onnx_gains(self, image: Tensor, window: Window) -> Tensor | None:
        if not self.normalised:
            return None
        return inverse_contrast_graph(
            image.take(0), window.cell, *self._true_size(window), self.gain_limit
        )

    def _true_size(self, window: Window) -> tuple[int, int]:
        return max(window.height - self.spare_rows, 2), max(window.width - self.spare_columns, 2)


@kernel
def _tilted_integral(upright: Array) -> Array:
    """OpenCV's tilted integral, but for a constant on each diagonal, which rectangles cancel.

    It is the difference of each row's running sums, added up along the two diagonals. In the flat
    array, those are steps of one row less a pixel, and one row and a pixel.
    """
    height, width = upright.shape
    flat = upright.reshape(-1)
    rising, falling = np.zeros_like(flat), np.zeros_like(flat)
    for start in range(width, height * width, width - 1):
        count = min(width - 1, height * width - start)
        here, above = flat[start : start + count], flat[start - width :]
        target, earlier = rising[start:], rising[start - width + 1 :]
        for x in range(count):
            target[x] = earlier[x] + here[x] - above[x]
    for start in range(width + 1, height * width, width + 1):
        count = min(width + 1, height * width - start)
        here, above = flat[start - 1 : start - 1 + count], flat[start - 1 - width :]
        target, earlier = falling[start:], falling[start - width - 1 :]
        for x in range(count):
            target[x] = earlier[x] + here[x] - above[x]
    for index in range(len(flat)):
        rising[index] -= falling[index]
    return rising.reshape(height, width)


def _tilted_graph(upright: Tensor) -> Tensor:
    """As `_tilted_integral`."""
    height, width = upright.length(0), upright.length(1)
    size, graph = height * width, upright.graph
    row_sums = (upright[1:] - upright[:-1]).reshape(-1)

    def diagonal_sums(delay: Tensor, step: Tensor) -> Tensor:
        lines = size / step + 2
        padded = row_sums.op(
            "Pad", graph.integers([delay, lines * step - delay - row_sums.length()])
        )
        return padded.reshape(lines, step).op("CumSum", np.int64(0)).reshape(-1)[:size]

    return (diagonal_sums(width, width - 1) - diagonal_sums(width + 1, width + 1)).reshape(
        height, width
    )
