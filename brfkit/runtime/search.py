"""Running views over a pyramid: which windows there are, and which of them survive."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import attrs
import numpy as np

from brfkit.errors import SpecError
from brfkit.model.frame import Frame
from brfkit.model.view import MAX_ENLARGEMENT, View
from brfkit.model.window import Window
from brfkit.runtime.box_regression import shifts
from brfkit.runtime.program import program_of
from brfkit.runtime.pyramid import Pyramid, nearest_level, shrink_at
from brfkit.runtime.scan import scan_planes
from brfkit.support.arrays import Array, Bytes, Floats
from brfkit.support.parallel import ordered_map

_BAND_CELLS = 100_000
"""Levels are scanned in bands of about this many cells, which bounds memory and stays in cache."""
_CELLS_FOR_A_THREAD = 150_000
"""With less work than this, starting a thread costs more than it saves."""


class Grid(NamedTuple):
    """The windows of one level, by their top left cell. Cell (0, 0) is at the image's corner."""

    level: int
    rows: range
    columns: range


@attrs.frozen(eq=False)
class Hits:
    """The windows that survive a cascade, ordered by level, row and column.

    places: int (n, 3) level, row and column. raw_scores: (n,) sums of look-ups.
    shifts: (n, 4) from the view's box regression, or (n, 0) if it has none.
    windows, lookups: how many windows were scanned, and the table look-ups that they needed.
    """

    places: Array
    raw_scores: Floats
    shifts: Floats
    windows: int
    lookups: int


def level_range(window: Window, levels_per_octave: int, min_size: float, max_size: float) -> range:
    """The levels nearest to each object size in the range."""
    if min_size * MAX_ENLARGEMENT < window.box_side:
        raise SpecError(
            f"min_size: {min_size:g} px is too small for a window made for {window.box_side:.0f} "
            f"px. The least is {math.ceil(window.box_side / MAX_ENLARGEMENT)}."
        )
    first, last = (
        nearest_level(size / window.box_side, levels_per_octave) for size in (min_size, max_size)
    )
    return range(first, last + 1)


def grids(
    window: Window,
    size: tuple[int, int],
    levels_per_octave: int,
    min_size: float,
    max_size: float | None = None,
) -> list[Grid]:
    """The windows of each level that has any, for an image of (height, width)."""
    found, largest = [], min(max_size or math.inf, 2 * max(size))
    for level in level_range(window, levels_per_octave, min_size, largest):
        shrink = shrink_at(level, levels_per_octave)
        if size[0] * 2 < window.box_height * shrink or size[1] * 2 < window.box_width * shrink:
            break
        rows, columns = (
            range(
                -window.overhang, int(length / shrink / window.cell) - cells + window.overhang + 1
            )
            for length, cells in zip(size, (window.rows, window.columns), strict=True)
        )
        if rows and columns:
            found.append(Grid(level, rows, columns))
    return found


def boxes_at(
    places: Array, window: Window, levels_per_octave: int, shifts: Floats | None = None
) -> Floats:
    """The object's box, in image pixels, for windows given as (n, 3) level, row and column."""
    centre = places[:, 2:0:-1] * window.cell + (window.width / 2, window.height / 2)
    half = window.box_width / 2, window.box_height / 2
    boxes = np.concatenate((centre - half, centre + half), axis=1)
    if shifts is not None and shifts.size:
        boxes += shifts * ((window.box_width, window.box_height) * 2)
    return np.asarray(boxes * 2.0 ** (places[:, :1] / levels_per_octave))


def _pixels_under(
    pyramid: Pyramid, frame: Frame, shrink: float, top: int, left: int, rows: int, columns: int
) -> Bytes:
    """The pixels of a block of cells of one level, with the feature's margin."""
    cell, margin = frame.window.cell, frame.margin
    return pyramid.region(
        shrink,
        frame.window.channels,
        top * cell - margin,
        left * cell - margin,
        rows * cell + 2 * margin,
        columns * cell + 2 * margin,
    )


class _Band(NamedTuple):
    """A block of cells whose planes some views share, and each view's windows within it."""

    level: int
    block: tuple[int, int, int, int]
    windows: list[tuple[int, range, range]]


def search(
    pyramid: Pyramid,
    views: Sequence[View],
    levels_per_octave: int,
    min_size: float | None = None,
    max_size: float | None = None,
    threads: int = 1,
) -> list[Hits]:
    """The survivors of each view. The result does not depend on `threads` or on other views."""
    requests = tuple((view.frame, min_size or view.min_size) for view in views)
    size = pyramid.height, pyramid.width
    bands, cells = _plan(requests, size, levels_per_octave, max_size)

    def scan_band(band: _Band) -> list[tuple[Array, int]]:
        frame = views[band.windows[0][0]].frame
        image = _pixels_under(pyramid, frame, shrink_at(band.level, levels_per_octave), *band.block)
        planes = frame.planes(image)
        return [_scan_view(views[index], image, planes, *area) for index, *area in band.windows]

    found: list[list[Array]] = [[np.empty((0, 7 if view.regression else 3))] for view in views]
    origins: list[list[tuple[int, ...]]] = [[(0, 0, 0)] for _ in views]
    windows, lookups = [0] * len(views), [0] * len(views)
    threads = min(threads, 1 + cells // _CELLS_FOR_A_THREAD)
    for band, results in zip(bands, ordered_map(scan_band, bands, threads), strict=True):
        for (index, rows, columns), (survivors, count) in zip(band.windows, results, strict=True):
            found[index].append(survivors)
            origins[index].append((band.level, *band.block[:2]))
            windows[index] += len(rows) * len(columns)
            lookups[index] += count
    hits = []
    for index, blocks in enumerate(found):
        survivors = np.concatenate(blocks)
        places = np.repeat(origins[index], [len(block) for block in blocks], axis=0)
        places[:, 1:] += survivors[:, :2].astype(np.int64)
        hits.append(Hits(places, survivors[:, 2], survivors[:, 3:], windows[index], lookups[index]))
    return hits


def _scan_view(
    view: View, image: Bytes, planes: Array, rows: range, columns: range
) -> tuple[Array, int]:
    """As `scan_planes`, with four more columns of shifts if the view has a box regression."""
    gains = view.frame.gains(image)
    survivors, lookups = scan_planes(program_of(view), planes, gains, rows, columns)
    if view.regression is None:
        return survivors, lookups
    if not len(survivors):
        return survivors.reshape(0, 7), lookups
    return np.hstack(
        [
            survivors,
            shifts(planes, gains, survivors, view.regression.probes, view.regression.coefficients),
        ]
    ), lookups


@lru_cache(maxsize=64)
def _plan(
    requests: tuple[tuple[Frame, float], ...],
    size: tuple[int, int],
    levels_per_octave: int,
    max_size: float | None,
) -> tuple[list[_Band], int]:
    """The bands to scan, and their cells in all. Views with the same planes share bands."""
    sharing: dict[tuple[object, ...], list[tuple[int, Window, Grid]]] = defaultdict(list)
    for index, (frame, min_size) in enumerate(requests):
        window = frame.window
        for grid in grids(window, size, levels_per_octave, min_size, max_size):
            sharing[grid.level, frame.planes_key].append((index, window, grid))
    levels = sorted(sharing.values(), key=lambda members: members[0][2].level)
    bands = [band for members in levels for band in _bands(members)]
    return bands, sum(band.block[2] * band.block[3] for band in bands)


def _bands(members: list[tuple[int, Window, Grid]]) -> Iterator[_Band]:
    first_row = min(grid.rows.start for _, _, grid in members)
    row_count = max(grid.rows.stop for _, _, grid in members) - first_row
    left = min(grid.columns.start for _, _, grid in members)
    width = max(grid.columns.stop + window.columns - 1 for _, window, grid in members) - left
    # Neighbouring bands overlap by a window, so they must be several windows tall.
    tallest = max(window.rows for _, window, _ in members)
    band_count = math.ceil(row_count / max(_BAND_CELLS // width, 8 * tallest))
    step = math.ceil(row_count / band_count)
    for top in range(first_row, first_row + row_count, step):
        windows, height = [], 0
        for index, window, grid in members:
            rows = range(max(grid.rows.start - top, 0), min(grid.rows.stop - top, step))
            if rows:
                columns = range(grid.columns.start - left, grid.columns.stop - left)
                windows.append((index, rows, columns))
                height = max(height, rows.stop + window.rows - 1)
        yield _Band(members[0][2].level, (top, left, height, width), windows)
