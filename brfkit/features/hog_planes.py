"""The kernel that turns pixels into HOG planes, a row of cells at a time."""

from typing import Any, NamedTuple

import numpy as np

from brfkit.plugin import (
    ALIGNMENT,
    BYTE_LANES,
    Array,
    Bytes,
    bare_kernel,
    flat,
    inlined,
    jitable,
    simd,
    take,
)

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
_RING = 2 * REACH + 1
"""Rows of cell sums kept at once; they stay in the first-level cache."""


@inlined
def _sum_gradients(
    pixels: Bytes, corner: int, width: int, cell: int, sums: Array, start: int, pitch: int
) -> None:
    """Sum each direction over `cell` rows and pairs of columns, for one register of pixels.

    A gradient is split between the axis and the diagonal on either side of it, which is linear
    interpolation between bins with no arctangent.
    """
    east = south_east = south = south_west = simd.splat(np.uint16(0), _LANES)
    west = north_west = north = north_east = east
    for row in range(cell):
        centre = corner + row * width
        before = simd.load_clipped(pixels, centre - 1, BYTE_LANES)
        after = simd.load_clipped(pixels, centre + 1, BYTE_LANES)
        above = simd.load_clipped(pixels, centre - width, BYTE_LANES)
        below = simd.load_clipped(pixels, centre + width, BYTE_LANES)
        right, left = simd.excess(after, before), simd.excess(before, after)
        down, up = simd.excess(below, above), simd.excess(above, below)
        east += simd.pair_sums(simd.excess(right, down | up))
        west += simd.pair_sums(simd.excess(left, down | up))
        south += simd.pair_sums(simd.excess(down, right | left))
        north += simd.pair_sums(simd.excess(up, right | left))
        south_east += simd.pair_sums(simd.minimum(down, right))
        south_west += simd.pair_sums(simd.minimum(down, left))
        north_west += simd.pair_sums(simd.minimum(up, left))
        north_east += simd.pair_sums(simd.minimum(up, right))
    simd.store(sums, start, east)
    simd.store(sums, start + pitch, south_east)
    simd.store(sums, start + 2 * pitch, south)
    simd.store(sums, start + 3 * pitch, south_west)
    simd.store(sums, start + 4 * pitch, west)
    simd.store(sums, start + 5 * pitch, north_west)
    simd.store(sums, start + 6 * pitch, north)
    simd.store(sums, start + 7 * pitch, north_east)
    magnitude = east + south_east + south + south_west + west + north_west + north + north_east
    simd.store(sums, start + MAGNITUDE * pitch, magnitude)


@inlined
def _three(values: Array, first: int, second: int, third: int) -> Any:
    """Weights 1, 2, 1."""
    middle = simd.load(values, second, _LANES)
    return simd.load(values, first, _LANES) + middle + middle + simd.load(values, third, _LANES)


@inlined
def _five(values: Array, places: tuple[int, ...], shift: int) -> Any:
    """Weights 1, 2, 2, 2, 1."""
    inner = simd.load(values, places[1] + shift, _LANES) + simd.load(
        values, places[2] + shift, _LANES
    )
    inner += simd.load(values, places[3] + shift, _LANES)
    outer = simd.load(values, places[0] + shift, _LANES) + simd.load(
        values, places[4] + shift, _LANES
    )
    return inner + inner + outer


@inlined
def _scaled(values: Any, gains: Any) -> Any:
    """The upper 16 bits of each product, which is one instruction."""
    return simd.convert(
        simd.convert(values, np.uint32) * simd.convert(gains, np.uint32) >> 16, np.uint16
    )


@jitable
def _pitch(width: int) -> int:
    """Values from one line of sums to the next: one for each pair of pixels, and some spare."""
    return (width // 2 // _LANES + 3) * _LANES


class HogKernel(NamedTuple):
    def scratch_bytes(self, channels: int, height: int, width: int, cell: int) -> int:
        lines = (_RING + 1) * (BRIGHTNESS + channels) + 1
        return 2 * lines * _pitch(width) + 2 * ALIGNMENT

    def planes(self, image: Bytes, cell: int, planes: Bytes, scratch: Bytes) -> None:
        _fill_planes(image, cell, planes, scratch)


@bare_kernel
def _fill_planes(image: Bytes, cell: int, planes: Bytes, scratch: Bytes) -> None:
    """(channels, H, W) to (10 + channels, rows, columns), leaving a margin of REACH cells + 1."""
    channels, height, width = image.shape
    count, rows, columns = planes.shape
    cell_rows, cell_columns = rows + 2 * REACH, columns + 2 * REACH
    pixels, output = flat(image), flat(planes)

    pairs, pitch = cell_columns * cell // 2, _pitch(width)
    sums, scratch = take(scratch, _RING * count * pitch, np.uint16)
    lines, _ = take(scratch, (count + 1) * pitch, np.uint16)
    energy_line, gain_line = BRIGHTNESS * pitch, count * pitch

    for cell_row in range(cell_rows):
        # Whatever the cell size, sums hold four times the cell's mean.
        newest = cell_row % _RING * count * pitch
        for x in range(0, pairs, _LANES):
            corner = (cell_row * cell + 1) * width + 2 * x + 1
            _sum_gradients(pixels, corner, width, cell, sums, newest + x, pitch)
            for channel in range(channels):
                total = simd.splat(np.uint16(0), _LANES)
                for y in range(channel * height, channel * height + cell):
                    total += simd.pair_sums(
                        simd.load_clipped(pixels, corner + y * width, BYTE_LANES)
                    )
                simd.store(sums, newest + (BRIGHTNESS + channel) * pitch + x, total)
        if cell == 4:
            for start in range(newest, newest + count * pitch, pitch):
                for x in range(0, cell_columns, _LANES):
                    quads = simd.pair_sums(simd.load(sums, start + 2 * x, BYTE_LANES))
                    simd.store(sums, start + x, simd.convert(quads >> 2, np.uint16))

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
            simd.store(lines, energy_line + x, _five(sums, ring, MAGNITUDE * pitch + x))
            simd.store(lines, CONTRAST * pitch + x, _five(sums, ring, BRIGHTNESS * pitch + x))
        for line in range(0, CONTRAST * pitch, pitch):
            for at in range(line, line + cell_columns, _LANES):
                simd.store(lines, at, _three(sums, ring[1] + at, ring[2] + at, ring[3] + at))

        across = (0, 1, 2, 3, 4)
        for x in range(0, columns, _LANES):
            energy = simd.convert(_five(lines, across, energy_line + x), np.float32) + ENERGY_FLOOR
            quotient = simd.splat(np.float32(GAIN), _LANES) / energy
            simd.store(
                lines, gain_line + x, simd.convert(simd.convert(quotient, np.int32), np.uint16)
            )

        for plane in range(count):
            line, start = plane * pitch, (plane * rows + row) * columns
            end, own_sums = (plane + 1) * rows * columns, ring[2] + REACH
            for x in range(0, columns, _LANES):
                gain = simd.load(lines, gain_line + x, _LANES)
                if plane < CONTRAST:
                    value = _scaled(_three(lines, line + x + 1, line + x + 2, line + x + 3), gain)
                elif plane == CONTRAST:
                    centre = simd.load(sums, own_sums + BRIGHTNESS * pitch + x, _LANES) << 4
                    surround = _five(lines, across, line + x) >> 2
                    brighter = _scaled(simd.excess(centre, surround), gain) >> 1
                    value = simd.excess(
                        brighter + 128, _scaled(simd.excess(surround, centre), gain) >> 1
                    )
                else:
                    value = simd.load(sums, own_sums + line + x, _LANES) >> 2
                simd.store_clipped(
                    output, start + x, simd.convert(simd.minimum(value, 255), np.uint8), end
                )
