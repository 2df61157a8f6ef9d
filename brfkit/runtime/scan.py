"""The scanner: a cascade run over every window of a stack of planes.

Planes are flat, so a term of a probe is one contiguous load for a whole register of neighbouring
windows. Each register runs the cascade until its last window is rejected.
"""

from typing import Any

import numpy as np

from brfkit.kernels.jit import inlined, kernel
from brfkit.kernels.simd import (
    BYTE_LANES,
    PERMUTE_SPAN,
    bitmask,
    convert,
    count_bits,
    excess,
    gather,
    lanes_for,
    load,
    permute,
    splat,
    store,
    where,
)
from brfkit.model.cascade import COLUMN, PLANE, ROW, WEIGHT
from brfkit.runtime.program import Program
from brfkit.support.arrays import Array

_SELECTED_ENTRIES = 8
"""Up to this size, choosing among a table's entries is quicker than fetching them by lane."""


def scan_planes(
    program: Program, planes: Array, gains: Array | None, rows: range, columns: range
) -> tuple[Array, int]:
    """Run the windows whose top left cells are `rows` x `columns`; all must fit the planes.

    planes: (planes, H, W), contiguous. gains: float32 (H, W) or None.
    Returns float64 (survivors, 3) holding row, column and total, in reading order, and the number
    of table look-ups that live windows needed.
    """
    _, height, width = planes.shape
    flat_planes = planes.reshape(-1)
    flat_gains = None if gains is None else gains.reshape(-1)
    if (rows.stop - 1) * width + columns.stop < BYTE_LANES:
        flat_planes = np.concatenate((flat_planes, np.zeros(BYTE_LANES, planes.dtype)))
        flat_gains = None if flat_gains is None else np.pad(flat_gains, (0, BYTE_LANES))
    area = rows.start, rows.stop, columns.start, columns.stop
    return _scan(flat_planes, flat_gains, height, width, area, *program)


@inlined
def _passes_in_bytes(
    planes: Array, start: int, offsets: Array, byte_tests: Array, test: int
) -> Any:
    first, second = np.uint64(2 * test), np.uint64(2 * test + 1)
    value = load(planes, start + offsets[first], BYTE_LANES)
    other = load(planes, start + offsets[second], BYTE_LANES)
    return excess(value, other & byte_tests[second]) > byte_tests[first]


@inlined
def _response(
    planes: Array,
    gains: Array | None,
    start: int,
    offsets: Array,
    weights: Array,
    terms: tuple[int, ...],
    test: int,
) -> Any:
    lanes = lanes_for(planes)
    total = splat(np.int32(0), lanes)
    for term in range(len(terms)):
        at = np.uint64(test * len(terms) + term)
        total += convert(load(planes, start + offsets[at], lanes), np.int32) * weights[at]
    response = convert(total, np.float32)
    if gains is not None:
        response *= load(gains, start, lanes)
    return response


@inlined
def _look_up_bytes(tables: Array, start: int, size: int, codes: Any) -> Any:
    found = permute(tables, start, codes)
    for part in range(PERMUTE_SPAN, size, PERMUTE_SPAN):
        found = where(codes >= part, permute(tables, start + part, codes), found)
    return found


@inlined
def _look_up_reals(tables: Array, start: int, size: int, codes: Any) -> Any:
    if size > _SELECTED_ENTRIES:
        return gather(tables, start, codes)
    found = splat(tables[np.uint64(start)], lanes_for(codes))
    for code in range(1, size):
        found = where(
            codes >= code, splat(tables[np.uint64(start + code)], lanes_for(codes)), found
        )
    return found


@inlined
def lay_out(probes: Array, height: int, width: int) -> tuple[Array, Array]:
    """Each term's offset in the flat planes, and its weight."""
    terms = probes.reshape(-1)
    offsets, weights = np.empty(len(terms) // 4, np.int32), np.empty(len(terms) // 4, np.int32)
    for term in range(len(offsets)):
        plane_row = terms[4 * term + PLANE] * height + terms[4 * term + ROW]
        offsets[term] = plane_row * width + terms[4 * term + COLUMN]
        weights[term] = terms[4 * term + WEIGHT]
    return offsets, weights


@kernel
def _scan(
    planes: Array,
    gains: Array | None,
    height: int,
    width: int,
    area: tuple[int, int, int, int],
    bits: tuple[int, ...],
    terms: tuple[int, ...],
    probes: Array,
    byte_tests: Array | None,
    thresholds: Array | None,
    byte_tables: Array | None,
    real_tables: Array | None,
    floors: Array,
    restarts: Array,
) -> tuple[Array, int]:
    lanes, table_size = lanes_for(planes), 1 << len(bits)
    top, bottom, left, right = area
    end = max((bottom - 1) * width + right, lanes)
    wanted = np.zeros(end, np.uint8)
    for row in range(top, bottom):
        wanted[row * width + left : row * width + right] = 1
    offsets, weights = lay_out(probes, height, width)

    places, totals = np.empty(end, np.int32), np.empty(end + lanes, floors.dtype)
    found = lookups = 0
    zero = convert(splat(np.int8(0), lanes), floors.dtype)
    for first_new in range(top * width + left, end, lanes):
        # The last register steps back to stay inside the planes, and skips what was done.
        start = min(first_new, end - lanes)
        repeated = np.uint64(first_new - start)
        alive = bitmask(load(wanted, start, lanes) > 0) >> repeated << repeated
        if gains is not None:
            alive &= bitmask(load(gains, start, lanes) > 0)
        stage_sum = earlier_stages = zero
        for learner in range(len(floors)):
            if not alive:
                break
            lookups += count_bits(alive)
            codes = splat(np.uint8(0), lanes)
            for bit in range(len(bits)):
                test = learner * len(bits) + bit
                if byte_tests is not None:
                    passed = _passes_in_bytes(planes, start, offsets, byte_tests, test)
                if thresholds is not None:
                    response = _response(planes, gains, start, offsets, weights, terms, test)
                    passed = response > thresholds[np.uint64(test)]
                codes = where(passed, codes + (1 << bit), codes)
            if restarts[learner]:
                earlier_stages, stage_sum = earlier_stages + stage_sum, zero
            if byte_tables is not None:
                entries = _look_up_bytes(byte_tables, learner * table_size, table_size, codes)
                stage_sum += convert(entries, floors.dtype)
            if real_tables is not None:
                stage_sum += _look_up_reals(real_tables, learner * table_size, table_size, codes)
            alive &= bitmask(stage_sum >= floors[learner])
        if alive:
            stored = found
            store(totals, stored, earlier_stages + stage_sum)
            for lane in range(lanes):
                if alive >> np.uint64(lane) & np.uint64(1):
                    places[found], totals[found] = start + lane, totals[stored + lane]
                    found += 1

    survivors = np.empty((found, 3))
    for index in range(found):
        survivors[index, 0], survivors[index, 1] = divmod(places[index], width)
        survivors[index, 2] = totals[index]
    return survivors, lookups
