"""HOG planes as an ONNX graph. Every float32 in it is exact: a whole number over a power of two."""

import numpy as np

from brfkit.features.hog_planes import ENERGY_FLOOR, GAIN, REACH
from brfkit.plugin import Tensor


def hog_graph(image: Tensor, cell: int) -> Tensor:
    """As `hog_planes`."""
    batch = image.op("Unsqueeze", [0])
    brightness = batch[:, :1]
    right, left = brightness[:, :, 1:-1, 2:], brightness[:, :, 1:-1, :-2]
    below, above = brightness[:, :, 2:, 1:-1], brightness[:, :, :-2, 1:-1]
    across, down = right - left, below - above
    east, south = across.op("Relu"), down.op("Relu")
    compass = [east, south, east - across, south - down]

    def cell_means(values: Tensor) -> Tensor:
        return values.op("AveragePool", kernel_shape=[cell, cell], strides=[cell, cell])

    def in_quarters(means: Tensor) -> Tensor:
        return means if cell == 2 else (means * 4).floor() * 0.25

    # An axis gets what its two diagonals leave, which can be worked out once for each cell.
    diagonals = [cell_means(compass[turn].minimum(compass[(turn + 1) % 4])) for turn in range(4)]
    axes = [cell_means(compass[turn]) - diagonals[turn] - diagonals[turn - 1] for turn in range(4)]
    votes = [vote for pair in zip(axes, diagonals, strict=True) for vote in pair]
    magnitude = in_quarters(votes[0].op("Sum", *votes[1:]))
    tones = in_quarters(cell_means(batch[:, :, 1:-1, 1:-1]))
    gain = (image.like(GAIN) / (_blurred(magnitude, 4) * 256 + ENERGY_FLOOR)).floor() * 2**-10
    # A plane at a time stays in cache. A product beyond float32's whole numbers is beyond 255 too.
    first, *others = (
        (_blurred(plane[:, :, 1:-1, 1:-1], 2) * gain).floor().clip(0, 255)
        for plane in [*map(in_quarters, votes), magnitude]
    )
    centres = tones[:, :, REACH:-REACH, REACH:-REACH]
    difference = centres[:, :1] * 64 - (_blurred(tones[:, :1], 4) * 64).floor()
    contrast = (difference * gain * 2**-7).cast(np.int32).cast(np.float32) + 128
    return first.join(*others, contrast.clip(0, 255), centres.floor(), axis=1).op("Squeeze", [0])


def _blurred(planes: Tensor, side: int) -> Tensor:
    """The weighted mean of neighbouring cells, which is the kernel's sum over 16 * side ** 2.

    A box of 2 and then one of `side` make its weights: 1 2 1, or 1 2 2 2 1. A convolution would
    take several times as long.
    """
    for size in 2, side:
        planes = planes.op("AveragePool", kernel_shape=[size, size])
    return planes
