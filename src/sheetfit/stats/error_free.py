"""Sums and products in about twice the precision of a double, from doubles alone.

Matrix products follow Ozaki, Ogita, Oishi and Rump: the factors are cut into slices with so few
bits that BLAS multiplies and adds the leading ones without rounding.
"""

from collections.abc import Sequence
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from sheetfit.values import Floats

EPSILON = 2.0**-52
RESOLUTION = 2.0**-86  # of the products, relative to the norms of their factors, with a margin


class Slices(NamedTuple):
    """A matrix and three parts that add up to it, each some 22 bits below the one before."""

    whole: Floats
    high: Floats
    middle: Floats
    low: Floats

    def transposed(self) -> "Slices":
        return Slices(self.whole.mT, self.high.mT, self.middle.mT, self.low.mT)


def two_sum(a: Any, b: Any) -> tuple[Floats, Floats]:
    """The rounded sum of a and b, and its rounding error (Knuth)."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def two_product(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The rounded product of a and b, and its rounding error (Dekker)."""
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return product, (a_high * b_high - product + a_high * b_low + a_low * b_high) + a_low * b_low


def compensated_sum(terms: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The sum as a double and a remainder. The last term is taken to be a small one."""
    total, lost = terms[0], terms[-1]
    for term in terms[1:-1]:
        total, error = two_sum(total, term)
        lost = lost + error
    return two_sum(total, lost)


def norms(rows: Floats) -> Floats:
    """The Euclidean length of each row, as a column."""
    return np.sqrt(np.vecdot(rows, rows))[..., None]


def sliced(matrix: Floats, bound: Any, length: int, remainder: Floats | None = None) -> Slices:
    """Slice a matrix for dot products of this length, on vectors whose norm is at most `bound`."""
    # Adding and taking away a large number rounds every entry to the same grid.
    coarse, fine = bound * 2.0**28, bound * (16 * sqrt(length))
    high = matrix + coarse
    high -= coarse
    low = matrix - high
    middle = low + fine
    middle -= fine
    low -= middle
    if remainder is not None:
        low += remainder
    return Slices(matrix, high, middle, low)


def sliced_rows(matrix: Floats, remainder: Floats | None = None) -> Slices:
    """Slice the left factor of a product. `remainder` is its low-order part, if it has one."""
    return sliced(matrix, norms(matrix), matrix.shape[-1], remainder)


def product_terms(left: Slices, right: Slices) -> list[Floats]:
    """Three terms that add up to left @ right. Only the last, a tiny one, has been rounded."""
    return [
        left.high @ right.high,
        left.high @ right.middle + left.middle @ right.high,
        (left.high + left.middle) @ right.low + left.middle @ right.middle + left.low @ right.whole,
    ]


def product(left: Slices, right: Slices) -> Floats:
    """left @ right, right to the last digits even where its terms cancel."""
    first, second, third = product_terms(left, right)
    return first + second + third


def _halves(values: Floats) -> tuple[Floats, Floats]:
    """Split doubles into two parts of 26 bits each (Veltkamp)."""
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high
