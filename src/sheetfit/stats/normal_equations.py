"""Least squares from cross-products that are held in twice the precision of a double.

The normal equations square a fit's condition number, which the extra digits pay for in all but
nearly collinear or nearly perfect fits. Each solution says whether it is exact to the last digit.
All columns are scaled to at most 1 in size. The intercept's comes first, and that of y last.
A batch has a leading axis of fits. One fit needs none, and its single numbers are then scalars.
"""

from functools import cache
from math import sqrt
from typing import NamedTuple

import numpy as np

from sheetfit.stats.error_free import (
    EPSILON,
    RESOLUTION,
    compensated_sum,
    gram_terms,
    product_terms,
    sliced,
    sliced_rows,
    two_product,
    two_sum,
)
from sheetfit.values import Floats, Ints, OneOrMany

_RIDGE = 2.0**-40  # relative; far above rounding error, so that it makes any matrix invertible
_BLOCK_VALUES = 1 << 17  # few enough to stay in the processor's cache


class CrossProducts(NamedTuple):
    """The products of each column with each other, shaped (..., columns, columns)."""

    high: Floats
    low: Floats  # what rounding has left out

    @staticmethod
    def of(columns: Floats, y: Floats) -> "CrossProducts":
        """Those of columns shaped (..., terms, points), and of y shaped (..., 1, points)."""
        count, points = columns.shape[-2:]
        length, terms = min(max(_BLOCK_VALUES // count, count), points), []
        for start in range(0, points, length):
            block = slice(start, start + length)
            rows = np.concatenate([columns[..., block], y[..., block]], axis=-2)
            terms += gram_terms(sliced(rows, sqrt(length), length))
        return CrossProducts(*compensated_sum(terms))

    @staticmethod
    def of_windows(columns: Floats, y: Floats, starts: Ints, ends: Ints) -> "CrossProducts":
        """Those of the points from each start up to its end, in one set of columns."""
        whole = _of_prefixes(columns, y, ends)
        if not starts.any():
            return whole
        before = _of_prefixes(columns, y, starts)
        high, error = two_sum(whole.high, -before.high)
        return CrossProducts(*two_sum(high, error + (whole.low - before.low)))


def _of_prefixes(columns: Floats, y: Floats, ends: Ints) -> CrossProducts:
    """Running sums of the products, each with the sum of the rounding errors so far."""
    first, last = int(ends.min()), int(ends.max())
    points = np.concatenate([columns[0, :, first:last], y[0, :, first:last]]).T
    products, errors = two_product(points[:, :, None], points[:, None])
    zeros = np.zeros((1, *products.shape[1:]))
    start = CrossProducts.of(columns[..., :first], y[..., :first]) if first else (zeros, zeros)
    high = np.concatenate([start[0], products]).cumsum(axis=0)
    errors += two_sum(high[:-1], products)[1]
    low = np.concatenate([start[1], errors]).cumsum(axis=0)
    return CrossProducts(*two_sum(high[ends - first], low[ends - first]))


class NormalSolution(NamedTuple):
    """Solved normal equations. Where `is_exact` is false, the others mean nothing."""

    coefficients: Floats
    remainder: Floats  # their low-order parts
    inverse: Floats  # of X'X
    explained: OneOrMany
    unexplained: OneOrMany
    is_exact: OneOrMany


def rough_inverse(gram: Floats) -> Floats:
    """The inverse of each X'X in plain doubles. That of a singular one has huge entries."""
    try:
        inverse = np.linalg.inv(gram)
    except np.linalg.LinAlgError:
        is_singular = np.linalg.slogdet(gram).sign[..., None, None] == 0
        ridge: Floats = np.eye(gram.shape[-1]) * _RIDGE * gram[..., :1, :1] * is_singular
        inverse = np.linalg.inv(gram + ridge)
    return inverse.astype(np.float64, copy=False)


def matrix_norm(matrix: Floats) -> OneOrMany:
    """The Frobenius norm."""
    return _norm(matrix.reshape(*matrix.shape[:-2], -1))


def solve(products: CrossProducts, inverse: Floats, points: OneOrMany) -> NormalSolution:
    """Solve by a rough inverse of X'X, and one step of refinement. A fit has at most `points`."""
    gram, terms = products.high, inverse.shape[-1]
    first = _applied(inverse, gram[..., -1, :-1])
    # Each row weighs the columns. The inverse's rows come first; then those that give the
    # residuals, and the deviations from the mean.
    weights = np.zeros((*gram.shape[:-2], terms + 2, terms + 1))
    weights[..., :terms, :-1] = inverse
    weights[..., -2, :-1] = -first
    weights[..., -1, 0] = -gram.T[0, -1] / gram.T[0, 0]
    weights[..., -2:, -1] = 1
    bound = points if type(points) is int else points[:, None, None]
    exact = sliced(gram, bound * sqrt(terms + 1), terms + 1, products.low)
    high, low = compensated_sum(product_terms(sliced_rows(weights), exact))

    defect, gradient = high[..., :terms, :-1] - _identity(terms), high[..., -2, :-1]
    change = _applied(inverse, gradient)
    coefficients, remainder = two_sum(first, change)
    # The two sums of squares, each as a large and a small part, since their difference may cancel.
    residual, total = high.T[-1, -2], high.T[-1, -1]
    small = (low[..., -2:, -1] + np.vecdot(weights[..., -2:, :-1], high[..., -2:, :-1])).T
    small_residual = small[0] - np.vecdot(gradient, change)
    unexplained = residual + small_residual
    explained = (total - residual) + (small[1] - small_residual)

    # A step leaves this share of the error. The rest comes from rounding the cross-products.
    left, size = matrix_norm(defect), _norm(weights[..., -2, :])
    noise = RESOLUTION * points * size
    of_coefficients = left * _norm(change) + noise * matrix_norm(inverse)
    of_squares = (noise + EPSILON * _norm(gradient)) * size
    is_exact = (
        (left < sqrt(EPSILON))
        & (of_coefficients < EPSILON / 4 * np.minimum.reduce(abs(coefficients), axis=-1))
        & (of_squares < EPSILON * explained)
        & (of_squares < EPSILON * unexplained)
    )
    inverse = inverse - defect @ inverse
    return NormalSolution(coefficients, remainder, inverse, explained, unexplained, is_exact)


def _applied(inverse: Floats, vector: Floats) -> Floats:
    return (vector[..., None, :] @ inverse)[..., 0, :]


def _norm(vector: Floats) -> OneOrMany:
    return np.vecdot(vector, vector) ** 0.5


_identity = cache(np.eye)
