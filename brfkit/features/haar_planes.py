"""Integral images and window contrast. Sums wrap at 32 bits, which differences of them undo."""

import numpy as np

from brfkit.plugin import Array, Bytes, inlined, kernel


@inlined
def _running_sums(values: Array, sums: Array) -> None:
    """sums[x] = values[:x].sum(), for x from 1."""
    total, after = 0, sums[1:]
    for x in range(len(values)):
        total += values[x]
        after[x] = total


@kernel
def integral_image(image: Bytes) -> Array:
    """int32 (H + 1, W + 1), whose [y, x] is the sum of image[:y, :x]."""
    height, width = image.shape
    integral, column_sums = np.empty((height + 1, width + 1), np.int32), np.zeros(width, np.int32)
    integral[0], integral[:, 0] = 0, 0
    for y in range(height):
        pixels = image[y]
        for x in range(width):
            column_sums[x] += pixels[x]
        _running_sums(column_sums, integral[y + 1])
    return integral


@kernel
def deal_phases(integrals: tuple[Array, ...], cell: int) -> Array:
    """Integral images as planes, in which windows a cell apart are neighbours in memory.

    [y, x] of the first goes to plane (y % cell) * cell + x % cell, at (y // cell, x // cell).
    """
    height, width = integrals[0].shape
    shape = len(integrals) * cell * cell, (height - 1) // cell + 1, (width - 1) // cell + 1
    planes = np.zeros(shape, np.int32)
    for index, integral in enumerate(integrals):
        for y in range(height):
            for phase in range(cell):
                line = integral[y, phase:]
                target = planes[(index * cell + y % cell) * cell + phase, y // cell]
                for x in range((len(line) + cell - 1) // cell):
                    target[x] = line[np.uint64(x * cell)]
    return planes


@kernel
def inverse_contrast(image: Bytes, cell: int, height: int, width: int, limit: float) -> Array:
    """float32 1 / sqrt(A Q - S^2) for each window, or 0 where A times that is not below `limit`.

    A, S and Q are the area, sum and sum of squares of the window less a border of one pixel.
    """
    image_height, image_width = image.shape
    rows, columns = (image_height - height) // cell + 1, (image_width - width) // cell + 1
    gains = np.empty((rows, columns), np.float32)
    area = float((height - 2) * (width - 2))
    column_sums, column_squares = np.zeros(image_width, np.int32), np.zeros(image_width, np.int32)
    sums, squares = np.zeros(image_width + 1, np.int64), np.zeros(image_width + 1, np.int64)
    spreads = np.empty(columns)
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
    return gains
