"""An image's pixels, halved again and again, end to end in one block of memory.

Pixels are (channels, H, W): brightness and, with three channels, two colour differences. Brightness
Y is (77 R + 150 G + 29 B + 128) >> 8. The differences are (B - Y + 256) >> 1 and
(R - Y + 256) >> 1, so both are 128 in a grey image.
"""

from typing import NamedTuple

import numpy as np

from brfkit.kernels.jit import bare_kernel, inlined, jitable
from brfkit.kernels.workspace import ALIGNMENT, take
from brfkit.runtime.resample import halve
from brfkit.support.arrays import Bytes

BRIGHTNESS_WEIGHTS = 77, 150, 29


class Picture(NamedTuple):
    """A caller's image: rows that start `row_bytes` apart in flat, read-only `pixels`.

    pixel_bytes: 1 for grey, 3 for colour, or 4 for colour and a byte that is not used.
    """

    pixels: Bytes
    row_bytes: int
    pixel_bytes: int
    is_bgr: bool


class Octaves(NamedTuple):
    """The octaves of an image of height x width, less the first `finest` of them."""

    memory: Bytes
    channels: int
    height: int
    width: int
    finest: int


@jitable
def octaves_bytes(channels: int, height: int, width: int) -> int:
    """Enough for all octaves, and for reading a little past the last pixel."""
    total = ALIGNMENT
    while min(height, width) >= 1:
        total += channels * height * width + ALIGNMENT
        height, width = height // 2, width // 2
    return total


@jitable
def octave(octaves: Octaves, wanted: int) -> tuple[Bytes, int, int]:
    """The octave that is halved `wanted` times, or the nearest that there is.

    Returns its pixels, the factor by which it is shrunk, and where it starts in the memory.
    """
    number, channels = octaves.finest, octaves.channels
    height, width = octaves.height >> number, octaves.width >> number
    pixels, rest = take(octaves.memory, (channels, height, width), np.uint8)
    while number < wanted and min(height, width) >= 2:
        number, height, width = number + 1, height // 2, width // 2
        pixels, rest = take(rest, (channels, height, width), np.uint8)
    return pixels, 1 << number, len(octaves.memory) - len(rest) - pixels.size


@inlined
def _separate_colours(line: Bytes, step: int, is_bgr: bool, pixels: Bytes, row: int) -> None:
    first_weight, green_weight, last_weight = BRIGHTNESS_WEIGHTS
    if is_bgr:
        first_weight, last_weight = last_weight, first_weight
    brightness = pixels[0, row]
    for x in range(len(brightness)):
        outer = np.uint16(first_weight * line[step * x] + last_weight * line[step * x + 2])
        brightness[x] = np.uint16(outer + green_weight * line[step * x + 1] + 128) >> 8
    if len(pixels) == 3:
        first, last = pixels[1 if is_bgr else 2, row], pixels[2 if is_bgr else 1, row]
        for x in range(len(brightness)):
            offset = np.uint16(256 - brightness[x])
            first[x] = np.uint16(line[step * x] + offset) >> 1
            last[x] = np.uint16(line[step * x + 2] + offset) >> 1


@bare_kernel
def fill_first_octave(picture: Picture, octaves: Octaves) -> None:
    pixels, _, _ = octave(octaves, 0)
    channels, height, width = pixels.shape
    for row in range(height):
        line = picture.pixels[row * picture.row_bytes :]
        # A constant step lets LLVM use vectors.
        if picture.pixel_bytes == 3:
            _separate_colours(line, 3, picture.is_bgr, pixels, row)
        elif picture.pixel_bytes == 4:
            _separate_colours(line, 4, picture.is_bgr, pixels, row)
        else:
            for channel in range(channels):
                target = pixels[channel, row]
                for x in range(width):
                    target[x] = 128 if channel else line[x]


@bare_kernel
def fill_other_octaves(octaves: Octaves) -> None:
    pixels, number = octave(octaves, 0)[0], octaves.finest
    while min(pixels.shape[1], pixels.shape[2]) >= 2:
        number += 1
        halved, _, _ = octave(octaves, number)
        halve(pixels, halved)
        pixels = halved
