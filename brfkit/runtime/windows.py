"""Which windows an image has on each level of its pyramid, and where they lie.

A window's place is its top left cell, and cell (0, 0) is at the image's corner. The jitable
functions take a `Window` or a VIEW record, which has the same fields.
"""

from typing import Any, NamedTuple

import numpy as np

from brfkit.kernels.jit import jitable
from brfkit.model.window import Window
from brfkit.runtime.program import level_range, shrink_at
from brfkit.support.arrays import Array, Floats

VIEW_SHIFT, LEVEL_SHIFT = 52, 42
"""A window's number holds its view from this bit on, then its level counted from the lowest, and
then its place in reading order. Equal raw scores rank by that number."""


class Grid(NamedTuple):
    """The windows of one level."""

    level: int
    rows: range
    columns: range


@jitable
def window_counts(window: Any, shrink: float, height: int, width: int) -> tuple[int, int]:
    """The rows and columns of windows on a level, both from -overhang. (0, 0) if there are none."""
    rows = int(height / shrink / window.cell) - window.rows + 2 * window.overhang + 1
    columns = int(width / shrink / window.cell) - window.columns + 2 * window.overhang + 1
    fits = height * 2 >= window.box_height * shrink and width * 2 >= window.box_width * shrink
    return (rows, columns) if fits and rows > 0 and columns > 0 else (0, 0)


@jitable
def window_box(window: Any, row: Any, column: Any) -> tuple[Any, Any, Any, Any]:
    """The object's box, in pixels of the window's level. It takes numbers or arrays."""
    x = column * window.cell + window.columns * window.cell / 2
    y = row * window.cell + window.rows * window.cell / 2
    across, down = window.box_width / 2, window.box_height / 2
    return x - across, y - down, x + across, y + down


def grids(
    window: Window,
    size: tuple[int, int],
    levels_per_octave: int,
    min_size: float,
    max_size: float | None = None,
) -> list[Grid]:
    """The windows of each level that has any, for an image of (height, width)."""
    found, first = [], -window.overhang
    for level in level_range(window, levels_per_octave, min_size, max_size):
        rows, columns = window_counts(window, shrink_at(level, levels_per_octave), *size)
        if not rows:
            break
        found.append(Grid(level, range(first, first + rows), range(first, first + columns)))
    return found


def boxes_at(places: Array, window: Window, levels_per_octave: int) -> Floats:
    """The object's box, in image pixels, for windows given as (n, 3) level, row and column."""
    boxes = np.column_stack(window_box(window, places[:, 1], places[:, 2]))
    return np.asarray(boxes * 2.0 ** (places[:, :1] / levels_per_octave))
