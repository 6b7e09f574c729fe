"""Least squares from cross-products that are held in twice the precision of a double.

The normal equations square a fit's condition number, which the extra digits pay for in all but
nearly collinear or nearly perfect fits. Each solution says whether it is exact to the last digit.
All columns are scaled to at most 1 in size. The intercept's comes first, and that of y last.
"""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from sheetfit.stats.error_free import (
    EPSILON,
    RESOLUTION,
    compensated_sum,
    gram_terms,
    norms,
    product_terms,
    sliced,
    sliced_rows,
    two_product,
    two_sum,
)
from sheetfit.values import Floats, Ints, Mask

_RIDGE = 2.0**-40  # relative; far above rounding error, so that it makes any matrix invertible
_BLOCK_VALUES = 1 << 17  # few enough to stay in the processor's cache


class CrossProducts(NamedTuple):
    """The products of each column with each other, shaped (fits, columns, columns)."""

    high: Floats
    low: Floats  # what rounding has left out

    @staticmethod
    def of(columns: Floats, y: Floats) -> "CrossProducts":
        """Those of columns shaped (fits, terms, points), and of y shaped (fits, 1, points)."""
        _, count, points = columns.shape
        length, terms = min(max(_BLOCK_VALUES // count, count), points), []
        for start in range(0, points, length):
            block = slice(start, start + length)
            rows = np.concatenate([columns[..., block], y[..., block]], axis=1)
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
    """A batch of solved normal equations. Each array has three axes, the first for the fits."""

    coefficients: Floats
    remainder: Floats  # their low-order parts
    inverse: Floats  # of X'X
    explained: Floats
    unexplained: Floats
    is_exact: Mask  # where it is false, the others mean nothing


def rough_inverse(gram: Floats) -> Floats:
    """The inverse of each X'X in plain doubles. That of a singular one has huge entries."""
    try:
        inverse = np.linalg.inv(gram)
    except np.linalg.LinAlgError:
        is_singular = np.linalg.slogdet(gram).sign[:, None, None] == 0
        ridge: Floats = np.eye(gram.shape[-1]) * _RIDGE * gram[:, :1, :1] * is_singular
        inverse = np.linalg.inv(gram + ridge)
    return inverse.astype(np.float64, copy=False)


def matrix_norms(matrices: Floats) -> Floats:
    """The Frobenius norm of each matrix, shaped (matrices, 1, 1)."""
    return norms(matrices.reshape(len(matrices), 1, -1))


def solve(products: CrossProducts, inverse: Floats, points: Any) -> NormalSolution:
    """Solve by a rough inverse of X'X, and one step of refinement. A fit has at most `points`."""
    gram, terms = products.high, inverse.shape[-1]
    # Each row weighs the columns. The inverse's rows come first; then those that give the
    # residuals, and the deviations from the mean.
    weights = np.zeros((len(gram), terms + 2, terms + 1))
    weights[:, :terms, :-1] = inverse
    first = gram[:, -1:, :-1] @ inverse
    weights[:, -2:-1, :-1] = -first
    weights[:, -1, 0] = -gram[:, -1, 0] / gram[:, 0, 0]
    weights[:, -2:, -1] = 1
    exact = sliced(gram, points * sqrt(terms + 1), terms + 1, products.low)
    high, low = compensated_sum(product_terms(sliced_rows(weights), exact))

    defect, gradient = high[:, :terms, :-1] - np.eye(terms), high[:, -2:-1, :-1]
    change = gradient @ inverse
    coefficients, remainder = two_sum(first, change)
    # The two sums of squares, each as a large and a small part, since their difference may cancel.
    large = high[:, -2:, -1:]
    small = low[:, -2:, -1:] + np.vecdot(weights[:, -2:, :-1], high[:, -2:, :-1])[..., None]
    small[:, :1] -= gradient @ change.mT
    unexplained = large[:, :1] + small[:, :1]
    explained = (large[:, 1:] - large[:, :1]) + (small[:, 1:] - small[:, :1])

    # A step leaves this share of the error. The rest comes from rounding the cross-products.
    left, size, step = matrix_norms(defect), norms(weights[:, -2:-1]), norms(change)
    noise = RESOLUTION * points * size
    is_exact = (
        (left < sqrt(EPSILON))
        & (left * step + noise * matrix_norms(inverse) < EPSILON / 4 * _least(abs(coefficients)))
        & (
            (noise + EPSILON * norms(gradient)) * size
            < EPSILON * np.minimum(explained, unexplained)
        )
    )
    inverse = inverse - defect @ inverse
    return NormalSolution(coefficients, remainder, inverse, explained, unexplained, is_exact)


def _least(rows: Floats) -> Floats:
    return np.minimum.reduce(rows, axis=-1, keepdims=True)
