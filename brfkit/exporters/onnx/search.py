"""The search over pyramid levels as a graph."""

import math
from collections.abc import Sequence

import numpy as np

from brfkit.errors import PluginError
from brfkit.exporters.onnx.pyramid import halved, resampled
from brfkit.exporters.onnx.regression import shifts
from brfkit.exporters.onnx.scan import scan
from brfkit.model.graph import Tensor
from brfkit.model.view import View
from brfkit.runtime.program import level_range, shrink_at

_LARGEST_SIDE = 2**20
_BAND_CELLS, _BAND_WINDOWS = 60_000, 5
"""Bands keep the planes in cache. They overlap by a window, so each is several windows tall."""


def search(
    pixels: Tensor,
    views: Sequence[View],
    levels_per_octave: int,
    min_size: float | None,
    max_size: float | None,
) -> list[Tensor]:
    """For views that share planes: each one's survivors, float64 (n, 5) box and total."""
    graph, frame = pixels.graph, views[0].frame
    cell, margin = frame.window.cell, frame.margin
    windows = [view.frame.window for view in views]
    largest = min(max_size or math.inf, _LARGEST_SIDE)
    ranges = [
        level_range(view.frame.window, levels_per_octave, min_size or view.min_size, largest)
        for view in views
    ]
    first = min(levels.start for levels in ranges)
    levels = np.arange(first, max(first + 1, *(levels.stop for levels in ranges)))
    shrinks = graph.constant([shrink_at(level, levels_per_octave) for level in levels.tolist()])
    octaves = np.maximum(levels // levels_per_octave, 0)
    size = [pixels.length(axis).cast(np.float64) for axis in (1, 2)]
    cells = [(length / shrinks / cell).cast(np.int64) for length in size]
    pad = max(window.overhang for window in windows)
    tallest = max(window.rows for window in windows)

    # As in `grids`: how many windows each view has on each level.
    spans, usable = [], []
    for window, own in zip(windows, ranges, strict=True):
        rows = cells[0] + (2 * window.overhang + 1 - window.rows)
        columns = cells[1] + (2 * window.overhang + 1 - window.columns)
        fits = (size[0] * 2 >= shrinks * window.box_height) & (
            size[1] * 2 >= shrinks * window.box_width
        )
        spans.append((rows, columns))
        usable.append(fits & (rows > 0) & (columns > 0) & graph.constant(np.isin(levels, own)))
    numbered = [mask.cast(np.int64) * np.arange(1, len(levels) + 1) for mask in usable]
    level_count = numbered[0].join(*numbered[1:]).op("ReduceMax")

    def scan_level(index: Tensor, octave: Tensor, *found: Tensor) -> list[Tensor]:
        at = index.reshape(1)
        halvings = graph.constant(np.diff(octaves, prepend=0)).take(at)
        (octave,) = graph.repeat(halvings, lambda _, image: [halved(image)], octave)
        shrink = shrinks.take(at)
        ratio = shrink / graph.constant(2.0**octaves).take(at)
        height, width = (count.take(at) + 2 * pad for count in cells)
        least_step = (width.like([_BAND_CELLS]) / width).maximum(_BAND_WINDOWS * tallest)
        tops = height - (min(window.rows for window in windows) - 1)
        step = _rounded_up(tops, (tops / least_step).maximum(1))

        def scan_band(band: Tensor, *found: Tensor) -> list[Tensor]:
            top = band.reshape(1) * step
            tall = (step + (tallest - 1)).minimum(height - top)
            corner = (top - pad) * cell - margin, -pad * cell - margin
            image = resampled(
                octave, ratio, *corner, *(n * cell + 2 * margin for n in (tall, width))
            )
            planes = frame.feature.onnx_planes(image, cell)
            if planes is None:
                raise PluginError(
                    f"The feature {frame.feature.name!r} cannot be exported: it has no "
                    "`onnx_planes`."
                )

            def extended(view: int) -> Tensor:
                inset = pad - windows[view].overhang
                rows, columns = (span.take(at) for span in spans[view])
                first = (top.like([inset]) - top).maximum(0)
                count = (rows + inset - top).minimum(step) - first

                def with_survivors() -> list[Tensor]:
                    places = count.arange() + first, columns.arange() + inset
                    origin = graph.integers([-pad, top - pad])
                    more = _survivors(views[view], image, planes, *places, origin, shrink)
                    return [found[view].join(more)]

                has_windows = usable[view].take(at) & (count > 0)
                return graph.branch(has_windows, with_survivors, lambda: [found[view]])[0]

            return [extended(view) for view in range(len(views))]

        return [octave, *graph.repeat(_rounded_up(tops, step), scan_band, *found)]

    nothing = graph.constant(np.empty((0, 5)))
    own_pixels = pixels[: frame.window.channels]
    return graph.repeat(level_count, scan_level, own_pixels, *[nothing] * len(views))[1:]


def _survivors(
    view: View,
    image: Tensor,
    planes: Tensor,
    rows: Tensor,
    columns: Tensor,
    origin: Tensor,
    shrink: Tensor,
) -> Tensor:
    """Among the windows at these rows and columns of a band. `origin`: its first cell, x first."""
    frame, window = view.frame, view.frame.window
    gains = frame.feature.onnx_gains(image, window)
    if frame.has_gains and gains is None:
        raise PluginError(
            f"The feature {frame.feature.name!r} cannot be exported: it has no `onnx_gains`."
        )
    if gains is not None:
        gains = gains.op("Pad", [0, 0, frame.footprint.rows - 1, frame.footprint.columns - 1])
    pitch, tops, lefts = (values.cast(np.int32) for values in (planes.length(2), rows, columns))
    windows, totals = scan(view, planes, gains, (tops.reshape(-1, 1) * pitch + lefts).reshape(-1))

    # As in `boxes_at`.
    row = windows / pitch
    places = _column(windows - row * pitch).join(_column(row), axis=1)
    centres = ((places + origin.cast(np.int32)) * window.cell).cast(np.float64)
    centres += np.array([window.width, window.height]) / 2
    half = window.box_width / 2, window.box_height / 2
    boxes: Tensor = (centres - half).join(centres + half, axis=1)
    if view.regression is not None:
        box_sides = (window.box_width, window.box_height) * 2
        boxes += shifts(view.regression, planes, gains, windows) * box_sides
    return (boxes * shrink).join(_column(totals), axis=1)


def _rounded_up(dividend: Tensor, divisor: Tensor) -> Tensor:
    return (dividend + divisor - 1) / divisor


def _column(values: Tensor) -> Tensor:
    return values.op("Unsqueeze", [1])
