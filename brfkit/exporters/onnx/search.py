"""The search: every view's cascade over every level of the pyramid, a band at a time.

Each view has its own list of survivors, float64 (n, 5) box and raw score. It grows by level, row
and column, which is the order in which the pipeline ranks equal scores.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from brfkit.exporters.onnx.candidates import Candidates
from brfkit.exporters.onnx.levels import Grid, Levels, plan_levels
from brfkit.exporters.onnx.planes import gains_of, planes_of
from brfkit.exporters.onnx.pyramid import halved, resampled
from brfkit.exporters.onnx.regression import shifts
from brfkit.exporters.onnx.scan import scan
from brfkit.plugin import Detector, Tensor, View

_BAND_CELLS, _BAND_WINDOWS = 60_000, 5
"""Bands keep the planes in cache. They overlap by a window, so each is several windows tall."""


class _Level(NamedTuple):
    """One level, with `border` cells added on each side for windows that overhang the image.

    rows, columns: its cells. step: the rows of windows in each band.
    """

    octave: Tensor
    shrink: Tensor
    ratio: Tensor
    border: int
    rows: Tensor
    columns: Tensor
    step: Tensor
    grids: list[Grid]


class _Band(NamedTuple):
    """The cells of a level from the row `top` down, as pixels and as planes."""

    level: _Level
    top: Tensor
    pixels: Tensor
    planes: Tensor


def search(
    pixels: Tensor, detector: Detector, min_size: float | None, max_size: float | None
) -> Candidates:
    graph, sharing_planes, found = pixels.graph, defaultdict(list), dict[View, Tensor]()
    for view in detector.views:
        sharing_planes[view.frame.planes_key].append(view)
    for views in sharing_planes.values():
        levels = plan_levels(pixels, views, detector.scan.levels_per_octave, min_size, max_size)
        state = [pixels[: views[0].frame.window.channels].cast(np.uint8)]
        state += [graph.constant(np.empty((0, 5)))] * len(views)
        _, *survivors = graph.repeat(levels.needed, partial(_scan_level, views, levels), *state)
        found.update(zip(views, survivors, strict=True))

    lists, labels = [found[view] for view in detector.views], []
    for view, own in zip(detector.views, lists, strict=True):
        label = detector.labels.index(view.label) if view.label in detector.labels else 0
        labels.append(graph.integers([label]).op("Expand", own.length()))
    rows = lists[0].join(*lists[1:])
    return Candidates(rows[:, :4], rows.take(4, axis=1), labels[0].join(*labels[1:]))


def _scan_level(
    views: Sequence[View], levels: Levels, index: Tensor, octave: Tensor, *found: Tensor
) -> list[Tensor]:
    """From the previous level's octave and each view's survivors so far, to this level's."""
    graph, at = index.graph, index.reshape(1)
    (octave,) = graph.repeat(levels.halvings.take(at), lambda _, image: [halved(image)], octave)
    heights = [view.frame.window.rows for view in views]
    border = max(view.frame.window.overhang for view in views)
    rows, columns = (cells.take(at) + 2 * border for cells in (levels.rows, levels.columns))
    window_rows = rows - (min(heights) - 1)
    least_step = (columns.like([_BAND_CELLS]) / columns.maximum(1)).maximum(
        _BAND_WINDOWS * max(heights)
    )
    step = _rounded_up(window_rows, (window_rows / least_step).maximum(1))
    grids = [Grid(*(values.take(at) for values in grid)) for grid in levels.grids]
    scale = levels.shrinks.take(at), levels.ratios.take(at)
    level = _Level(octave, *scale, border, rows, columns, step, grids)
    bands = _rounded_up(window_rows, step)
    return [octave, *graph.repeat(bands, partial(_scan_band, views, level), *found)]


def _scan_band(views: Sequence[View], level: _Level, index: Tensor, *found: Tensor) -> list[Tensor]:
    frame, top = views[0].frame, index.reshape(1) * level.step
    cell, tallest = frame.window.cell, max(view.frame.window.rows for view in views)
    rows = (level.step + (tallest - 1)).minimum(level.rows - top)
    corner = (top - level.border) * cell - frame.margin, -level.border * cell - frame.margin
    size = [cells * cell + 2 * frame.margin for cells in (rows, level.columns)]
    pixels = resampled(level.octave, level.ratio, *corner, *size)
    band = _Band(level, top, pixels, planes_of(frame, pixels))
    return [_scan_view(band, *own) for own in zip(views, level.grids, found, strict=True)]


def _scan_view(band: _Band, view: View, grid: Grid, found: Tensor) -> Tensor:
    """`found`, followed by the view's survivors in this band."""
    inset = band.level.border - view.frame.window.overhang
    first = (band.top.like([inset]) - band.top).maximum(0)
    count = (grid.rows + inset - band.top).minimum(band.level.step) - first
    rows, columns = count.arange() + first, grid.columns.arange() + inset
    return found.graph.branch(
        grid.is_scanned & (count > 0),
        lambda: [found.join(_survivors(band, view, rows, columns))],
        lambda: [found],
    )[0]


def _survivors(band: _Band, view: View, rows: Tensor, columns: Tensor) -> Tensor:
    """Among the windows whose top left cells are at these rows and columns of the band."""
    graph, planes, window = rows.graph, band.planes, view.frame.window
    gains = gains_of(view.frame, band.pixels)
    pitch, tops, lefts = (values.cast(np.int32) for values in (planes.length(2), rows, columns))
    windows, raw_scores = scan(view, planes, gains, (tops.column() * pitch + lefts).reshape(-1))

    # As in `window_box`.
    row = windows / pitch
    origin = graph.integers([-band.level.border, band.top - band.level.border]).cast(np.int32)
    centres = ((graph.table(windows - row * pitch, row) + origin) * window.cell).cast(np.float64)
    centres += np.array([window.width, window.height]) / 2
    half = window.box_width / 2, window.box_height / 2
    boxes: Tensor = (centres - half).join(centres + half, axis=1)
    if view.regression is not None:
        box_sides = (window.box_width, window.box_height) * 2
        boxes += shifts(view.regression, planes, gains, windows) * box_sides
    return (boxes * band.level.shrink).join(raw_scores.column(), axis=1)


def _rounded_up(dividend: Tensor, divisor: Tensor) -> Tensor:
    return (dividend + divisor - 1) / divisor
