"""The one matrix product with which a convolution is run forwards and backwards.

Tables of offsets say where each matrix's rows and columns lie in a flat array. So the squares of
a convolution's input are read in place, and are never copied out as BLAS would need them.
"""

from typing import Any, NamedTuple

import numpy as np

from brfkit.kernels.jit import bare_kernel, inlined, jitable
from brfkit.kernels.products import TERMS_A_WORD, WORD_LANES, multiply_add
from brfkit.kernels.simd import load, splat, store
from brfkit.kernels.workspace import aligned_copy
from brfkit.support.arrays import Array

ROW_GROUP, COLUMN_GROUP = 4, 32
"""A product's rows and columns come in multiples of these. Each group of columns is contiguous."""

_DEPTH = 128
"""Terms summed at a time, so that their part of the right matrix stays in the first-level cache."""
_GROUPS_AT_ONCE = 2 if WORD_LANES == 16 else 1
"""AVX-512 has registers for the sums of two groups of rows, and needs as many to keep busy."""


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

    Where it has bfloat16 instructions, which are twice as fast, `words` is a rounded copy with two
    terms in each word. Those are the values that lie `distance` apart in the array.
    value_bits, word_bits: the array and the copy, as uint32.
    """

    words: Matrix
    distance: int
    value_bits: Array
    word_bits: Array

    @classmethod
    def of(cls, matrix: Matrix, distance: int) -> Factor:
        words = matrix
        if TERMS_A_WORD == 2:
            firsts = matrix.columns[matrix.columns // distance % 2 == 0]
            rows, columns = (
                at // (2 * distance) * distance + at % distance for at in (matrix.rows, firsts)
            )
            words = Matrix(aligned_copy(matrix.values[::2]), rows, columns)
        return cls(words, distance, matrix.values.view(np.uint32), words.values.view(np.uint32))


@jitable
def refreshed(factor: Factor) -> Matrix:
    """Its `words`, with the values that the array has now."""
    if TERMS_A_WORD == 2:
        _pair(factor.value_bits, factor.distance, factor.word_bits)
    return factor.words


@jitable
def add_product(left: Matrix, right: Matrix, result: Matrix) -> None:
    """result += left @ right.T, for the `words` of two factors."""
    _add_product(
        left.values, left.rows, left.columns,
        right.values, right.rows, right.columns,
        result.values, result.rows, result.columns,
    )  # fmt: skip


@inlined
def _word(first: int, second: int) -> np.uint32:
    """The upper halves of two float32's bits, rounded."""
    return np.uint32(np.uint32(first + 0x8000) >> 16 | (second + 0x8000) & 0xFFFF0000)


@bare_kernel
def _pair(bits: Array, distance: int, words: Array) -> None:
    if distance == 1:
        for place in range(len(words)):
            words[place] = _word(bits[2 * place], bits[2 * place + 1])
        return
    for start in range(0, len(words), distance):
        firsts, seconds, target = bits[2 * start :], bits[2 * start + distance :], words[start:]
        for place in range(distance):
            target[place] = _word(firsts[place], seconds[place])


@inlined
def _group_of(values: Array, rows: Array, first: int) -> tuple[Array, ...]:
    return (
        values[rows[first] :],
        values[rows[first + 1] :],
        values[rows[first + 2] :],
        values[rows[first + 3] :],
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
def _accumulate(values: Array, rows: Array, column: int, lows: Any, highs: Any) -> None:
    for row in range(ROW_GROUP):
        low, high = rows[row] + column, rows[row] + column + WORD_LANES
        store(values, low, load(values, low, WORD_LANES) + lows[row])
        store(values, high, load(values, high, WORD_LANES) + highs[row])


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
                _accumulate(result, result_rows[row:], place, upper_lows, upper_highs)
                if _GROUPS_AT_ONCE == 2 and row < last:
                    rows = result_rows[row + ROW_GROUP :]
                    _accumulate(result, rows, place, lower_lows, lower_highs)
