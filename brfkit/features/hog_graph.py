"""HOG planes as an ONNX graph. Every float32 in it is exact: a whole number over a power of two."""

from functools import cache
from itertools import product
from typing import Any

import numpy as np

from brfkit.features.hog_planes import ENERGY_FLOOR, GAIN, REACH
from brfkit.plugin import Tensor


def hog_graph(image: Tensor, cell: int) -> Tensor:
    """As `HogKernel.planes`, whose sums are four times a cell's mean."""
    batch = image.op("Unsqueeze", [0])

    def cell_sums(blocks: Tensor) -> Tensor:
        return blocks if cell == 2 else _pooled(blocks, 2, strides=[2, 2]).floor()

    votes = _votes(batch[:, :1])
    magnitude = cell_sums(votes[0].op("Sum", *votes[1:]))
    tones = cell_sums(_pooled(batch[:, :, 1:-1, 1:-1], 2, strides=[2, 2]) * 4)
    # Boxes of 2 and 2 weigh cells 1 2 1, and of 2 and 4 weigh them 1 2 2 2 1. A convolution would
    # be slower. Gains get a rim of one cell, so that nine planes need no cropping of their own.
    boxed = [_pooled(plane, 2) for plane in [*map(cell_sums, votes), magnitude]]
    energy = _pooled(boxed[-1], 4, pads=[1] * 4, count_include_pad=1) * 64
    gain = (image.like(GAIN) / (energy + ENERGY_FLOOR)).floor() * 2**-12
    # A plane at a time stays in cache. A product beyond float32's whole numbers is beyond 255 too.
    first, *others = (_bytes(_pooled(plane, 2) * gain) for plane in boxed)
    directions = first.join(*others, axis=1)[:, :, 1:-1, 1:-1]

    centres = tones[:, :, REACH:-REACH, REACH:-REACH]
    difference = centres[:, :1] * 16 - (_pooled(_pooled(tones[:, :1], 2), 4) * 16).floor()
    contrast = (difference * gain[:, :, 1:-1, 1:-1] * 2**-5).cast(np.int32).cast(np.float32) + 128
    planes = directions.join(_bytes(contrast), (centres * 0.25).cast(np.uint8), axis=1)
    return planes.op("Squeeze", [0]).cast(np.float32)


def _votes(brightness: Tensor) -> list[Tensor]:
    """For each direction, its sums over blocks of 2 x 2 pixels, leaving a rim of one pixel.

    Each of a block's pixels gets tensors of its own, since adding is much quicker than pooling.
    """
    phases = brightness.op("SpaceToDepth", blocksize=2)

    @cache
    def pixel(y: int, x: int) -> Tensor:
        phase = y % 2 * 2 + x % 2
        rows, columns = (slice(1, None) if own > 1 else slice(-1) for own in (y, x))
        return phases[:, phase : phase + 1, rows, columns]

    sums: list[Tensor] = []
    for y, x in product((1, 2), repeat=2):
        across, down = pixel(y, x + 1) - pixel(y, x - 1), pixel(y + 1, x) - pixel(y - 1, x)
        east, south = across.op("Relu"), down.op("Relu")
        parts = [east, south, east - across, south - down]
        parts += [parts[turn].minimum(parts[(turn + 1) % 4]) for turn in range(4)]
        sums = list(map(Tensor.__add__, sums, parts, strict=True)) if sums else parts
    # An axis gets what its two diagonals leave, which can be worked out once for each block.
    compass, diagonals = sums[:4], sums[4:]
    axes = [compass[turn] - diagonals[turn] - diagonals[turn - 1] for turn in range(4)]
    return [vote for pair in zip(axes, diagonals, strict=True) for vote in pair]


def _pooled(planes: Tensor, side: int, **attributes: Any) -> Tensor:
    return planes.op("AveragePool", kernel_shape=[side, side], **attributes)


def _bytes(values: Tensor) -> Tensor:
    """Rounded down, which a cast does in a third of the time that Floor takes."""
    return values.clip(0, 255).cast(np.uint8)
