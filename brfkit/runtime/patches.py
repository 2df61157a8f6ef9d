"""Cutting a patch out of the pyramid at any position, stretch and angle, in integers."""

import math
from typing import Any, NamedTuple

import numpy as np

from brfkit.kernels.jit import bare_kernel, inlined, jitable
from brfkit.kernels.products import WORD_LANES
from brfkit.kernels.simd import (
    PERMUTE_SPAN,
    convert,
    gather_words,
    lane_numbers,
    maximum,
    minimum,
    permute,
    store_clipped,
)
from brfkit.kernels.workspace import flat
from brfkit.runtime.octaves import Octaves, octave
from brfkit.support.arrays import Bytes

ONE = 1 << 16
"""A pixel, in the fixed point of positions."""

FINEST_STEP = 0.75
"""An octave is chosen in which the patch's pixels are this to twice this far apart, on average."""

MOST_STEP = 32.0
"""In pixels of the octave. It keeps the positions within one patch in 32 bits."""

FAR = 2.0**29
"""Positions further than this from the image are taken to be just that far."""


class Placement(NamedTuple):
    """Where a patch lies: its centre, and how far one of its pixels goes along a row and down a
    column, all in image pixels."""

    x: float
    y: float
    along_x: float
    along_y: float
    down_x: float
    down_y: float


@jitable
def placement_around(box: Any, size: int, context: float, is_mirrored: bool) -> Placement:
    """For an upright patch in which `size` pixels cover `context` times each side of a box."""
    across, down = (box.x2 - box.x1) * context / size, (box.y2 - box.y1) * context / size
    across = -across if is_mirrored else across
    return Placement((box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2, across, 0.0, 0.0, down)


@inlined
def _fixed_step(step: float, factor: int) -> int:
    return math.floor(min(max(step / factor, -MOST_STEP), MOST_STEP) * ONE)


@inlined
def _fixed_corner(centre: float, factor: int, steps: int, side: int) -> int:
    """The first pixel's position, counted from the centre of the octave's first pixel."""
    return math.floor(min(max(centre / factor - 0.5, -FAR), FAR) * ONE) - (steps * (side - 1) >> 1)


@inlined
def _taps(positions: Any, origin: int, length: int) -> tuple[Any, Any]:
    """The pixel at or before each position, and its neighbour's share of 256. The edge repeats."""
    pixels = (positions >> 16) + origin
    inside = minimum(maximum(pixels, 0), length - 1)
    # All ones where 0 <= pixel < length - 1, by the sign bits.
    has_neighbour = ((pixels - (length - 1)) & (pixels ^ -1)) >> 31
    return inside, (positions >> 8) & 255 & has_neighbour


@inlined
def _tap(position: int, origin: int, length: int) -> tuple[int, int]:
    """As `_taps`, for one position."""
    pixel = (position >> 16) + origin
    return min(max(pixel, 0), length - 1), (position >> 8 & 255) * (0 <= pixel < length - 1)


@inlined
def _blend(near: Any, far: Any, share: Any) -> Any:
    return (near << 8) + (far - near) * share


@inlined
def _gathered_pairs(pixels: Bytes, places: Any, share: Any) -> Any:
    words = gather_words(pixels, places)
    return _blend(words & 255, words >> 8 & 255, share)


@inlined
def _shuffled_pairs(pixels: Bytes, start: int, offsets: Any, share: Any) -> Any:
    """As `_gathered_pairs`, and several times as quick, for places that lie close together."""
    near, far = permute(pixels, start, offsets), permute(pixels, start + 1, offsets)
    return _blend(convert(near, np.int32), convert(far, np.int32), share)


@inlined
def _store_blend(
    patch: Bytes, channel: int, place: int, above: Any, below: Any, share: Any
) -> None:
    blended, area = (_blend(above, below, share) + ONE // 2) >> 16, patch.shape[1] ** 2
    store_clipped(
        flat(patch), channel * area + place, convert(blended, np.uint8), (channel + 1) * area
    )


@bare_kernel
def cut_patch(octaves: Octaves, placement: Placement, patch: Bytes) -> None:
    """Fill (channels, side, side) `patch` by bilinear interpolation, rounded once."""
    area = abs(placement.along_x * placement.down_y - placement.along_y * placement.down_x)
    wanted = 0
    while area >= 4 * FINEST_STEP**2 and wanted < 31:
        area, wanted = area / 4, wanted + 1
    source, factor, start = octave(octaves, wanted)
    (channels, side, _), (_, height, width) = patch.shape, source.shape
    along_x, along_y = (
        _fixed_step(placement.along_x, factor),
        _fixed_step(placement.along_y, factor),
    )
    down_x, down_y = _fixed_step(placement.down_x, factor), _fixed_step(placement.down_y, factor)
    left, first_x = divmod(_fixed_corner(placement.x, factor, along_x + down_x, side), ONE)
    top, first_y = divmod(_fixed_corner(placement.y, factor, along_y + down_y, side), ONE)

    is_upright = along_y == down_x == 0 and 0 <= along_x * WORD_LANES <= (PERMUTE_SPAN - 1) * ONE
    # From the right, so that what runs past a row's end is overwritten.
    for column in range((side - 1) // WORD_LANES * WORD_LANES, -1, -WORD_LANES):
        columns = lane_numbers(WORD_LANES) + column
        if is_upright:
            x, x_share = _taps(columns * along_x + first_x, left, width)
            leftmost, _ = _tap(column * along_x + first_x, left, width)
            offsets = convert(x - leftmost, np.uint8)
            for row in range(side):
                line, share = _tap(first_y + row * down_y, top, height)
                for channel in range(channels):
                    at = start + (channel * height + line) * width + leftmost
                    above = _shuffled_pairs(octaves.memory, at, offsets, x_share)
                    below = _shuffled_pairs(
                        octaves.memory, at + (share > 0) * width, offsets, x_share
                    )
                    _store_blend(patch, channel, row * side + column, above, below, share)
            continue
        for row in range(side):
            x, x_share = _taps(columns * along_x + (first_x + row * down_x), left, width)
            y, y_share = _taps(columns * along_y + (first_y + row * down_y), top, height)
            upper = y * width + x
            lower = upper + minimum(y_share, 1) * width
            for channel in range(channels):
                pixels = octaves.memory[start + channel * height * width :]
                above = _gathered_pairs(pixels, upper, x_share)
                below = _gathered_pairs(pixels, lower, x_share)
                _store_blend(patch, channel, row * side + column, above, below, y_share)
