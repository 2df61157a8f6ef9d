"""Integral images and window contrast. Sums wrap at 32 bits, which differences of them undo."""

from typing import NamedTuple

import numpy as np

from brfkit.plugin import ALIGNMENT, Array, Bytes, bare_kernel, flat, inlined, jitable, take


class IntegralKernel(NamedTuple):
    """The integral image and, if `tilted`, the 45-degree one, with no gains."""

    tilted: bool

    def scratch_bytes(self, channels: int, height: int, width: int, cell: int) -> int:
        return _scratch_bytes(height, width, self.tilted)

    def planes(self, image: Bytes, cell: int, planes: Array, scratch: Bytes) -> None:
        _fill_planes(image[0], cell, self.tilted, planes, scratch)


class HaarKernel(NamedTuple):
    """As `IntegralKernel`, with the inverse contrast of each window as its gain.

    gain_limit: a window is rejected unless its area times its gain is below this.
    spare_rows, spare_columns: pixels at a window's far edges that its contrast leaves out.
    """

    tilted: bool
    gain_limit: float
    spare_rows: int = 0
    spare_columns: int = 0

    def scratch_bytes(self, channels: int, height: int, width: int, cell: int) -> int:
        return _scratch_bytes(height, width, self.tilted)

    def planes(self, image: Bytes, cell: int, planes: Array, scratch: Bytes) -> None:
        _fill_planes(image[0], cell, self.tilted, planes, scratch)

    def gains(
        self, image: Bytes, cell: int, height: int, width: int, gains: Array, scratch: Bytes
    ) -> None:
        height, width = max(height - self.spare_rows, 2), max(width - self.spare_columns, 2)
        _inverse_contrast(image[0], cell, height, width, self.gain_limit, gains, scratch)


@jitable
def _scratch_bytes(height: int, width: int, tilted: bool) -> int:
    """Four bytes a pixel for each integral, and 32 a column for `_inverse_contrast`."""
    return (4 * (3 if tilted else 1) * (height + 1) + 32) * (width + 1) + 6 * ALIGNMENT


@inlined
def _running_sums(values: Array, sums: Array) -> None:
    """sums[x] = values[:x].sum(), for x from 1."""
    total, after = 0, sums[1:]
    for x in range(len(values)):
        total += values[x]
        after[x] = total


@inlined
def _integrate(image: Bytes, integral: Array, column_sums: Array) -> None:
    """Fill (H + 1, W + 1) `integral`, whose [y, x] is the sum of image[:y, :x]."""
    for x in range(len(column_sums)):
        integral[0, x + 1] = column_sums[x] = 0
    integral[0, 0] = 0
    for y in range(len(image)):
        pixels, integral[y + 1, 0] = image[y], 0
        for x in range(len(pixels)):
            column_sums[x] += pixels[x]
        _running_sums(column_sums, integral[y + 1])


@inlined
def _sum_diagonals(upright: Array, width: int, delay: int, step: int, sums: Array) -> None:
    """Running sums, in steps of `step`, of each row's own running sums `delay` places earlier."""
    for index in range(delay):
        sums[index] = 0
    for start in range(delay, len(upright), step):
        here, above = upright[start - delay + width :], upright[start - delay :]
        target, earlier = sums[start:], sums[start - step :]
        for x in range(min(step, len(upright) - start)):
            target[x] = earlier[x] + here[x] - above[x]


@inlined
def _split_into_phases(integral: Array, cell: int, planes: Array) -> None:
    """An integral image as planes, in which windows a cell apart are neighbours in memory.

    [y, x] goes to plane (y % cell) * cell + x % cell, at (y // cell, x // cell).
    """
    _, rows, columns = planes.shape
    for y in range(rows * cell):
        for phase in range(cell):
            target = planes[y % cell * cell + phase, y // cell]
            line = integral[min(y, len(integral) - 1), phase:]
            count = (len(line) + cell - 1) // cell if y < len(integral) else 0
            for x in range(count):
                target[x] = line[np.uint64(x * cell)]
            for x in range(count, columns):
                target[x] = 0


@bare_kernel
def _fill_planes(image: Bytes, cell: int, tilted: bool, planes: Array, scratch: Bytes) -> None:
    height, width = image.shape[0] + 1, image.shape[1] + 1
    upright, scratch = take(scratch, (height, width), np.int32)
    column_sums, scratch = take(scratch, width - 1, np.int32)
    _integrate(image, upright, column_sums)
    _split_into_phases(upright, cell, planes)
    if tilted:
        # OpenCV's tilted integral, but for a constant on each diagonal, which rectangles cancel:
        # each row's running sums, added up along one diagonal, less the same along the other.
        diagonal, scratch = take(scratch, (height, width), np.int32)
        rising, (falling, _) = flat(diagonal), take(scratch, height * width, np.int32)
        _sum_diagonals(flat(upright), width, width, width - 1, rising)
        _sum_diagonals(flat(upright), width, width + 1, width + 1, falling)
        for index in range(len(rising)):
            rising[index] -= falling[index]
        _split_into_phases(diagonal, cell, planes[cell * cell :])


@bare_kernel
def _inverse_contrast(
    image: Bytes, cell: int, height: int, width: int, limit: float, gains: Array, scratch: Bytes
) -> None:
    """1 / sqrt(A Q - S^2) for each window, or 0 where A times that is not below `limit`.

    A, S and Q are the area, sum and sum of squares of the window less a border of one pixel.
    """
    image_height, image_width = image.shape
    rows = min((image_height - height) // cell + 1, gains.shape[0])
    columns = min((image_width - width) // cell + 1, gains.shape[1])
    area = float((height - 2) * (width - 2))
    column_sums, scratch = take(scratch, image_width, np.int32)
    column_squares, scratch = take(scratch, image_width, np.int32)
    sums, scratch = take(scratch, image_width + 1, np.int64)
    squares, scratch = take(scratch, image_width + 1, np.int64)
    spreads, _ = take(scratch, columns, np.float64)
    for x in range(image_width):
        column_sums[x] = column_squares[x] = 0
    for y in range(1, (rows - 1) * cell + height - 1):
        entering = image[y]
        for x in range(image_width):
            column_sums[x] += entering[x]
            column_squares[x] += np.int32(entering[x]) * np.int32(entering[x])
        top = y - height + 2
        if top < 0:
            continue
        if top % cell == 0:
            _running_sums(column_sums, sums)
            _running_sums(column_squares, squares)
            for x in range(columns):
                left, right = np.uint64(x * cell + 1), np.uint64(x * cell + width - 1)
                total = float(sums[right] - sums[left])
                spreads[x] = area * float(squares[right] - squares[left]) - total * total
            line = gains[top // cell]
            for x in range(columns):
                gain = np.float32(1 / np.sqrt(spreads[x]))
                line[x] = gain if area * gain < limit else np.float32(0)
        leaving = image[top + 1]
        for x in range(image_width):
            column_sums[x] -= leaving[x]
            column_squares[x] -= np.int32(leaving[x]) * np.int32(leaving[x])
