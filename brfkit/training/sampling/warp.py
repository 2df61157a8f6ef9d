"""Cutting shifted, scaled and turned patches out of images."""

import math
from typing import NamedTuple

import numpy as np

from brfkit.kernels.jit import inlined, kernel
from brfkit.runtime.octaves import Octaves, octave
from brfkit.runtime.pyramid import Pyramid
from brfkit.support.arrays import Array, Bytes, Floats

_ONE = 1 << 16
"""A pixel, in fixed point with 16 bits of fraction."""


class Pose(NamedTuple):
    """Where a patch lies in an image.

    x, y: its centre. shrink_x, shrink_y: image pixels to one of its pixels; a negative shrink_x
    mirrors it. angle: radians.
    """

    x: float
    y: float
    shrink_x: float
    shrink_y: float
    angle: float = 0.0


def cut_patch(pyramid: Pyramid, pose: Pose, shape: tuple[int, int, int], reflect: bool) -> Bytes:
    """A (channels, height, width) patch, from the octave that the scanner would resample.

    Beyond the image, pixels repeat its edge as in the scanner, or with `reflect` mirror it.
    """
    patches = np.empty((1, *shape), np.uint8)
    fill_patches(pyramid.octaves, np.array([pose], float), np.array([reflect]), patches)
    return patches[0]  # type: ignore[no-any-return]


@kernel
def fill_patches(octaves: Octaves, poses: Floats, reflect: Array, patches: Bytes) -> None:
    """As `cut_patch`, for (n, 5) fields of poses. One call leaves the GIL to other threads."""
    _, channels, height, width = patches.shape
    for index, (x, y, shrink_x, shrink_y, angle) in enumerate(poses):
        wanted = math.floor(math.log2(math.sqrt(abs(shrink_x * shrink_y))) + 1e-9)
        pixels, factor, _ = octave(octaves, wanted)
        cos, sin = math.cos(angle) / factor, math.sin(angle) / factor
        along, down = (shrink_x * cos, shrink_x * sin), (-shrink_y * sin, shrink_y * cos)
        left = x / factor - 0.5 - (along[0] * (width - 1) + down[0] * (height - 1)) / 2
        top = y / factor - 0.5 - (along[1] * (width - 1) + down[1] * (height - 1)) / 2
        _warp(pixels[:channels], (left, top), along, down, reflect[index], patches[index])


@inlined
def _inside(position: int, size: int, reflect: bool) -> int:
    last = (size - 1) * _ONE
    if reflect:
        position = last - abs(last - abs(position))
    return min(max(position, 0), last)


@kernel
def _warp(
    image: Bytes,
    origin: tuple[float, float],
    along: tuple[float, float],
    down: tuple[float, float],
    reflect: bool,
    patch: Bytes,
) -> None:
    channels, height, width = image.shape
    _, rows, columns = patch.shape
    corners, shares = np.empty(rows * columns, np.uint32), np.empty((2, rows * columns), np.int32)
    x_step, y_step = int(along[0] * _ONE), int(along[1] * _ONE)
    for row in range(rows):
        x_start = int((origin[0] + row * down[0]) * _ONE)
        y_start = int((origin[1] + row * down[1]) * _ONE)
        for column in range(columns):
            x = _inside(x_start + column * x_step, width, reflect)
            y = _inside(y_start + column * y_step, height, reflect)
            left, top = min(x >> 16, max(width - 2, 0)), min(y >> 16, max(height - 2, 0))
            place = np.uint64(row * columns + column)
            corners[place] = top * width + left
            shares[0, place], shares[1, place] = (x >> 8) - (left << 8), (y >> 8) - (top << 8)

    right, below = min(width - 1, 1), min(height - 1, 1) * width
    near = np.empty((4, rows * columns), np.uint8)
    for channel in range(channels):
        source, target = image[channel].reshape(-1), patch[channel].reshape(-1)
        for at in range(rows * columns):
            corner = np.uint64(corners[at])
            near[0, at], near[1, at] = source[corner], source[corner + np.uint64(right)]
            corner += np.uint64(below)
            near[2, at], near[3, at] = source[corner], source[corner + np.uint64(right)]
        for at in range(rows * columns):
            across, lower_share = shares[0, at], shares[1, at]
            upper = np.int32(near[0, at] * (256 - across) + near[1, at] * across)
            lower = np.int32(near[2, at] * (256 - across) + near[3, at] * across)
            target[at] = np.int32(upper * (256 - lower_share) + lower * lower_share + 32768) >> 16
