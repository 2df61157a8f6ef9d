"""The scanner: a cascade run over every window of a stack of planes.

Planes are flat, so a term of a probe is one contiguous load for a whole register of neighbouring
windows. Each register runs the cascade until its last window is rejected.
"""

from typing import Any, NamedTuple

import numpy as np

from brfkit.arrays import Array
from brfkit.cascade import COLUMN, PLANE, ROW, WEIGHT, Cascade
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

_LIMIT, _SECOND_MASK = range(2)


class Program(NamedTuple):
    """A cascade, arranged for the kernel. Of each pair of alternatives, one is None.

    Tests run in bytes (`byte_tests`: a limit, and a mask on the second term) if all compare two
    uint8 values or one, and otherwise as weighted sums against `thresholds`. `flips` holds the
    code bits of tests that were turned round to suit unsigned bytes. The dtype of `floors` is
    the narrowest that no sum can overflow.
    """

    probes: Array
    byte_tests: Array | None
    thresholds: Array | None
    test_counts: Array
    flips: Array
    byte_tables: Array | None
    real_tables: Array | None
    floors: Array
    restarts: Array


def compile_cascade(cascade: Cascade, plain_bytes: bool) -> Program:
    """`plain_bytes`: whether the planes are uint8 and the feature has no gains."""
    counts = cascade.test_counts.astype(np.int64)
    probes, thresholds = cascade.probes.copy(), cascade.thresholds.copy()
    weights = probes[..., WEIGHT]
    byte_tests, flipped = None, np.zeros(len(probes), bool)
    if (
        plain_bytes
        and weights.shape[1] == 2
        and (weights[:, 0] == 1).all()
        and np.isin(weights[:, 1], (-1, 0)).all()
    ):
        # For t < 0, a - b > t is the opposite of b - a > -t - 1, and a > t is always true.
        whole = np.floor(thresholds).clip(-256, 255)
        flipped, paired = whole < 0, weights[:, 1] != 0
        limits = np.where(flipped, np.where(paired, -whole - 1, 255), whole)
        byte_tests = np.stack([limits, 255 * paired], axis=1).astype(np.uint8)
        probes[flipped] = probes[flipped, ::-1]
    firsts = np.cumsum(counts) - counts
    bit_values = 1 << (np.arange(len(probes)) - np.repeat(firsts, counts))
    flips = np.add.reduceat(flipped * bit_values, firsts).astype(np.uint8)

    tables, floors = cascade.tables, cascade.floors.copy()
    fixed_point = tables.dtype == np.int8
    if fixed_point:
        starts = np.cumsum(1 << counts) - (1 << counts)
        reach = int(np.maximum.reduceat(np.abs(tables.astype(np.int64)), starts).sum()) + 1
        floors = np.ceil(floors).clip(-reach, reach).astype(np.int16 if reach < 2**15 else np.int32)
    return Program(
        probes,
        byte_tests,
        thresholds if byte_tests is None else None,
        counts,
        flips,
        np.pad(tables, (0, PERMUTE_SPAN)) if fixed_point else None,
        None if fixed_point else tables.copy(),
        floors,
        cascade.restarts.copy(),
    )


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
    first = load(planes, start + offsets[test, 0], BYTE_LANES)
    second = load(planes, start + offsets[test, 1], BYTE_LANES)
    return excess(first, second & byte_tests[test, _SECOND_MASK]) > byte_tests[test, _LIMIT]


@inlined
def _weighted_sum(
    planes: Array, gains: Array | None, start: int, offsets: Array, probes: Array, test: int
) -> Any:
    lanes = lanes_for(planes)
    total = splat(np.int32(0), lanes)
    for term in range(offsets.shape[1]):
        values = convert(load(planes, start + offsets[test, term], lanes), np.int32)
        total += values * probes[test, term, WEIGHT]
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


@kernel
def _scan(
    planes: Array,
    gains: Array | None,
    height: int,
    width: int,
    area: tuple[int, int, int, int],
    probes: Array,
    byte_tests: Array | None,
    thresholds: Array | None,
    test_counts: Array,
    flips: Array,
    byte_tables: Array | None,
    real_tables: Array | None,
    floors: Array,
    restarts: Array,
) -> tuple[Array, int]:
    lanes = lanes_for(planes)
    top, bottom, left, right = area
    end = max((bottom - 1) * width + right, lanes)
    wanted = np.zeros(end, np.uint8)
    for row in range(top, bottom):
        wanted[row * width + left : row * width + right] = 1
    offsets = np.empty(probes.shape[:2], np.int64)
    for test in range(len(probes)):
        for term in range(probes.shape[1]):
            plane_row = probes[test, term, PLANE] * height + probes[test, term, ROW]
            offsets[test, term] = plane_row * width + probes[test, term, COLUMN]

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
        tests_end = table_start = 0
        for learner in range(len(test_counts)):
            if not alive:
                break
            lookups += count_bits(alive)
            tests_end += test_counts[learner]
            codes = splat(np.uint8(0), lanes)
            for back in range(test_counts[learner]):
                test = np.uint64(tests_end - 1 - back)
                if byte_tests is not None:
                    passed = _passes_in_bytes(planes, start, offsets, byte_tests, test)
                if thresholds is not None:
                    response = _weighted_sum(planes, gains, start, offsets, probes, test)
                    passed = response > thresholds[test]
                codes += codes
                codes = where(passed, codes + 1, codes)
            codes = codes ^ flips[learner]
            if restarts[learner]:
                earlier_stages, stage_sum = earlier_stages + stage_sum, zero
            table_size = 1 << test_counts[learner]
            if byte_tables is not None:
                entries = _look_up_bytes(byte_tables, table_start, table_size, codes)
                stage_sum += convert(entries, floors.dtype)
            if real_tables is not None:
                stage_sum += gather(real_tables, table_start, codes)
            table_start += table_size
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
