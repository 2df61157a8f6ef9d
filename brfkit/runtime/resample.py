"""Resizing in integers, so that every runtime can get the same pixels."""

import numpy as np

from brfkit.kernels.jit import bare_kernel, inlined, jitable
from brfkit.kernels.simd import (
    BYTE_LANES,
    PERMUTE_SPAN,
    convert,
    load,
    load_clipped,
    pair_sums,
    permute,
    store,
    store_clipped,
)
from brfkit.kernels.workspace import ALIGNMENT, flat, take
from brfkit.support.arrays import Array, Bytes

MAX_RATIO = 1.999
"""The most that `resample` shrinks. Only an octave that is one pixel thin would need more."""

_PAIR_LANES = BYTE_LANES // 2
_RUN = PERMUTE_SPAN // 2
"""Output pixels whose sources one shuffle reaches, at a ratio below 2."""


@inlined
def halve(image: Bytes, halved: Bytes) -> None:
    """The rounded mean of each 2 x 2 block of (channels, H, W). An odd edge is dropped."""
    channels, height, width = image.shape
    source, target = flat(image), flat(halved)
    for channel in range(channels):
        for row in range(height // 2):
            upper = (channel * height + 2 * row) * width
            start = (channel * (height // 2) + row) * (width // 2)
            for x in range(0, width // 2, _PAIR_LANES):
                total = pair_sums(load_clipped(source, upper + 2 * x, BYTE_LANES))
                total += pair_sums(load_clipped(source, upper + width + 2 * x, BYTE_LANES))
                store_clipped(target, start + x, convert((total + 2) >> 2, np.uint8), target.size)


@inlined
def tap(position: int, ratio: float, size: int) -> tuple[int, int]:
    """The source pixel at or before an output pixel's centre, and its neighbour's share of 256."""
    source = min(max((position + 0.5) * ratio - 0.5, 0.0), size - 1.0)
    pixel = np.int32(source)
    return int(pixel), int(np.int32(np.rint((source - pixel) * 256)))


@inlined
def _blend(near: Array, far: Array, share: Array | int) -> Array:
    # near * (256 - share) + far * share fits 16 bits, so wrapping on the way does no harm.
    base = convert(near, np.uint16)
    mixed = (base << 8) + (convert(far, np.uint16) - base) * share
    return convert((mixed + 128) >> 8, np.uint8)  # type: ignore[no-any-return]


@jitable
def resample_bytes(source_width: int, width: int) -> int:
    """The scratch memory that `resample` needs."""
    return 7 * (width + _RUN) + 2 * (source_width + 2 * BYTE_LANES) + 4 * ALIGNMENT


@bare_kernel
def resample(
    image: Bytes, ratio: float, top: int, left: int, region: Bytes, scratch: Bytes
) -> None:
    """Fill `region` from `image` (channels, H, W) shrunk by `ratio`, which must be below 2.

    Bilinear between pixel centres, with weights in 256ths: first down the columns, then along
    the rows, each rounded to a byte. Outside the image, its edge repeats.
    """
    channels, height, width = region.shape
    _, source_height, source_width = image.shape
    padded_width = width + _RUN
    run_starts, scratch = take(scratch, padded_width, np.int32)
    steps, scratch = take(scratch, padded_width, np.uint8)
    shares, scratch = take(scratch, padded_width, np.uint16)
    for x in range(padded_width):
        pixel, shares[x] = tap(left + x, ratio, source_width)
        run_starts[x] = pixel
        steps[x] = pixel - run_starts[x - x % _RUN]

    source, target = flat(image), flat(region)
    # Two lines in turn: reading bytes back straight after storing them would stall.
    pitch = source_width + 2 * BYTE_LANES
    lines, _ = take(scratch, 2 * pitch, np.uint8)
    for row in range(channels * height + 1):
        if row < channels * height:
            y, share = tap(top + row % height, ratio, source_height)
            upper = (row // height * source_height + y) * source_width
            lower = upper + source_width * (share > 0)
            for x in range(run_starts[0], min(run_starts[width] + 2, source_width), BYTE_LANES):
                near = load_clipped(source, upper + x, BYTE_LANES)
                far = load_clipped(source, lower + x, BYTE_LANES)
                store(lines, row % 2 * pitch + x, _blend(near, far, share))
        if row > 0:
            for x in range(0, width, _RUN):
                start, step = (row - 1) % 2 * pitch + run_starts[x], load(steps, x, _RUN)
                near_run, far_run = permute(lines, start, step), permute(lines, start + 1, step)
                blended = _blend(near_run, far_run, load(shares, x, _RUN))
                store_clipped(target, (row - 1) * width + x, blended, target.size)
