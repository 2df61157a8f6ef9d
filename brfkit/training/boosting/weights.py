"""Kernels on the samples' weights. Positives come first in every array."""

import numpy as np

from brfkit.kernels.jit import kernel
from brfkit.support.arrays import Array, Bytes, Floats

LEAST_WEIGHT = 1e-25
"""No weight falls below this, because arithmetic on denormal numbers is slow."""


@kernel
def draw_by_weight(weights: Floats, count: int, phase: float) -> tuple[Array, Floats]:
    """Systematic sampling without repeats: a sample's chance is min(1, rate * weight)."""
    if count >= len(weights):
        return np.arange(len(weights)), np.ones(len(weights))
    rows, chances = np.empty(count + 1, np.int64), np.empty(count + 1)
    drawn, credit = 0, phase
    for row, weight in enumerate(weights):
        chance = min(weight * count, 1.0)
        credit += chance
        rows[drawn], chances[drawn] = row, chance
        taken = credit >= 1 and drawn < count
        credit -= taken
        drawn += taken
    return rows[:drawn], chances[:drawn]


@kernel
def weight_by_code(codes: Bytes, weights: Floats, positive_count: int) -> Floats:
    # Four histograms in turn, so that a run of equal codes does not wait on one address.
    partial = np.zeros((4, 2, 256))
    for sample in range(len(codes)):
        partial[sample & 3, np.uint8(sample >= positive_count), codes[sample]] += weights[sample]
    return partial[0] + partial[1] + partial[2] + partial[3]  # type: ignore[no-any-return]


@kernel
def add_table(
    codes: Bytes, table: Array, factors: Floats, positive_count: int, weights: Floats, sums: Array
) -> None:
    """Add each sample's entry to its sum, and scale its weight by factors[class, code]."""
    for sample in range(len(codes)):
        factor = factors[np.uint8(sample >= positive_count), codes[sample]]
        weights[sample] = max(weights[sample] * factor, LEAST_WEIGHT)
        sums[sample] += table[codes[sample]]
