"""Differences between the mean tones of two blocks of pixels."""

import attrs
import numpy as np

from brfkit.plugin import (
    COLUMN,
    PLANE,
    ROW,
    WEIGHT,
    Array,
    Bytes,
    Feature,
    Rng,
    Tensor,
    Window,
    option,
    scratch_for,
)
from brfkit_pixel_pairs.block_means import BlockMeans


@attrs.frozen
class PixelPairs(Feature):
    """A probe compares the mean of one channel in two square blocks of the same size.

    There is a plane for each size of block and channel. Blocks are centred on the cells.
    """

    name = "pixel-pairs"
    uses_colour = True

    sizes: int = option(2, "Sizes of block: one cell wide, three cells, five, and so on.", 1, 3)
    reach: int = option(4, "The most cells between the two blocks, along each axis.", 1, 256)

    def margin(self, cell: int) -> int:
        return (self.sizes - 1) * cell

    def planes(self, image: Bytes, cell: int) -> Array:
        rows, columns = ((length - 2 * self.margin(cell)) // cell for length in image.shape[1:])
        planes, kernel = np.empty((self.sizes * len(image), rows, columns), np.uint8), self.kernel()
        kernel.planes(image, cell, planes, scratch_for(kernel, image, cell))
        return planes

    def kernel(self) -> BlockMeans:
        return BlockMeans(self.sizes)

    def onnx_planes(self, image: Tensor, cell: int) -> Tensor:
        first, *others = (
            _block_means_graph(image[:, inner, inner], side, cell)
            for inner, side in self._blocks(cell)
        )
        return first.join(*others)

    def probes(self, window: Window, count: int, rng: Rng) -> Array:
        extent = np.array([window.rows, window.columns])
        first = rng.integers(extent, size=(count, 2))
        second = rng.integers(
            np.maximum(first - self.reach, 0), np.minimum(first + self.reach + 1, extent)
        )
        probes = np.empty((count, 2, 4), np.int16)
        probes[..., PLANE] = rng.integers(self.sizes * window.channels, size=(count, 1))
        probes[..., ROW : COLUMN + 1] = np.stack([first, second], axis=1)
        # On uint8 planes, these weights let the scanner stay in bytes.
        probes[..., WEIGHT] = 1, -1
        return probes

    def _blocks(self, cell: int) -> list[tuple[slice, int]]:
        """For each size: the part of an axis that its blocks cover, and their side in pixels."""
        unused = range(self.margin(cell), -1, -cell)
        return [
            (slice(edge, -edge or None), (2 * size + 1) * cell) for size, edge in enumerate(unused)
        ]


def _block_means_graph(image: Tensor, side: int, stride: int) -> Tensor:
    batch = image.op("Unsqueeze", [0])
    means = batch.op("AveragePool", kernel_shape=[side, side], strides=[stride, stride])
    # Half a step up, so that rounding error cannot take a whole mean below itself.
    return (means + 0.5 / (side * side)).floor().op("Squeeze", [0])
