"""Histograms of oriented gradients."""

import attrs
import numpy as np

from brfkit.features.hog_graph import hog_graph
from brfkit.features.hog_planes import (
    BRIGHTNESS,
    CONTRAST,
    DIRECTIONS,
    MAGNITUDE,
    REACH,
    HogKernel,
)
from brfkit.plugin import (
    COLUMN,
    PLANE,
    ROW,
    WEIGHT,
    Array,
    Bytes,
    Feature,
    Rng,
    SpecError,
    Tensor,
    Window,
    option,
    scratch_for,
)

_NEARBY_SHARE = 0.4
_LONE_SHARE = 0.1
"""Of the probes: those whose cells are at most two apart, and those that read just one."""


@attrs.frozen
class Hog(Feature):
    """Gradient directions, contrast and colour in small cells. A probe compares two cells.

    Unlike Dalal and Triggs' HOG, directions are signed, and each cell is divided once by the
    gradient energy around it, with no overlapping blocks. That keeps it in bytes.
    """

    name = "hog"
    uses_colour = True

    directions_only: bool = option(False, "Probe only the directions, as the ferns paper does.")

    def margin(self, cell: int) -> int:
        return REACH * cell + 1

    def planes(self, image: Bytes, cell: int) -> Array:
        if cell not in (2, 4):
            raise SpecError(f"window.cell: hog works with 2 or 4, not {cell}.")
        rows, columns = ((length - 2 * self.margin(cell)) // cell for length in image.shape[1:])
        planes, kernel = np.empty((BRIGHTNESS + len(image), rows, columns), np.uint8), self.kernel()
        kernel.planes(image, cell, planes, scratch_for(kernel, image, cell))
        return planes

    def kernel(self) -> HogKernel:
        return HogKernel()

    def onnx_planes(self, image: Tensor, cell: int) -> Tensor:
        return hog_graph(image, cell)

    def probes(self, window: Window, count: int, rng: Rng) -> Array:
        planes = np.arange(DIRECTIONS)
        if not self.directions_only:
            # Each of these says as much as a pair of opposite directions, so it is drawn twice.
            planes = np.append(planes, np.arange(CONTRAST, BRIGHTNESS + window.channels).repeat(2))
            planes = np.append(planes, MAGNITUDE)
        mixed, nearby, lone = rng.random((3, count)) < [[0.5], [_NEARBY_SHARE], [_LONE_SHARE]]
        extent = np.array([window.rows, window.columns])
        probes = np.empty((count, 2, 4), np.int16)
        first, second = probes[:, 0], probes[:, 1]
        probes[..., PLANE] = planes[rng.integers(len(planes), size=(count, 1))]
        mixed &= first[:, PLANE] < DIRECTIONS
        second[mixed, PLANE] = rng.integers(DIRECTIONS, size=mixed.sum())
        probes[..., ROW : COLUMN + 1] = rng.random((count, 2, 2)) * extent
        close = first[nearby, ROW : COLUMN + 1] + rng.integers(-2, 3, (nearby.sum(), 2))
        second[nearby, ROW : COLUMN + 1] = close.clip(0, extent - 1)
        probes[..., WEIGHT] = 1, -1
        second[lone & (not self.directions_only), WEIGHT] = 0
        return probes
