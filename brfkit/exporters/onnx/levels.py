"""Which levels of the pyramid to scan, and the windows on each, for an image of any size."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from brfkit.plugin import Tensor, View, conventions

_LARGEST_SIDE = 2**20


class Grid(NamedTuple):
    """A view's rows and columns of windows, as in `window_counts`, and whether to scan them."""

    rows: Tensor
    columns: Tensor
    is_scanned: Tensor


class Levels(NamedTuple):
    """Each tensor has an entry for each level. `needed` is how many of them the image needs.

    halvings: of the previous level's octave, to reach this level's.
    shrinks, ratios: the level's scale against the image, and against its octave.
    rows, columns: the image's cells. grids: one for each view.
    """

    needed: Tensor
    halvings: Tensor
    shrinks: Tensor
    ratios: Tensor
    rows: Tensor
    columns: Tensor
    grids: list[Grid]


def plan_levels(
    pixels: Tensor,
    views: Sequence[View],
    levels_per_octave: int,
    min_size: float | None,
    max_size: float | None,
) -> Levels:
    """For views whose cells are of one size."""
    graph, windows = pixels.graph, [view.frame.window for view in views]
    largest = min(max_size or math.inf, _LARGEST_SIDE)
    ranges = [
        conventions.level_range(window, levels_per_octave, min_size or view.min_size, largest)
        for view, window in zip(views, windows, strict=True)
    ]
    first = min(own.start for own in ranges)
    levels = np.arange(first, max(first + 1, *(own.stop for own in ranges)))
    octaves = np.maximum(levels // levels_per_octave, 0)
    shrinks = graph.constant([conventions.shrink_at(n, levels_per_octave) for n in levels.tolist()])
    height, width = (pixels.length(axis).cast(np.float64) for axis in (1, 2))
    cells = [(length / shrinks / windows[0].cell).cast(np.int64) for length in (height, width)]

    grids = []
    for window, own in zip(windows, ranges, strict=True):
        rows = cells[0] + (2 * window.overhang + 1 - window.rows)
        columns = cells[1] + (2 * window.overhang + 1 - window.columns)
        fits = (height * 2 >= shrinks * window.box_height) & (rows > 0)
        fits &= (width * 2 >= shrinks * window.box_width) & (columns > 0)
        grids.append(Grid(rows, columns, fits & graph.constant(np.isin(levels, own))))
    numbered = [grid.is_scanned.cast(np.int64) * np.arange(1, len(levels) + 1) for grid in grids]
    needed = numbered[0].join(*numbered[1:]).op("ReduceMax")
    halvings = graph.constant(np.diff(octaves, prepend=0))
    return Levels(needed, halvings, shrinks, shrinks / 2.0**octaves, cells[0], cells[1], grids)
