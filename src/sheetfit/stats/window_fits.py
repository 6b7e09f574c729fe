"""Fits to windows that overlap, as those of a growing or rolling range do, in linear time.

Running sums give each window's cross-products in twice the precision of a double. The normal
equations square a fit's condition number, which the extra digits pay for in all but nearly
collinear or nearly perfect fits. Each fit says whether it is exact to the last digit.
All columns are scaled to at most 1 in size. The intercept's comes first, and that of y last.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from sheetfit.stats.design import Design, unit_scale
from sheetfit.stats.error_free import (
    EPSILON,
    RESOLUTION,
    compensated_sum,
    product_terms,
    sliced,
    sliced_rows,
    two_product,
    two_sum,
)
from sheetfit.stats.least_squares import LinearFit
from sheetfit.values import Floats, Ints, Mask

_RIDGE = 2.0**-40  # relative; far above rounding error, so that it makes any matrix invertible
_BLOCK_POINTS = 1 << 13  # few enough to stay in the processor's cache


class WindowFits(LinearFit):
    """The fits to the points of y and x from each start up to its end.

    They have an intercept. A fit's results mean nothing unless it `is_exact`.
    """

    def __init__(self, y: Floats, x: Floats, starts: Ints, ends: Ints) -> None:
        self._batch, self._design = ends.shape, Design(x[None], const=True)
        scale = unit_scale(y[None, None])
        products = _of_windows(np.vstack([self._design.columns[0], y * scale[0]]), starts, ends)
        # The points before the first end are summed in one step, whose error all windows share.
        most_points = np.maximum(ends - starts, ends.min())
        normal = _solve(products, _rough_inverse(products.high[:, :-1, :-1]), most_points)
        self.is_exact = normal.is_exact
        self._scale = scale.repeat(len(ends), axis=1)
        self._count = (ends - starts)[None, :, None]
        self._rank, self._inverse = x.shape[1] + 1, normal.inverse
        self._solution, self._remainder = normal.coefficients[None], normal.remainder[None]
        self._explained = normal.explained[None, :, None]
        self._unexplained = normal.unexplained[None, :, None]

    def _error_factors(self) -> Floats:
        return np.sqrt(self._inverse.diagonal(0, 1, 2))[None]


class CrossProducts(NamedTuple):
    """The products of each column with each other, shaped (windows, columns, columns)."""

    high: Floats
    low: Floats  # what rounding has left out


def _of_windows(columns: Floats, starts: Ints, ends: Ints) -> CrossProducts:
    """The cross-products of each window: those up to its end, less those before its start."""
    whole = _of_prefixes(columns, ends)
    if not starts.any():
        return whole
    before = _of_prefixes(columns, starts)
    high, error = two_sum(whole.high, -before.high)
    return CrossProducts(*two_sum(high, error + (whole.low - before.low)))


def _of_prefixes(columns: Floats, ends: Ints) -> CrossProducts:
    """Running sums of the products, each with the sum of the rounding errors so far."""
    first, last = int(ends.min()), int(ends.max())
    start, points = _of_all(columns[:, :first]), columns[:, first:last].T
    products, errors = two_product(points[:, :, None], points[:, None])
    high = np.concatenate([start.high, products]).cumsum(axis=0)
    errors += two_sum(high[:-1], products)[1]
    low = np.concatenate([start.low, errors]).cumsum(axis=0)
    return CrossProducts(*two_sum(high[ends - first], low[ends - first]))


def _of_all(columns: Floats) -> CrossProducts:
    """The cross-products over all points, as a batch of one."""
    count, points = columns.shape
    length, terms = min(_BLOCK_POINTS, max(points, 1)), [np.zeros((1, count, count))] * 2
    for start in range(0, points, length):
        rows = sliced(columns[None, :, start : start + length], sqrt(length), length)
        terms += product_terms(rows, rows.transposed())
    return CrossProducts(*compensated_sum(terms))


class NormalSolution(NamedTuple):
    """Solved normal equations. Where `is_exact` is false, the others mean nothing."""

    coefficients: Floats
    remainder: Floats  # their low-order parts
    inverse: Floats  # of X'X
    explained: Floats
    unexplained: Floats
    is_exact: Mask


def _rough_inverse(gram: Floats) -> Floats:
    """The inverse of each X'X in plain doubles. That of a singular one has huge entries."""
    try:
        inverse = np.linalg.inv(gram)
    except np.linalg.LinAlgError:
        is_singular = np.linalg.slogdet(gram).sign[:, None, None] == 0
        ridge: Floats = np.eye(gram.shape[-1]) * _RIDGE * gram[:, :1, :1] * is_singular
        inverse = np.linalg.inv(gram + ridge)
    return inverse.astype(np.float64, copy=False)


def _matrix_norm(matrix: Floats) -> Floats:
    """The Frobenius norm."""
    return _norm(matrix.reshape(len(matrix), -1))


def _solve(products: CrossProducts, inverse: Floats, points: Ints) -> NormalSolution:
    """Solve by a rough inverse of X'X, and one step of refinement. A fit has at most `points`."""
    gram, terms = products.high, inverse.shape[-1]
    first = _applied(inverse, gram[:, -1, :-1])
    # Each row weighs the columns. The inverse's rows come first; then those that give the
    # residuals, and the deviations from the mean.
    weights = np.zeros((len(gram), terms + 2, terms + 1))
    weights[:, :terms, :-1] = inverse
    weights[:, -2, :-1] = -first
    weights[:, -1, 0] = -gram[:, -1, 0] / gram[:, 0, 0]
    weights[:, -2:, -1] = 1
    exact = sliced(gram, points[:, None, None] * sqrt(terms + 1), terms + 1, products.low)
    high, low = compensated_sum(product_terms(sliced_rows(weights), exact))

    defect, gradient = high[:, :terms, :-1] - np.eye(terms), high[:, -2, :-1]
    change = _applied(inverse, gradient)
    coefficients, remainder = two_sum(first, change)
    # The two sums of squares, each as a large and a small part, since their difference may cancel.
    residual, total = high[:, -2, -1], high[:, -1, -1]
    small = (low[:, -2:, -1] + np.vecdot(weights[:, -2:, :-1], high[:, -2:, :-1])).T
    small_residual = small[0] - np.vecdot(gradient, change)
    unexplained = residual + small_residual
    explained = (total - residual) + (small[1] - small_residual)

    # A step leaves this share of the error. The rest comes from rounding the cross-products.
    left, size = _matrix_norm(defect), _norm(weights[:, -2, :])
    noise = RESOLUTION * points * size
    of_coefficients = left * _norm(change) + noise * _matrix_norm(inverse)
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
    """The product of each vector with its inverse."""
    return (vector[:, None] @ inverse)[:, 0]


def _norm(vector: Floats) -> Floats:
    return np.vecdot(vector, vector) ** 0.5
