"""The few functions of C's library that LLVM's code calls, so that an export needs no library.

Each is private to the exported code. LLVM uses an instruction instead wherever the target has one.
"""

from typing import Any

import numpy as np

from brfkit.plugin import jitable

_WHOLE = 2.0**52
"""A double of this size has no bits left for a fraction."""

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
"""ln 2 in two parts. The first is short enough for its whole multiples to be exact."""


def memcpy(target: Any, source: Any, count: int) -> Any:
    for index in range(count):
        target[index] = source[index]
    return target


def memset(target: Any, value: int, count: int) -> Any:
    for index in range(count):
        target[index] = value
    return target


@jitable
def rint(value: float) -> float:
    if not abs(value) < _WHOLE:
        return value
    return value - _WHOLE + _WHOLE if value < 0 else value + _WHOLE - _WHOLE


def floor(value: float) -> float:
    nearest = rint(value)
    return nearest - 1 if nearest > value else nearest


@jitable
def _power_of_two(exponent: int) -> float:
    return float(np.int64(exponent + 1023 << 52).view(np.float64))


def exp(value: float) -> float:
    """By Taylor's series after taking out a power of two, to within two units in the last place."""
    value = min(max(value, -746.0), 710.0)
    doublings = int(rint(value / _LN2_HIGH))
    rest, total = value - doublings * _LN2_HIGH - doublings * _LN2_LOW, 1.0
    for term in range(13, 0, -1):
        total = 1 + total * rest / term
    return total * _power_of_two(doublings // 2) * _power_of_two(doublings - doublings // 2)


def sqrt(value: float) -> float:
    """Correctly rounded. The root is found a bit at a time, as in long division."""
    if not 2.0**-1022 <= value < np.inf:
        return np.nan if value < 0 else value
    bits = int(np.float64(value).view(np.int64))
    exponent, remainder = (bits >> 52) - 1023, bits & (1 << 52) - 1 | 1 << 52
    remainder, root, bit = remainder << 1 + (exponent & 1), 0, 1 << 53
    while bit:
        if 2 * root + bit <= remainder:
            remainder, root = remainder - (2 * root + bit), root + bit
        remainder, bit = 2 * remainder, bit >> 1
    return (root + 1 >> 1) / _WHOLE * _power_of_two(exponent >> 1)
