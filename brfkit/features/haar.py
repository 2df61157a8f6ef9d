"""Viola and Jones' rectangle features."""

import attrs
import numpy as np

from brfkit.features.haar_graph import integral_graph, inverse_contrast_graph, phases_graph
from brfkit.features.haar_planes import deal_phases, integral_image, inverse_contrast
from brfkit.plugin import Array, Bytes, Feature, Rng, Tensor, Window, option

SHAPES = (
    [[-1, 1]],
    [[-1], [1]],
    [[-1, 2, -1]],
    [[-1], [2], [-1]],
    [[1, -1], [-1, 1]],
)
"""The weight of each equal block. They sum to zero, so that brightness cancels."""

_CORNERS = 9


@attrs.frozen
class Haar(Feature):
    """Differences of two, three or four rectangles, over the window's standard deviation.

    The normalisation is OpenCV's: see `inverse_contrast`. Learners draw a bounded random pool
    from all rectangles, instead of trying every one.
    """

    name = "haar"

    min_contrast: float = option(
        0.0, "Reject windows whose standard deviation is no more than this. OpenCV has 10.", 0, 128
    )

    def planes(self, image: Bytes, cell: int) -> Array:
        return deal_phases((integral_image(image[0]),), cell)

    def gains(self, image: Bytes, window: Window) -> Array | None:
        return inverse_contrast(image[0], window.cell, window.height, window.width, self.gain_limit)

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
