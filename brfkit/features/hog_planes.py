"""The kernel that turns pixels into HOG planes, a row of cells at a time."""

from typing import Any

import numpy as np

from brfkit.kernels.jit import inlined, kernel
from brfkit.kernels.simd import (
    BYTE_LANES,
    convert,
    excess,
    load,
    load_clipped,
    minimum,
    pair_sums,
    splat,
    store,
    store_clipped,
)
from brfkit.support.arrays import Array, Bytes

DIRECTIONS = 8
MAGNITUDE, CONTRAST, BRIGHTNESS = range(DIRECTIONS, DIRECTIONS + 3)
"""Planes after the directions. Those of the image's own channels start at BRIGHTNESS."""

REACH = 2
"""Cells on each side that a cell's values depend on."""

ENERGY_FLOOR = 576
"""Added to a cell's energy, which is 256 times the mean gradient, so flat areas stay faint."""
GAIN = 2**25
"""Over the floor, this must fit 16 bits. A cell of average magnitude comes out at 128."""
_LANES = BYTE_LANES // 2
_RING = 8
"""Rows of cell sums kept at once; they stay in the first-level cache."""


@inlined
def _sum_gradients(
    pixels: Bytes, corner: int, width: int, cell: int, sums: Array, start: int, pitch: int
) -> None:
    """Sum each direction over `cell` rows and pairs of columns, for one register of pixels.

    A gradient is split between the axis and the diagonal on either side of it, which is linear
    interpolation between bins with no arctangent.
    """
    east = south_east = south = south_west = splat(np.uint16(0), _LANES)
    west = north_west = north = north_east = east
    for row in range(cell):
        centre = corner + row * width
        before = load_clipped(pixels, centre - 1, BYTE_LANES)
        after = load_clipped(pixels, centre + 1, BYTE_LANES)
        above = load_clipped(pixels, centre - width, BYTE_LANES)
        below = load_clipped(pixels, centre + width, BYTE_LANES)
        right, left = excess(after, before), excess(before, after)
        down, up = excess(below, above), excess(above, below)
        east += pair_sums(excess(right, down | up))
        west += pair_sums(excess(left, down | up))
        south += pair_sums(excess(down, right | left))
        north += pair_sums(excess(up, right | left))
        south_east += pair_sums(minimum(down, right))
        south_west += pair_sums(minimum(down, left))
        north_west += pair_sums(minimum(up, left))
        north_east += pair_sums(minimum(up, right))
    store(sums, start, east)
    store(sums, start + pitch, south_east)
    store(sums, start + 2 * pitch, south)
    store(sums, start + 3 * pitch, south_west)
    store(sums, start + 4 * pitch, west)
    store(sums, start + 5 * pitch, north_west)
    store(sums, start + 6 * pitch, north)
    store(sums, start + 7 * pitch, north_east)
    magnitude = east + south_east + south + south_west + west + north_west + north + north_east
    store(sums, start + MAGNITUDE * pitch, magnitude)


@inlined
def _three(values: Array, first: int, second: int, third: int) -> Any:
    """Weights 1, 2, 1."""
    middle = load(values, second, _LANES)
    return load(values, first, _LANES) + middle + middle + load(values, third, _LANES)


@inlined
def _five(values: Array, places: tuple[int, ...], shift: int) -> Any:
    """Weights 1, 2, 2, 2, 1."""
    inner = load(values, places[1] + shift, _LANES) + load(values, places[2] + shift, _LANES)
    inner += load(values, places[3] + shift, _LANES)
    outer = load(values, places[0] + shift, _LANES) + load(values, places[4] + shift, _LANES)
    return inner + inner + outer


@inlined
def _scaled(values: Any, gains: Any) -> Any:
    """The upper 16 bits of each product, which is one instruction."""
    return convert(convert(values, np.uint32) * convert(gains, np.uint32) >> 16, np.uint16)


@inlined
def _aligned_zeros(count: int) -> Array:
    """uint16 that start on a cache line, so that a register is not split over two."""
    spare = np.zeros(count + 32, np.uint16)
    return spare[-np.int64(spare.ctypes.data) % 64 // 2 :]


@kernel
def hog_planes(image: Bytes, cell: int) -> Bytes:
    """(channels, H, W) to (10 + channels, rows, columns), leaving a margin of REACH cells + 1."""
    channels, height, width = image.shape
    cell_rows, cell_columns = (height - 2) // cell, (width - 2) // cell
    rows, columns = cell_rows - 2 * REACH, cell_columns - 2 * REACH
    count = BRIGHTNESS + channels
    planes = np.empty((count, rows, columns), np.uint8)
    pixels, output = image.reshape(-1), planes.reshape(-1)
    pairs = cell_columns * cell // 2
    pitch = (pairs // _LANES + 3) * _LANES
    sums = _aligned_zeros(_RING * count * pitch)
    lines = _aligned_zeros((count + 1) * pitch)
    energy_line, gain_line = BRIGHTNESS * pitch, count * pitch

    for cell_row in range(cell_rows):
        # Whatever the cell size, sums hold four times the cell's mean.
        newest = cell_row % _RING * count * pitch
        for x in range(0, pairs, _LANES):
            corner = (cell_row * cell + 1) * width + 2 * x + 1
            _sum_gradients(pixels, corner, width, cell, sums, newest + x, pitch)
            for channel in range(channels):
                total = splat(np.uint16(0), _LANES)
                for y in range(channel * height, channel * height + cell):
                    total += pair_sums(load_clipped(pixels, corner + y * width, BYTE_LANES))
                store(sums, newest + (BRIGHTNESS + channel) * pitch + x, total)
        if cell == 4:
            for start in range(newest, newest + count * pitch, pitch):
                for x in range(0, cell_columns, _LANES):
                    quads = pair_sums(load(sums, start + 2 * x, BYTE_LANES))
                    store(sums, start + x, convert(quads >> 2, np.uint16))

        row = cell_row - 2 * REACH
        if row < 0:
            continue
        ring = (
            row % _RING * count * pitch,
            (row + 1) % _RING * count * pitch,
            (row + 2) % _RING * count * pitch,
            (row + 3) % _RING * count * pitch,
            newest,
        )
        for x in range(0, cell_columns, _LANES):
            store(lines, energy_line + x, _five(sums, ring, MAGNITUDE * pitch + x))
            store(lines, CONTRAST * pitch + x, _five(sums, ring, BRIGHTNESS * pitch + x))
        for line in range(0, CONTRAST * pitch, pitch):
            for at in range(line, line + cell_columns, _LANES):
                store(lines, at, _three(sums, ring[1] + at, ring[2] + at, ring[3] + at))

        across = (0, 1, 2, 3, 4)
        for x in range(0, columns, _LANES):
            energy = convert(_five(lines, across, energy_line + x), np.float32) + ENERGY_FLOOR
            quotient = splat(np.float32(GAIN), _LANES) / energy
            store(lines, gain_line + x, convert(convert(quotient, np.int32), np.uint16))

        for plane in range(count):
            line, start = plane * pitch, (plane * rows + row) * columns
            end, own_sums = (plane + 1) * rows * columns, ring[2] + REACH
            for x in range(0, columns, _LANES):
                gain = load(lines, gain_line + x, _LANES)
                if plane < CONTRAST:
                    value = _scaled(_three(lines, line + x + 1, line + x + 2, line + x + 3), gain)
                elif plane == CONTRAST:
                    centre = load(sums, own_sums + BRIGHTNESS * pitch + x, _LANES) << 4
                    surround = _five(lines, across, line + x) >> 2
                    brighter = _scaled(excess(centre, surround), gain) >> 1
                    value = excess(brighter + 128, _scaled(excess(surround, centre), gain) >> 1)
                else:
                    value = load(sums, own_sums + line + x, _LANES) >> 2
                store_clipped(output, start + x, convert(minimum(value, 255), np.uint8), end)
    return planes
