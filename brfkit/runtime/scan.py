"""The scanner: a cascade run over every window of a stack of planes.

Planes are flat, so a term of a probe is one contiguous load for a whole register of neighbouring
windows. Each register runs the cascade until its last window is rejected, or until so few
are left that they are better set aside as stragglers, which `regrouping` runs together.
"""

from typing import Any, NamedTuple

import numpy as np

from brfkit.kernels.jit import bare_kernel, inlined
from brfkit.kernels.simd import (
    BYTE_LANES,
    HAS_SHUFFLE,
    PERMUTE_SPAN,
    bitmask,
    convert,
    count_bits,
    excess,
    gather,
    lanes_for,
    load,
    load_clipped,
    permute,
    splat,
    store,
    store_clipped,
    where,
)
from brfkit.kernels.workspace import flat
from brfkit.model.cascade import COLUMN, PLANE, ROW, WEIGHT
from brfkit.support.arrays import Array, Bytes

_SELECTED_ENTRIES = 8
"""Up to this size, choosing among a table's entries is quicker than fetching them by lane."""

_FEW = BYTE_LANES // 4
EARLY_LEARNERS, LATE_LEARNERS = 32, 128
"""A register's windows are stragglers if they are this few, after the early weak learners have
rejected what they can, and before the late ones, which are too few to repay regrouping."""


class Sweep(NamedTuple):
    """One view's scan of one stack of planes. All arrays are flat, with a register's room to spare.

    planes, gains: gains are laid out like one plane, and are not read if `has_gains` is false.
    wanted: like one plane, 1 at the top left cell of each window to run.
    offsets: where each term of the view's cascade lies in `planes`, from a window's top left.
    places, raw_scores: room for the survivors of one call of `scan`.
    stragglers: room for the places of windows to set aside. If it is empty, none is.
    """

    planes: Array
    has_gains: bool
    gains: Array
    wanted: Bytes
    offsets: Array
    places: Array
    raw_scores: Array
    stragglers: Array


@bare_kernel
def locate_terms(probes: Array, first: int, height: int, width: int, offsets: Array) -> None:
    """Fill `offsets` with the terms' places in flat planes, from probe `first` on."""
    start, lanes = first * probes.shape[2], lanes_for(offsets)
    for term in range(0, len(offsets), lanes):
        places = splat(np.int32(0), lanes)
        for axis, step in (PLANE, height * width), (ROW, width), (COLUMN, 1):
            places += (
                convert(load_clipped(flat(probes[axis]), start + term, lanes), np.int32) * step
            )
        store_clipped(offsets, term, places, len(offsets))


@bare_kernel
def mark_windows(wanted: Bytes, width: int, top: int, bottom: int, left: int, right: int) -> None:
    for place in range(len(wanted)):
        wanted[place] = 0
    for row in range(top, bottom):
        line = wanted[row * width + left :]
        for column in range(right - left):
            line[column] = 1


@inlined
def _fails_in_bytes(planes: Array, start: int, offsets: Array, byte_tests: Array, test: int) -> Any:
    """Before AVX-512, x86 has a quick "at most" for unsigned bytes, but no quick "more than"."""
    first, second = np.uint64(2 * test), np.uint64(2 * test + 1)
    value = load(planes, start + offsets[first], BYTE_LANES)
    other = load(planes, start + offsets[second], BYTE_LANES)
    return splat(byte_tests[first], BYTE_LANES) >= excess(value, other & byte_tests[second])


@inlined
def _response(sweep: Sweep, start: int, weights: Array, terms: tuple[int, ...], test: int) -> Any:
    lanes = lanes_for(sweep.planes)
    total = splat(np.int32(0), lanes)
    for term in range(len(terms)):
        at = np.uint64(test * len(terms) + term)
        total += (
            convert(load(sweep.planes, start + sweep.offsets[at], lanes), np.int32) * weights[at]
        )
    response = convert(total, np.float32)
    if sweep.has_gains:
        response *= load(sweep.gains, start, lanes)
    return response


@inlined
def _look_up_bytes(tables: Array, start: int, size: int, codes: Any) -> Any:
    if not HAS_SHUFFLE:
        return gather(tables, start, codes)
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
def _list_places(alive: Any, start: int, places: Array, count: int) -> int:
    """Append the place of each set bit to the first `count` places, and return their new count."""
    while alive:
        others = alive & alive - np.uint64(1)
        places[count] = start + count_bits((alive ^ others) - np.uint64(1))
        alive, count = others, count + 1
    return count


@bare_kernel
def scan(
    sweep: Sweep,
    start: int,
    end: int,
    first_learner: int,
    learners: int,
    bits: tuple[int, ...],
    terms: tuple[int, ...],
    probes: Array,
    byte_tests: Array | None,
    thresholds: Array | None,
    byte_tables: Array | None,
    real_tables: Array | None,
    floors: Array,
    restarts: Array | None,
) -> tuple[int, int, int, int]:
    """Run the wanted windows from place `start` until `end`, or until there is no room for more.

    The last arguments are a `PackedCascades`. Returns the place to go on from, the numbers of
    survivors and of stragglers, and the table look-ups that live windows needed, less those of
    stragglers. The survivors leave room for the stragglers to join them.
    """
    planes, offsets, places = sweep.planes, sweep.offsets, sweep.places
    raw_scores, stragglers = sweep.raw_scores, sweep.stragglers
    lanes, table_size, first_test = lanes_for(planes), 1 << len(bits), first_learner * len(bits)
    if thresholds is not None:
        weights = flat(probes[WEIGHT])[first_test * len(terms) :]
    floors = floors[first_learner:]
    if byte_tests is not None:
        own_tests = byte_tests[2 * first_test :]
    found = waiting = lookups = 0
    late = learners - LATE_LEARNERS if len(stragglers) else 0
    zero = convert(splat(np.int8(0), lanes), floors.dtype)
    while start < end and found + lanes + len(stragglers) <= len(places):
        alive = bitmask(load(sweep.wanted, start, lanes) > 0)
        if sweep.has_gains:
            alive &= bitmask(load(sweep.gains, start, lanes) > 0)
        stage_sum = earlier_stages = zero
        made, is_straggling = 0, False
        for learner in range(learners):
            if not alive:
                break
            if EARLY_LEARNERS <= learner < late and count_bits(alive) <= _FEW:
                is_straggling, made = True, made - learner * count_bits(alive)
                break
            made += count_bits(alive)
            codes = splat(np.uint8(0), lanes)
            for bit in range(len(bits) - 1, -1, -1):
                test = learner * len(bits) + bit
                if byte_tests is not None:
                    is_set = _fails_in_bytes(planes, start, offsets, own_tests, test)
                if thresholds is not None:
                    response = _response(sweep, start, weights, terms, test)
                    is_set = response > thresholds[np.uint64(first_test + test)]
                codes += codes
                codes = where(is_set, codes + 1, codes)
            if restarts is not None and restarts[first_learner + learner]:
                earlier_stages, stage_sum = earlier_stages + stage_sum, zero
            table = (first_learner + learner) * table_size
            if byte_tables is not None:
                entries = _look_up_bytes(byte_tables, table, table_size, codes)
                stage_sum += convert(entries, floors.dtype)
            if real_tables is not None:
                stage_sum += _look_up_reals(real_tables, table, table_size, codes)
            alive &= bitmask(stage_sum >= floors[learner])
        if is_straggling:
            if waiting + count_bits(alive) > len(stragglers):
                break
            waiting = _list_places(alive, start, stragglers, waiting)
        elif alive:
            stored = found
            store(raw_scores, stored, earlier_stages + stage_sum)
            found = _list_places(alive, start, places, found)
            for index in range(stored, found):
                raw_scores[index] = raw_scores[stored + places[index] - start]
        start, lookups = start + lanes, lookups + made
    return start, found, waiting, lookups
