"""The one matrix product with which a convolution is run forwards and backwards.

Tables of offsets say where each matrix's rows and columns lie in a flat array. So the squares of
a convolution's input are read in place, and are never copied out as BLAS would need them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from brfkit.kernels.jit import bare_kernel, inlined, jitable
from brfkit.kernels.products import OPERAND, TERMS_A_WORD, WORD_LANES, multiply_add
from brfkit.kernels.simd import convert, load, splat, store
from brfkit.kernels.workspace import aligned_copy, onwards
from brfkit.support.arrays import Array

ROW_GROUP, COLUMN_GROUP = 4, 32
"""A product's rows and columns come in multiples of these. Each group of columns is contiguous."""

_DEPTH = 128
"""Terms summed at a time, so that their part of the right matrix stays in the first-level cache."""
_HEIGHT = 512
"""Rows finished at a time, so that they stay in the second-level cache meanwhile."""
_GROUPS_AT_ONCE = 2 if WORD_LANES == 16 else 1
"""AVX-512 has registers for the sums of two groups of rows, and needs as many to keep busy."""

_IS_WHOLE = OPERAND == "int16"
_LARGEST_WHOLE = math.isqrt((2**31 - 1) // (2 * _DEPTH))
"""In int16, no value is larger. So the sum of _DEPTH words' products fits 32 bits."""
_TINY = 2.0**-40
"""An array of zeros needs a unit too, and the product of two units must be a normal float32."""
_ROUNDER = np.float32(1.5 * 2**23)
"""Adding this to a small float32 leaves the nearest whole number in the low bits."""


class Matrix(NamedTuple):
    """Element (i, j) is values[rows[i] + columns[j]]."""

    values: Array
    rows: Array
    columns: Array

    @classmethod
    def of(cls, array: Array) -> Matrix:
        """Of a contiguous 2-D array."""
        height, width = array.shape
        return cls(array.reshape(-1), np.arange(height) * width, np.arange(width))

    def transposed(self) -> Matrix:
        return Matrix(self.values, self.columns, self.rows)


class Factor(NamedTuple):
    """A matrix as this processor multiplies it fastest, with a column for each term of the sums.

    Where that is in 16 bits, `words` is a rounded copy with two terms in each word. Those are the
    `values` that lie `distance` apart. unit: float32 (1,), what a 1 in `words` stands for.
    """

    values: Array
    distance: int
    words: Matrix
    unit: Array

    @classmethod
    def of(cls, matrix: Matrix, distance: int) -> Factor:
        words = matrix
        if TERMS_A_WORD == 2:
            firsts = matrix.columns[matrix.columns // distance % 2 == 0]
            rows, columns = (
                at // (2 * distance) * distance + at % distance for at in (matrix.rows, firsts)
            )
            room = np.zeros(len(matrix.values) // 2, np.int32 if _IS_WHOLE else np.float32)
            words = Matrix(aligned_copy(room), rows, columns)
        return cls(matrix.values, distance, words, np.ones(1, np.float32))


@jitable
def refreshed(factor: Factor) -> Factor:
    """The factor, after its words have taken the values that the array has now."""
    if _IS_WHOLE:
        factor.unit[0] = _unit_of(factor.values)
    if TERMS_A_WORD == 2:
        _pair(factor.values, factor.distance, factor.unit[0], factor.words.values)
    return factor


@jitable
def add_product(left: Factor, right: Factor, result: Matrix) -> None:
    """result += left @ right.T"""
    for first in range(0, len(result.rows), _HEIGHT):
        _add_product(
            left.words.values, left.words.rows[first : first + _HEIGHT], left.words.columns,
            right.words.values, right.words.rows, right.words.columns,
            result.values, result.rows[first:], result.columns,
            left.unit[0] * right.unit[0],
        )  # fmt: skip


@inlined
def _bits(value: float | np.float32) -> np.uint32:
    return np.float32(value).view(np.uint32)


@bare_kernel
def _unit_of(values: Array) -> float:
    """The least power of two in which no value counts more than _LARGEST_WHOLE."""
    # Magnitudes are ordered as their bits are, and a maximum of integers can be vectorised.
    greatest = _bits(_TINY)
    for place in range(len(values)):
        greatest = max(greatest, _bits(abs(values[place])))
    return 2.0 ** math.ceil(math.log2(np.uint32(greatest).view(np.float32) / _LARGEST_WHOLE))


@inlined
def _half(value: float, per_unit: np.float32) -> np.uint32:
    """The 16 bits of a rounded value."""
    if _IS_WHOLE:
        return np.uint32(_bits(value * per_unit + _ROUNDER) & 0xFFFF)
    return np.uint32(np.uint32(_bits(value) + 0x8000) >> 16)


@inlined
def _word(first: float, second: float, per_unit: np.float32) -> np.uint32:
    return np.uint32(_half(first, per_unit) | _half(second, per_unit) << 16)


@bare_kernel
def _pair(values: Array, distance: int, unit: float, words: Array) -> None:
    bits, per_unit = words.view(np.uint32), np.float32(1 / unit)
    if distance == 1:
        for place in range(len(bits)):
            bits[place] = _word(values[2 * place], values[2 * place + 1], per_unit)
        return
    for start in range(0, len(bits), distance):
        firsts, seconds, target = values[2 * start :], values[2 * start + distance :], bits[start:]
        for place in range(distance):
            target[place] = _word(firsts[place], seconds[place], per_unit)


@inlined
def _group_of(values: Array, rows: Array, first: int) -> tuple[Array, ...]:
    """The values from the start of each of four rows on."""
    own = onwards(rows, first)
    return (
        onwards(values, own[0]),
        onwards(values, own[1]),
        onwards(values, own[2]),
        onwards(values, own[3]),
    )


@inlined
def _add_term(sums: Any, group: tuple[Array, ...], at: np.uint64, vector: Any) -> Any:
    return (
        multiply_add(sums[0], vector, group[0][at]),
        multiply_add(sums[1], vector, group[1][at]),
        multiply_add(sums[2], vector, group[2][at]),
        multiply_add(sums[3], vector, group[3][at]),
    )


@inlined
def _accumulate(group: tuple[Array, ...], column: int, sums: Any, unit: float) -> None:
    for row in range(ROW_GROUP):
        before = load(group[row], column, WORD_LANES)
        store(group[row], column, before + convert(sums[row], np.float32) * unit)


@bare_kernel
def _add_product(
    left: Array,
    left_rows: Array,
    left_terms: Array,
    right: Array,
    right_rows: Array,
    right_terms: Array,
    result: Array,
    result_rows: Array,
    result_columns: Array,
    unit: float,
) -> None:
    zero, last = splat(left.dtype.type(0), WORD_LANES), len(left_rows) - ROW_GROUP
    for first in range(0, len(left_terms), _DEPTH):
        terms, lines = left_terms[first : first + _DEPTH], right_terms[first:]
        for column in range(0, len(right_rows), 2 * WORD_LANES):
            block, place = right[right_rows[column] :], result_columns[column]
            for row in range(0, len(left_rows), _GROUPS_AT_ONCE * ROW_GROUP):
                upper = _group_of(left, left_rows, row)
                lower = _group_of(left, left_rows, min(row + ROW_GROUP, last))
                upper_lows = upper_highs = lower_lows = lower_highs = zero, zero, zero, zero
                # With a count to go by, LLVM would unroll this loop and run out of registers.
                term, at = 0, np.uint64(terms[-1] + 1)
                while at != np.uint64(terms[-1]):
                    at, line, term = np.uint64(terms[term]), lines[term], term + 1
                    lows = load(block, line, WORD_LANES)
                    highs = load(block, line + WORD_LANES, WORD_LANES)
                    upper_lows = _add_term(upper_lows, upper, at, lows)
                    upper_highs = _add_term(upper_highs, upper, at, highs)
                    if _GROUPS_AT_ONCE == 2:
                        lower_lows = _add_term(lower_lows, lower, at, lows)
                        lower_highs = _add_term(lower_highs, lower, at, highs)
                target = _group_of(result, result_rows, row)
                _accumulate(target, place, upper_lows, unit)
                _accumulate(target, place + WORD_LANES, upper_highs, unit)
                if _GROUPS_AT_ONCE == 2 and row < last:
                    target = _group_of(result, result_rows, row + ROW_GROUP)
                    _accumulate(target, place, lower_lows, unit)
                    _accumulate(target, place + WORD_LANES, lower_highs, unit)
