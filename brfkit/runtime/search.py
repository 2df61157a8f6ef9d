"""The search: every view's cascade over every level of the pyramid, a band at a time."""

from typing import Any

import numpy as np

from brfkit.kernels.jit import bare_kernel, jitable
from brfkit.kernels.simd import BYTE_LANES
from brfkit.kernels.workspace import ALIGNMENT, claim, flat, take
from brfkit.model.cascade import WEIGHT
from brfkit.model.feature_kernel import feature_scratch_bytes, fill_gains, fill_planes
from brfkit.runtime.bands import NO_BAND, Band, next_band, shares_planes, windows_on
from brfkit.runtime.box_regression import edge_shifts
from brfkit.runtime.candidates import COUNT, NEXT_TASK, STOP
from brfkit.runtime.octaves import Octaves, octave
from brfkit.runtime.program import Program
from brfkit.runtime.regrouping import block_bytes, prepare_block, scan_with_stragglers
from brfkit.runtime.resample import MAX_RATIO, resample, resample_bytes
from brfkit.runtime.scan import Sweep, locate_terms, mark_windows
from brfkit.runtime.windows import LEVEL_SHIFT, VIEW_SHIFT, window_box
from brfkit.support.arrays import Array, Bytes

_SURVIVORS = 4 * BYTE_LANES
"""The scanner hands over its survivors when it has nearly this many."""
_SURVIVOR_BYTES = 4 + 8 + 4 * 8 + 4 + 4


@jitable
def _band_shapes(band: Band, view: Any) -> tuple[tuple[int, int, int], tuple[int, int, int]]:
    """Of a band's pixels and of its planes."""
    height, width = (
        band.rows * view.cell + 2 * view.margin,
        band.columns * view.cell + 2 * view.margin,
    )
    rows, columns = band.rows + view.spare_rows, band.columns + view.spare_columns
    return (view.channels, height, width), (view.plane_count, rows, columns)


@jitable
def search_needs(
    program: Program, feature: Any, has_gains: bool, octaves: Octaves, band_cells: int
) -> tuple[int, int]:
    """The scratch memory that `search` needs, and the cells of all bands."""
    terms_a_learner = len(program.cascades.bits) * len(program.cascades.terms)
    terms = 0
    for view in program.views:
        terms = max(
            terms, view.learners * terms_a_learner + view.probes * program.box_probes.shape[2]
        )
    most = cells = 0
    band = next_band(NO_BAND, program, octaves, band_cells)
    while band.leader >= 0:
        view = program.views[band.leader]
        (channels, height, width), (count, rows, columns) = _band_shapes(band, view)
        plane = rows * columns + BYTE_LANES
        held = (
            channels * height * width
            + (count * program.plane_type.itemsize + 4 * has_gains) * plane
        )
        block = block_bytes(program.views, program.cascades, (count, rows, columns))
        passing = max(
            resample_bytes(octaves.width, width),
            feature_scratch_bytes(feature, channels, height, width, view.cell),
            plane + 4 * terms + _SURVIVORS * _SURVIVOR_BYTES + block + 8 * ALIGNMENT,
        )
        most, cells = max(most, held + passing + 3 * ALIGNMENT), cells + band.rows * band.columns
        band = next_band(band, program, octaves, band_cells)
    return most, cells


@bare_kernel
def _add_candidates(
    sweep: Sweep,
    found: int,
    view: Any,
    first_number: int,
    band: Band,
    plane_shape: tuple[int, int, int],
    shrink: float,
    grid_columns: int,
    box_probes: Array,
    box_coefficients: Array,
    counters: Array,
    candidates: Array,
    scratch: Bytes,
) -> None:
    """List the scanner's survivors as boxes. If there is no room they are only counted."""
    first = claim(counters, COUNT, found)
    if first + found > len(candidates):
        return
    weights = box_probes[WEIGHT, view.first_probe : view.first_probe + view.probes]
    offsets, scratch = take(scratch, weights.shape, np.int32)
    shifts, scratch = take(scratch, (4, found), np.float64)
    locate_terms(box_probes, view.first_probe, plane_shape[1], plane_shape[2], flat(offsets))
    edge_shifts(
        sweep, offsets, weights, box_coefficients[view.first_coefficient :], shifts, scratch
    )
    for index in range(found):
        row, column = divmod(sweep.places[index], plane_shape[2])
        row, column, box = row + band.top, column + band.left, candidates[first + index]
        x1, y1, x2, y2 = window_box(view, row, column)
        box.x1 = (x1 + shifts[0, index] * view.box_width) * shrink
        box.y1 = (y1 + shifts[1, index] * view.box_height) * shrink
        box.x2 = (x2 + shifts[2, index] * view.box_width) * shrink
        box.y2 = (y2 + shifts[3, index] * view.box_height) * shrink
        box.score, box.label = sweep.raw_scores[index], view.label
        box.order = first_number + (row + view.overhang) * grid_columns + column + view.overhang


@jitable
def search(
    program: Program,
    feature: Any,
    has_gains: bool,
    octaves: Octaves,
    band_cells: int,
    counters: Array,
    candidates: Array,
    scratch: Bytes,
) -> tuple[int, int]:
    """Scan the bands that this thread claims. Returns their windows, and the look-ups made."""
    cascades, windows, lookups = program.cascades, 0, 0
    band, number = next_band(NO_BAND, program, octaves, band_cells), 0
    while not counters[STOP]:
        claimed = claim(counters, NEXT_TASK, 1)
        while number < claimed and band.leader >= 0:
            band, number = next_band(band, program, octaves, band_cells), number + 1
        if band.leader < 0:
            break

        leader, level = program.views[band.leader], band.level - program.lowest_level
        cell, shrink = leader.cell, program.shrinks[level]
        pixel_shape, plane_shape = _band_shapes(band, leader)
        count, height, width = plane_shape
        pixels, rest = take(scratch, pixel_shape, np.uint8)
        planes, _ = take(rest, plane_shape, program.plane_type.dtype)
        flat_planes, rest = take(
            rest, count * height * width + BYTE_LANES, program.plane_type.dtype
        )
        gains, _ = take(rest, (height * has_gains, width), np.float32)
        flat_gains, rest = take(rest, (height * width + BYTE_LANES) * has_gains, np.float32)
        source, factor, _ = octave(octaves, band.level // program.levels_per_octave)
        top, left = band.top * cell - leader.margin, band.left * cell - leader.margin
        resample(source, min(shrink / factor, MAX_RATIO), top, left, pixels, rest)
        fill_planes(feature, pixels, cell, planes, rest)

        for index in range(band.leader, len(program.views)):
            view = program.views[index]
            rows, columns = windows_on(view, band.level, shrink, octaves)
            top, left = max(-view.overhang - band.top, 0), max(-view.overhang - band.left, 0)
            bottom = min(rows - view.overhang - band.top, band.window_rows)
            right = min(columns - view.overhang - band.left, band.window_columns)
            if not (rows and bottom > top and right > left and shares_planes(view, leader)):
                continue
            if has_gains:
                fill_gains(
                    feature, pixels, cell, view.rows * cell, view.columns * cell, gains, rest
                )
            terms = view.learners * len(cascades.bits) * len(cascades.terms)
            wanted, free = take(rest, height * width + BYTE_LANES, np.uint8)
            offsets, free = take(free, terms, np.int32)
            places, free = take(free, _SURVIVORS, np.int32)
            raw_scores, free = take(free, _SURVIVORS, cascades.floors.dtype)
            stragglers, block, free = prepare_block(view, cascades, plane_shape, planes, free)
            sweep = Sweep(
                flat_planes, has_gains, flat_gains, wanted, offsets, places, raw_scores, stragglers
            )
            mark_windows(wanted, width, top, bottom, left, right)
            locate_terms(
                cascades.probes, view.first_learner * len(cascades.bits), height, width, offsets
            )
            start, end = top * width + left, (bottom - 1) * width + right
            windows += (bottom - top) * (right - left)
            while start < end:
                start, found, made = scan_with_stragglers(
                    sweep, block, start, end, view, plane_shape, cascades
                )
                lookups += made
                if found:
                    first_number = (index << VIEW_SHIFT) + (level << LEVEL_SHIFT)
                    _add_candidates(
                        sweep, found, view, first_number, band, plane_shape, shrink, columns,
                        program.box_probes, program.box_coefficients, counters, candidates, free,
                    )  # fmt: skip
    return windows, lookups
