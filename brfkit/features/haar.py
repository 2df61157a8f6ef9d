"""Viola and Jones' rectangle features."""

import attrs
import numpy as np

from brfkit.features.haar_graph import integral_graph, inverse_contrast_graph, phases_graph
from brfkit.features.haar_planes import HaarKernel, IntegralKernel
from brfkit.plugin import Array, Bytes, Feature, Rng, Tensor, Window, option, scratch_for

SHAPES = (
    [[-1, 1]],
    [[-1], [1]],
    [[-1, 2, -1]],
    [[-1], [2], [-1]],
    [[1, -1], [-1, 1]],
)
"""The weight of each equal block. They sum to zero, so that brightness cancels."""

_CORNERS = 9
"""The most terms in a probe: four blocks have this many corners in the integral image."""


@attrs.frozen
class Haar(Feature):
    """Differences of two, three or four rectangles, over the window's standard deviation.

    As in OpenCV, that deviation leaves out a border of one pixel. Learners draw a bounded random
    pool from all rectangles, instead of trying every one.
    """

    name = "haar"

    min_contrast: float = option(
        0.0, "Reject windows whose standard deviation is no more than this. OpenCV has 10.", 0, 128
    )

    def kernel(self) -> HaarKernel | IntegralKernel:
        return HaarKernel(False, self.gain_limit)

    def planes(self, image: Bytes, cell: int) -> Array:
        kernel, (_, height, width) = self.kernel(), image.shape
        shape = (1 + kernel.tilted) * cell * cell, height // cell + 1, width // cell + 1
        planes = np.empty(shape, np.int32)
        kernel.planes(image, cell, planes, scratch_for(kernel, image, cell))
        return planes

    def gains(self, image: Bytes, window: Window) -> Array | None:
        kernel, cell, (_, height, width) = self.kernel(), window.cell, image.shape
        if not isinstance(kernel, HaarKernel):
            return None
        shape = (height - window.height) // cell + 1, (width - window.width) // cell + 1
        gains, scratch = np.empty(shape, np.float32), scratch_for(kernel, image, cell)
        kernel.gains(image, cell, window.height, window.width, gains, scratch)
        return gains

    def onnx_planes(self, image: Tensor, cell: int) -> Tensor:
        return phases_graph(integral_graph(image.take(0).cast(np.int32)), cell)

    def onnx_gains(self, image: Tensor, window: Window) -> Tensor | None:
        cell, height, width = window.cell, window.height, window.width
        return inverse_contrast_graph(image.take(0), cell, height, width, self.gain_limit)

    @property
    def gain_limit(self) -> float:
        """A window's area times its gain must be below this."""
        return 1 / self.min_contrast if self.min_contrast else np.inf

    def probes(self, window: Window, count: int, rng: Rng) -> Array:
        extent = np.array([window.height, window.width])
        shapes = [shape for shape in map(np.array, SHAPES) if (shape.shape <= extent).all()]
        kinds = rng.integers(len(shapes), size=count)
        probes = np.zeros((count, _CORNERS, 4), np.int16)
        for kind, shape in enumerate(shapes):
            chosen = np.flatnonzero(kinds == kind)
            # Uniform over all placements: a small block fits in more places than a large one.
            shares = 1 - np.sqrt(1 - rng.random((len(chosen), 2)))
            blocks = 1 + (shares * (extent // shape.shape)).astype(int)
            corners = rng.integers(extent - blocks * shape.shape + 1)
            terms = rectangle_probes(shape, corners, blocks, window.cell)
            probes[chosen, : terms.shape[1]] = terms
        return probes


def rectangle_probes(shape: Array, corners: Array, blocks: Array, cell: int) -> Array:
    """Probes for a grid of weighted blocks, from (n, 2) top left pixels and sizes, y first."""
    corner_weights = np.diff(np.diff(np.pad(shape, 1), axis=0), axis=1)
    steps = np.argwhere(corner_weights)
    (rows, columns), (down, across) = np.divmod(
        (corners[:, None] + blocks[:, None] * steps).transpose(2, 0, 1), cell
    )
    weights = np.broadcast_to(corner_weights[corner_weights != 0], rows.shape)
    return np.stack([down * cell + across, rows, columns, weights], axis=-1).astype(np.int16)
