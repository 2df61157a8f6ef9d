"""Running a cascade on the stragglers that the scanner has set aside.

Where it lies, a straggler would keep a whole register busy for hundreds of weak learners. So the
cells of up to a register's worth of them are copied into a *block*, where each cell of the window
fills one register, and the scanner runs on that.
"""

from typing import Any

import numpy as np

from brfkit.kernels.jit import bare_kernel, jitable
from brfkit.kernels.simd import BYTE_LANES, lanes_for, load_clipped, store_clipped
from brfkit.kernels.transposing import RUN, transpose_runs
from brfkit.kernels.workspace import ALIGNMENT, take
from brfkit.runtime.packed_cascades import PackedCascades
from brfkit.runtime.scan import EARLY_LEARNERS, LATE_LEARNERS, Sweep, locate_terms, scan
from brfkit.support.arrays import Array, Bytes

type Shape = tuple[int, int, int]
"""Planes, rows and columns."""

_CAN_TRANSPOSE = BYTE_LANES >= RUN


@jitable
def _footprint(view: Any) -> Shape:
    return view.plane_count, view.rows + view.spare_rows, view.columns + view.spare_columns


@jitable
def _block_sizes(view: Any, cascades: PackedCascades, band: Shape) -> tuple[int, int, int]:
    """The windows, the bytes and the terms of a view's block, or zeros if it would not pay."""
    planes, rows, columns = _footprint(view)
    cells, terms = planes * rows * columns, view.learners * len(cascades.bits) * len(cascades.terms)
    is_long = view.learners > EARLY_LEARNERS + LATE_LEARNERS and cells <= 2 * terms
    # A block that is many times the band's planes would be most of a small image's workspace.
    is_small = rows * columns * BYTE_LANES <= 4 * band[1] * band[2]
    if _CAN_TRANSPOSE and cascades.byte_tests is not None and is_long and is_small:
        return BYTE_LANES, (cells + RUN) * BYTE_LANES, terms
    return 0, 0, 0


@jitable
def block_bytes(views: Array, cascades: PackedCascades, band: Shape) -> int:
    """The most scratch memory that `prepare_block` takes for any of the views."""
    most = 0
    for view in views:
        windows, size, terms = _block_sizes(view, cascades, band)
        most = max(most, (4 + 1 + 4 + 8) * windows + size + 4 * terms)
    return most + 6 * ALIGNMENT


@bare_kernel
def _locate_in_block(probes: Array, first: int, footprint: Shape, offsets: Array) -> None:
    locate_terms(probes, first, footprint[1], footprint[2], offsets)
    lanes = lanes_for(offsets)
    for term in range(0, len(offsets), lanes):
        store_clipped(offsets, term, load_clipped(offsets, term, lanes) * BYTE_LANES, len(offsets))


@jitable
def prepare_block(
    view: Any, cascades: PackedCascades, band: Shape, planes: Array, scratch: Bytes
) -> tuple[Array, Sweep, Bytes]:
    """Room for the places of stragglers, the sweep of their block, and the memory that is left."""
    windows, size, terms = _block_sizes(view, cascades, band)
    stragglers, scratch = take(scratch, windows, np.int32)
    cells, scratch = take(scratch, size, planes.dtype)
    wanted, scratch = take(scratch, windows, np.uint8)
    offsets, scratch = take(scratch, terms, np.int32)
    places, scratch = take(scratch, windows, np.int32)
    raw_scores, scratch = take(scratch, windows, cascades.floors.dtype)
    no_gains, _ = take(scratch, 0, np.float32)
    first_probe = view.first_learner * len(cascades.bits)
    _locate_in_block(cascades.probes, first_probe, _footprint(view), offsets)
    block = Sweep(cells, False, no_gains, wanted, offsets, places, raw_scores, stragglers[:0])
    return stragglers, block, scratch


@bare_kernel
def _fill_block(
    sweep: Sweep, count: int, band: Shape, footprint: Shape, block: Sweep, byte_tests: Array | None
) -> None:
    """Copy the first `count` stragglers. With no byte tests, numba compiles none of this."""
    if byte_tests is not None and _CAN_TRANSPOSE:
        places, (planes, rows, columns), (_, height, width) = sweep.stragglers, footprint, band
        for lane in range(BYTE_LANES):
            block.wanted[lane], places[lane] = lane < count, places[min(lane, count - 1)]
        for plane in range(planes):
            for row in range(rows):
                start, cell = (plane * height + row) * width, (plane * rows + row) * columns
                # What a run writes beyond the end of its row, the next row overwrites.
                for column in range(0, columns, RUN):
                    at = (cell + column) * BYTE_LANES
                    transpose_runs(sweep.planes, start + column, places, block.planes, at)


@jitable
def scan_with_stragglers(
    sweep: Sweep,
    block: Sweep,
    start: int,
    end: int,
    view: Any,
    band: Shape,
    cascades: PackedCascades,
) -> tuple[int, int, int]:
    """As `scan`, with the stragglers that survive added to the survivors."""
    first, learners = view.first_learner, view.learners
    start, found, waiting, lookups = scan(sweep, start, end, first, learners, *cascades[:])
    if waiting:
        _fill_block(sweep, waiting, band, _footprint(view), block, cascades.byte_tests)
        # For a literal 0, numba would compile the scanner a second time.
        zero = int(np.int64(0))
        _, survivors, _, made = scan(block, zero, waiting, first, learners, *cascades[:])
        for index in range(survivors):
            sweep.places[found + index] = sweep.stragglers[block.places[index]]
            sweep.raw_scores[found + index] = block.raw_scores[index]
        found, lookups = found + survivors, lookups + made
    return start, found, lookups
