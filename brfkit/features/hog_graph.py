"""HOG planes as an ONNX graph. Every float32 in it is exact: a whole number over a power of two."""

import numpy as np

from brfkit.features.hog_planes import DIRECTIONS, ENERGY_FLOOR, GAIN, REACH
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
    gradients = in_quarters(votes[0].join(*votes[1:], votes[0].op("Sum", *votes[1:]), axis=1))
    magnitude, tones = gradients[:, DIRECTIONS:], in_quarters(cell_means(batch[:, :, 1:-1, 1:-1]))
    gain = (image.like(GAIN) / (_blur(magnitude, 4) + ENERGY_FLOOR)).floor() * 2**-16
    # A product beyond float32's whole numbers is also beyond 255.
    smooth = _blur(gradients[:, :, 1:-1, 1:-1], 2)
    directions = (smooth * gain).floor().clip(0, 255)
    centres = tones[:, :, REACH:-REACH, REACH:-REACH]
    difference = centres[:, :1] * 64 - (_blur(tones[:, :1], 4) * 0.25).floor()
    contrast = (difference * gain * 0.5).cast(np.int32).cast(np.float32) + 128
    return directions.join(contrast.clip(0, 255), centres.floor(), axis=1).op("Squeeze", [0])


def _blur(planes: Tensor, side: int) -> Tensor:
    """The kernel's weighted sum of cell sums, which are four times the means.

    A box of 2 and then one of `side` make its weights: 1 2 1, or 1 2 2 2 1. A convolution would
    take several times as long.
    """
    for size in 2, side:
        planes = planes.op("AveragePool", kernel_shape=[size, size])
    return planes * (16 * side**2)
