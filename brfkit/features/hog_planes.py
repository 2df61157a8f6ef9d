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
_PAIRS = BYTE_LANES // 2
"""Pairs of pixels in a register."""
_LANES = 16 if BYTE_LANES == 16 else _PAIRS
"""Cells that are normalised at once. With narrow registers, two share the cost of a loop's turn."""
_RING = 2 * REACH + 1
"""Rows of cell sums kept at once; they stay in the first-level cache."""
_ACROSS = tuple(range(_RING))
_ENERGY = CONTRAST + 1


@inlined
def _sum_gradients(
    pixels: Bytes, corner: int, width: int, cell: int, sums: Array, start: int, pitch: int
) -> None:
    """Sum each direction over `cell` rows and pairs of columns, for one register of pixels.

    A gradient is split between the axis and the diagonal on either side of it, which is linear
    interpolation between bins with no arctangent.
    """
    east = south_east = south = south_west = simd.splat(np.uint16(0), _PAIRS)
    west = north_west = north = north_east = brightness = east
    for row in range(cell):
        centre = corner + row * width
        before = simd.load(pixels, centre - 1, BYTE_LANES)
        after = simd.load(pixels, centre + 1, BYTE_LANES)
        above = simd.load(pixels, centre - width, BYTE_LANES)
        below = simd.load(pixels, centre + width, BYTE_LANES)
        brightness += simd.pair_sums(simd.load(pixels, centre, BYTE_LANES))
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
    simd.store(sums, start + BRIGHTNESS * pitch, brightness)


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


@inlined
def _store_bytes(plane: Bytes, start: int, values: Any) -> None:
    simd.store_clipped(plane, start, simd.convert(simd.minimum(values, 255), np.uint8), len(plane))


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


@inlined
def _sum_cells(image: Bytes, top: int, cell: int, columns: int, sums: Array, spare: Bytes) -> None:
    """Fill a line of `sums` for each plane with four times the means of one row of cells.

    top: the row of pixels just above the cells.
    """
    channels, height, width = image.shape
    pitch, pairs = _pitch(width), columns * cell // 2
    strip = flat(image)[top * width :]
    if len(strip) < (cell + 2) * width + BYTE_LANES:
        # The last register would reach past the image. A copy is quicker than checking each load.
        for at in range(0, len(strip), BYTE_LANES):
            simd.store(spare, at, simd.load_clipped(strip, at, BYTE_LANES))
        strip = spare
    for x in range(0, pairs, _PAIRS):
        _sum_gradients(strip, width + 2 * x + 1, width, cell, sums, x, pitch)
    for channel in range(1, channels):
        colours = flat(image)[(channel * height + top + 1) * width + 1 :]
        for x in range(0, pairs, _PAIRS):
            total = simd.splat(np.uint16(0), _PAIRS)
            for y in range(cell):
                total += simd.pair_sums(simd.load_clipped(colours, y * width + 2 * x, BYTE_LANES))
            simd.store(sums, (BRIGHTNESS + channel) * pitch + x, total)
    if cell == 4:
        for start in range(0, (BRIGHTNESS + channels) * pitch, pitch):
            for x in range(0, columns, _PAIRS):
                quads = simd.pair_sums(simd.load(sums, start + 2 * x, BYTE_LANES))
                simd.store(sums, start + x, simd.convert(quads >> 2, np.uint16))


@inlined
def _blur_down(sums: Array, ring: tuple[int, ...], columns: int, pitch: int, lines: Array) -> None:
    """A line for each plane before CONTRAST, then one of brightness and one of energy."""
    for x in range(0, columns, _LANES):
        simd.store(lines, CONTRAST * pitch + x, _five(sums, ring, BRIGHTNESS * pitch + x))
        simd.store(lines, _ENERGY * pitch + x, _five(sums, ring, MAGNITUDE * pitch + x))
    for line in range(0, CONTRAST * pitch, pitch):
        for at in range(line, line + columns, _LANES):
            simd.store(lines, at, _three(sums, ring[1] + at, ring[2] + at, ring[3] + at))


@inlined
def _write_row(lines: Array, centres: Array, pitch: int, planes: Bytes, row: int) -> None:
    """Blur the lines across, and divide by the energy. `centres`: the cells' own sums."""
    count, _, columns = planes.shape
    gains, start = lines[count * pitch :], row * columns
    for x in range(0, columns, _LANES):
        energy = simd.convert(_five(lines, _ACROSS, _ENERGY * pitch + x), np.int32) + ENERGY_FLOOR
        quotient = simd.splat(np.float32(GAIN), _LANES) / simd.convert(energy, np.float32)
        simd.store(gains, x, simd.convert(simd.convert(quotient, np.int32), np.uint16))
    for plane in range(CONTRAST):
        line, target = plane * pitch, flat(planes[plane])
        for x in range(0, columns, _LANES):
            blurred = _three(lines, line + x + 1, line + x + 2, line + x + 3)
            _store_bytes(target, start + x, _scaled(blurred, simd.load(gains, x, _LANES)))
    for x in range(0, columns, _LANES):
        gain = simd.load(gains, x, _LANES)
        centre = simd.load(centres, BRIGHTNESS * pitch + x, _LANES) << 4
        surround = _five(lines, _ACROSS, CONTRAST * pitch + x) >> 2
        brighter = _scaled(simd.excess(centre, surround), gain) >> 1
        darker = _scaled(simd.excess(surround, centre), gain) >> 1
        _store_bytes(flat(planes[CONTRAST]), start + x, simd.excess(brighter + 128, darker))
    for plane in range(BRIGHTNESS, count):
        for x in range(0, columns, _LANES):
            means = simd.load(centres, plane * pitch + x, _LANES) >> 2
            _store_bytes(flat(planes[plane]), start + x, means)


@bare_kernel
def _fill_planes(image: Bytes, cell: int, planes: Bytes, scratch: Bytes) -> None:
    """(channels, H, W) to (10 + channels, rows, columns), leaving a margin of REACH cells + 1."""
    count, rows, columns = planes.shape
    pitch, cell_columns = _pitch(image.shape[2]), columns + 2 * REACH
    step = count * pitch
    sums, scratch = take(scratch, _RING * step, np.uint16)
    # The lines are free while cells are summed, and have room for a strip of pixels.
    lines, _ = take(scratch, step + pitch, np.uint16)
    for cell_row in range(rows + 2 * REACH):
        newest, row = cell_row % _RING * step, cell_row - 2 * REACH
        _sum_cells(image, cell_row * cell, cell, cell_columns, sums[newest:], scratch)
        if row >= 0:
            ring = (
                row % _RING * step,
                (row + 1) % _RING * step,
                (row + 2) % _RING * step,
                (row + 3) % _RING * step,
                newest,
            )
            _blur_down(sums, ring, cell_columns, pitch, lines)
            _write_row(lines, sums[ring[REACH] + REACH :], pitch, planes, row)
