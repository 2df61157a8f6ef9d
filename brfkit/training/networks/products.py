"""The one matrix product with which a convolution is run forwards and backwards.

Tables of offsets say where each matrix's rows and columns lie in a flat array. So the squares of
a convolution's input are read in place, and are never copied out as BLAS would need them.
"""

from typing import Any, NamedTuple

import numpy as np

from brfkit.kernels.jit import bare_kernel, inlined
from brfkit.kernels.products import WORD_LANES, multiply_add
from brfkit.kernels.simd import load, splat, store
from brfkit.support.arrays import Array

ROW_GROUP, COLUMN_GROUP = 4, 32
"""A product's rows and columns come in multiples of these. Each group of columns is contiguous."""

_DEPTH = 128
"""Terms summed at a time, so that their part of the right matrix stays in the first-level cache."""


class Matrix(NamedTuple):
    """Element (i, j) is values[rows[i] + columns[j]]."""

    values: Array
    rows: Array
    columns: Array

    @classmethod
    def of(cls, array: Array) -> "Matrix":
        """Of a contiguous 2-D array."""
        height, width = array.shape
        return cls(array.reshape(-1), np.arange(height) * width, np.arange(width))

    def transposed(self) -> "Matrix":
        return Matrix(self.values, self.columns, self.rows)

    def over(self, array: Array) -> "Matrix":
        """The same places in another array."""
        return Matrix(array.reshape(-1), self.rows, self.columns)


def add_product(left: Matrix, right: Matrix, result: Matrix) -> None:
    """result += left @ right"""
    _add_product(*left, *right, *result)


@inlined
def _accumulate(values: Array, place: int, low: Any, high: Any) -> None:
    store(values, place, load(values, place, WORD_LANES) + low)
    store(values, place + WORD_LANES, load(values, place + WORD_LANES, WORD_LANES) + high)


@bare_kernel
def _add_product(
    left: Array,
    left_rows: Array,
    left_columns: Array,
    right: Array,
    right_rows: Array,
    right_columns: Array,
    result: Array,
    result_rows: Array,
    result_columns: Array,
) -> None:
    zero = splat(left.dtype.type(0), WORD_LANES)
    for first in range(0, len(left_columns), _DEPTH):
        terms, lines = left_columns[first : first + _DEPTH], right_rows[first:]
        for column in range(0, len(right_columns), 2 * WORD_LANES):
            block = right[right_columns[column] :]
            for row in range(0, len(left_rows), ROW_GROUP):
                row0, row1 = left[left_rows[row] :], left[left_rows[row + 1] :]
                row2, row3 = left[left_rows[row + 2] :], left[left_rows[row + 3] :]
                low0 = high0 = low1 = high1 = low2 = high2 = low3 = high3 = zero
                for term in range(len(terms)):
                    at, line = np.uint64(terms[term]), lines[term]
                    lows, highs = (
                        load(block, line, WORD_LANES),
                        load(block, line + WORD_LANES, WORD_LANES),
                    )
                    low0, high0 = (
                        multiply_add(low0, lows, row0[at]),
                        multiply_add(high0, highs, row0[at]),
                    )
                    low1, high1 = (
                        multiply_add(low1, lows, row1[at]),
                        multiply_add(high1, highs, row1[at]),
                    )
                    low2, high2 = (
                        multiply_add(low2, lows, row2[at]),
                        multiply_add(high2, highs, row2[at]),
                    )
                    low3, high3 = (
                        multiply_add(low3, lows, row3[at]),
                        multiply_add(high3, highs, row3[at]),
                    )
                place = result_columns[column]
                _accumulate(result, result_rows[row] + place, low0, high0)
                _accumulate(result, result_rows[row + 1] + place, low1, high1)
                _accumulate(result, result_rows[row + 2] + place, low2, high2)
                _accumulate(result, result_rows[row + 3] + place, low3, high3)
