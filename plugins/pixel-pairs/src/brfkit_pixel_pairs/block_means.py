"""The feature's kernel, which makes detection one compiled call and lets models export natively."""

from typing import NamedTuple

import numpy as np

from brfkit.plugin import ALIGNMENT, Bytes, bare_kernel, take


class BlockMeans(NamedTuple):
    sizes: int

    def scratch_bytes(self, channels: int, height: int, width: int, cell: int) -> int:
        return 4 * (2 * width + 1) + 2 * ALIGNMENT

    def planes(self, image: Bytes, cell: int, planes: Bytes, scratch: Bytes) -> None:
        channels = len(image)
        for size in range(self.sizes):
            unused, side = (self.sizes - 1 - size) * cell, (2 * size + 1) * cell
            for channel in range(channels):
                plane = planes[size * channels + channel]
                _block_means(image[channel], unused, side, cell, plane, scratch)


@bare_kernel
def _block_means(
    pixels: Bytes, start: int, side: int, stride: int, means: Bytes, scratch: Bytes
) -> None:
    """The mean, rounded down, of blocks of side x side pixels, the first at (start, start)."""
    width, per_pixel = pixels.shape[1], 1 / (side * side)
    column_sums, scratch = take(scratch, width, np.int32)
    running_sums, _ = take(scratch, width + 1, np.int32)
    for row in range(len(means)):
        for x in range(width):
            column_sums[x] = 0
        for y in range(start + row * stride, start + row * stride + side):
            line = pixels[y]
            for x in range(width):
                column_sums[x] += line[x]
        total = running_sums[0] = 0
        for x in range(width):
            total += column_sums[x]
            running_sums[x + 1] = total
        for column in range(means.shape[1]):
            left = start + column * stride
            block = np.int32(running_sums[left + side] - running_sums[left])
            # Half a step up, so that rounding error cannot take a whole mean below itself.
            means[row, column] = int((block + 0.5) * per_pixel)
