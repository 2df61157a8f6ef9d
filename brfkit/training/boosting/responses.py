"""Probes evaluated on stored samples.

`values` is (lines, samples). Probe p is the sum of weights[p] * values[lines[p]], times `gains`.
"""

import numpy as np

from brfkit.kernels.jit import inlined, kernel
from brfkit.support.arrays import Array, Bytes

_BLOCK = 64
"""Probes that are binned and transposed at a time, so that they stay in cache."""


@inlined
def _sum_terms(values: Array, lines: Array, weights: Array, sums: Array) -> None:
    sums[:] = 0
    for term in range(len(lines)):
        line, weight = values[lines[term]], weights[term]
        for sample in range(len(sums) if weight else 0):
            sums[sample] += weight * line[sample]


@kernel
def respond(values: Array, gains: Array, lines: Array, weights: Array) -> Array:
    responses, sums = np.empty((len(lines), len(gains)), np.float32), np.empty(len(gains), np.int32)
    for probe in range(len(lines)):
        _sum_terms(values, lines[probe], weights[probe], sums)
        for sample in range(len(sums)):
            responses[probe, sample] = np.float32(sums[sample]) * gains[sample]
    return responses


@kernel
def run_tests(values: Array, gains: Array, lines: Array, weights: Array, limits: Array) -> Bytes:
    codes, sums = np.zeros(len(gains), np.uint8), np.empty(len(gains), np.int32)
    for test in range(len(lines)):
        _sum_terms(values, lines[test], weights[test], sums)
        limit, bit = limits[test], np.uint8(1 << test)
        for sample in range(len(sums)):
            passed = np.float32(sums[sample]) * gains[sample] > limit
            codes[sample] |= bit if passed else np.uint8(0)
    return codes


@inlined
def _gather(values: Array, lines: Array, rows: Array) -> tuple[Array, Array]:
    """The chosen samples of each line that is used, once each, and where the lines went."""
    gathered = np.empty((min(len(values), lines.size), len(rows)), values.dtype)
    slots, moved, used = np.full(len(values), -1), np.empty_like(lines), 0
    for probe in range(len(lines)):
        for term, line in enumerate(lines[probe]):
            if slots[line] < 0:
                source, target = values[line], gathered[used]
                for row in range(len(rows)):
                    target[row] = source[rows[row]]
                slots[line], used = used, used + 1
            moved[probe, term] = slots[line]
    return gathered, moved


@inlined
def _ordered_bits(bits: np.int32) -> np.int32:
    """A float32's bits as an int32 in the same order, and back. LLVM vectorises its extremes."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@kernel
def respond_in_bins(
    values: Array, gains: Array, lines: Array, weights: Array, rows: Array
) -> tuple[Bytes, Array, Array]:
    gathered, moved = _gather(values, lines, rows)
    chosen_gains = gains[rows]
    # Whole-number responses in a narrow range keep a bin for each value.
    least_step = np.float32(1 if (chosen_gains == 1).all() else 1e-30)
    bins, block = (
        np.empty((len(rows), len(lines)), np.uint8),
        np.empty((_BLOCK, len(rows)), np.uint8),
    )
    lowest, steps = np.empty(len(lines), np.float32), np.empty(len(lines), np.float32)
    sums, responses = np.empty(len(rows), np.int32), np.empty(len(rows), np.float32)
    extremes = np.empty(2, np.float32)
    response_bits, extreme_bits = responses.view(np.int32), extremes.view(np.int32)
    for first in range(0, len(lines), _BLOCK):
        count = min(_BLOCK, len(lines) - first)
        for probe in range(first, first + count):
            _sum_terms(gathered, moved[probe], weights[probe], sums)
            for row in range(len(rows)):
                responses[row] = np.float32(sums[row]) * chosen_gains[row]
            low_bits, high_bits = np.int32(2**31 - 1), np.int32(-(2**31))
            for row in range(len(rows)):
                bits = _ordered_bits(response_bits[row])
                low_bits, high_bits = min(low_bits, bits), max(high_bits, bits)
            extreme_bits[0], extreme_bits[1] = _ordered_bits(low_bits), _ordered_bits(high_bits)
            low = lowest[probe] = extremes[0]
            steps[probe] = max((extremes[1] - low) / 255, least_step)
            scale, line = np.float32(1) / steps[probe], block[probe - first]
            for row in range(len(rows)):
                line[row] = np.int32((responses[row] - low) * scale + np.float32(0.5))
        for row in range(len(rows)):
            line = bins[row, first:]
            for probe in range(count):
                line[probe] = block[probe, row]
    return bins, lowest, steps
