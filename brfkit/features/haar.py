"""Viola and Jones' rectangle features."""

import attrs
import numpy as np

from brfkit.features.haar_planes import integral_phases, inverse_contrast
from brfkit.plugin import Array, Bytes, Feature, Rng, Window, option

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
        return integral_phases(image[0], cell)

    def gains(self, image: Bytes, window: Window) -> Array:
        limit = 1 / self.min_contrast if self.min_contrast else np.inf
        return inverse_contrast(image[0], window.cell, window.height, window.width, limit)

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
    """Probes for a grid of weighted blocks, given (n, 2) top left pixels and block sizes, y first."""
    corner_weights = np.diff(np.diff(np.pad(shape, 1), axis=0), axis=1)
    steps = np.argwhere(corner_weights)
    (rows, columns), (down, across) = np.moveaxis(
        np.divmod(corners[:, None] + blocks[:, None] * steps, cell), -1, 1
    )
    weights = np.broadcast_to(corner_weights[corner_weights != 0], rows.shape)
    return np.stack([down * cell + across, rows, columns, weights], axis=-1).astype(np.int16)
