"""Cutting each level into bands, which bound memory, stay in cache, and go to several threads."""

from typing import Any, NamedTuple

from brfkit.kernels.jit import bare_kernel, inlined, jitable
from brfkit.runtime.octaves import Octaves
from brfkit.runtime.program import Program
from brfkit.runtime.windows import window_counts
from brfkit.support.arrays import Array

_LEAST_WINDOWS = 8
"""Neighbouring bands overlap by a window, so each is several windows tall."""
_LEAST_CELLS_A_ROW = 64
"""That gives way to a request for very small bands, as from a microcontroller."""
_LEAST_COLUMNS = 512
"""A very wide level is cut across too, into bands no narrower than about half of this."""


class Band(NamedTuple):
    """A block of cells on one level, whose planes serve every view that makes the same planes.

    leader: the first of those views, or -1 after the last band.
    number: its place among that view's bands on this level, in reading order.
    top, left: its first cell. rows, columns: its cells.
    window_rows, window_columns: the windows that it holds. Its neighbours start that much further.
    """

    level: int
    leader: int
    number: int
    top: int
    left: int
    rows: int
    columns: int
    window_rows: int
    window_columns: int


NO_BAND = Band(0, -1, 0, 0, 0, 0, 0, 0, 0)


@jitable
def shares_planes(first: Any, second: Any) -> Any:
    return first.cell == second.cell and first.channels == second.channels


@jitable
def windows_on(view: Any, level: int, shrink: float, octaves: Octaves) -> tuple[int, int]:
    if view.first_level <= level <= view.last_level:
        return window_counts(view, shrink, octaves.height, octaves.width)
    return 0, 0


@inlined
def _equal_part(count: int, most: int) -> int:
    """The size of the fewest equal parts of `count` that have no more than `most` each."""
    return (count - 1) // ((count - 1) // most + 1) + 1


@inlined
def _band_at(
    views: Array, leader: int, level: int, shrink: float, octaves: Octaves, number: int, cells: int
) -> Band:
    """The level's band of this number, if this view leads one."""
    overhang = tallest = widest = 0
    last_row = last_column = bottom = right = -(2**30)
    for index, view in enumerate(views):
        if shares_planes(view, views[leader]):
            if index < leader:
                return NO_BAND
            rows, columns = windows_on(view, level, shrink, octaves)
            if rows:
                overhang = max(overhang, view.overhang)
                tallest, widest = max(tallest, view.rows), max(widest, view.columns)
                last_column = max(last_column, columns - view.overhang - 1)
                last_row = max(last_row, rows - view.overhang - 1)
                bottom = max(bottom, rows - view.overhang + view.rows - 1)
                right = max(right, columns - view.overhang + view.columns - 1)
    if not tallest:
        return NO_BAND
    least_rows = min(_LEAST_WINDOWS * tallest, cells // _LEAST_CELLS_A_ROW + 1)
    column_count = last_column + overhang + 1
    across = _equal_part(column_count, max(cells // least_rows, _LEAST_COLUMNS))
    down = _equal_part(last_row + overhang + 1, max(cells // (across + widest - 1), least_rows))
    row, column = divmod(number, (column_count - 1) // across + 1)
    top, left = row * down - overhang, column * across - overhang
    if top > last_row:
        return NO_BAND
    height, width = min(down + tallest - 1, bottom - top), min(across + widest - 1, right - left)
    return Band(level, leader, number, top, left, height, width, down, across)


@bare_kernel
def band_after(
    band: Band, views: Array, shrinks: Array, lowest_level: int, octaves: Octaves, cells: int
) -> Band:
    """The next band of about `cells` cells. The first follows NO_BAND, which follows the last."""
    level, leader, number = band.level, band.leader, band.number + 1
    if leader < 0:
        level, leader, number = lowest_level, 0, 0
    # No box is less than 2 pixels across, or more than twice the image.
    while level - lowest_level < len(shrinks):
        shrink = shrinks[level - lowest_level]
        if shrink > min(octaves.height, octaves.width):
            break
        found = _band_at(views, leader, level, shrink, octaves, number, cells)
        if found.leader >= 0:
            return found
        level, leader, number = level + (leader + 1) // len(views), (leader + 1) % len(views), 0
    return NO_BAND


@jitable
def next_band(band: Band, program: Program, octaves: Octaves, cells: int) -> Band:
    return band_after(band, program.views, program.shrinks, program.lowest_level, octaves, cells)
