"""The planes that cascades imported from OpenCV read."""

import attrs
import numpy as np

from brfkit.features.haar import Haar
from brfkit.features.haar_graph import integral_graph, inverse_contrast_graph, phases_graph
from brfkit.features.haar_planes import HaarKernel, IntegralKernel
from brfkit.plugin import Tensor, Window, option


@attrs.frozen
class OpenCvPlanes(Haar):
    """Integral images for cascades imported from OpenCV. To train, use haar."""

    name = "opencv"

    min_contrast: float = option(10.0, "As for haar.", 0, 128)
    normalised: bool = option(
        True, "Divide by the window's contrast, as Haar does and LBP does not."
    )
    tilted: bool = option(False, "Add the planes of the 45-degree integral image.")
    spare_rows: int = option(0, "Pixels by which the cells are taller than the true window.", 0, 7)
    spare_columns: int = option(0, "Likewise, wider.", 0, 7)

    def kernel(self) -> HaarKernel | IntegralKernel:
        if not self.normalised:
            return IntegralKernel(self.tilted)
        return HaarKernel(self.tilted, self.gain_limit, self.spare_rows, self.spare_columns)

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


def _tilted_graph(upright: Tensor) -> Tensor:
    """OpenCV's tilted integral, as the kernel computes it."""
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
