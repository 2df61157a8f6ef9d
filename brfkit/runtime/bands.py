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


class Band(NamedTuple):
    """A block of cells on one level, whose planes serve every view that makes the same planes.

    leader: the first of those views, or -1 after the last band.
    top, left: its first cell. rows, columns: its cells.
    step: the rows of windows that it holds. The next band starts that much lower.
    """

    level: int
    leader: int
    top: int
    left: int
    rows: int
    columns: int
    step: int


NO_BAND = Band(0, -1, 0, 0, 0, 0, 0)


@jitable
def shares_planes(first: Any, second: Any) -> Any:
    return first.cell == second.cell and first.channels == second.channels


@jitable
def windows_on(view: Any, level: int, shrink: float, octaves: Octaves) -> tuple[int, int]:
    if view.first_level <= level <= view.last_level:
        return window_counts(view, shrink, octaves.height, octaves.width)
    return 0, 0


@inlined
def _band_at(
    views: Array, leader: int, level: int, shrink: float, octaves: Octaves, skipped: int, cells: int
) -> Band:
    """The band that starts `skipped` rows down the level, if this view leads one there."""
    overhang = tallest = 0
    last_row = bottom = right = -(2**30)
    for index, view in enumerate(views):
        if shares_planes(view, views[leader]):
            if index < leader:
                return NO_BAND
            rows, columns = windows_on(view, level, shrink, octaves)
            if rows:
                overhang, tallest = max(overhang, view.overhang), max(tallest, view.rows)
                last_row = max(last_row, rows - view.overhang - 1)
                bottom = max(bottom, rows - view.overhang + view.rows - 1)
                right = max(right, columns - view.overhang + view.columns - 1)
    top, row_count, width = skipped - overhang, last_row + overhang + 1, right + overhang
    if top > last_row:
        return NO_BAND
    least_step = min(_LEAST_WINDOWS * tallest, cells // _LEAST_CELLS_A_ROW + 1)
    bands = (row_count - 1) // max(cells // width, least_step) + 1
    step = (row_count - 1) // bands + 1
    return Band(level, leader, top, -overhang, min(step + tallest - 1, bottom - top), width, step)


@bare_kernel
def band_after(
    band: Band, views: Array, shrinks: Array, lowest_level: int, octaves: Octaves, cells: int
) -> Band:
    """The next band of about `cells` cells. The first follows NO_BAND, which follows the last."""
    level, leader, skipped = band.level, band.leader, band.top - band.left + band.step
    if leader < 0:
        level, leader, skipped = lowest_level, 0, 0
    # No box is less than 2 pixels across, or more than twice the image.
    while level - lowest_level < len(shrinks):
        shrink = shrinks[level - lowest_level]
        if shrink > min(octaves.height, octaves.width):
            break
        found = _band_at(views, leader, level, shrink, octaves, skipped, cells)
        if found.leader >= 0:
            return found
        level, leader, skipped = level + (leader + 1) // len(views), (leader + 1) % len(views), 0
    return NO_BAND


@jitable
def next_band(band: Band, program: Program, octaves: Octaves, cells: int) -> Band:
    return band_after(band, program.views, program.shrinks, program.lowest_level, octaves, cells)
