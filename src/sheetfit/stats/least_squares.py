"""The one least-squares routine, behind LINEST, TREND, the reports and the grader.

A QR factoring gives a first solution. It is then refined with residuals formed by error-free
products, until it is what exact arithmetic on the same doubles would give.
"""

from functools import cached_property
from math import sqrt
from typing import Any

import numpy as np

from sheetfit.stats.design import Design, unit_scale
from sheetfit.stats.elementwise import all_true, any_true, where
from sheetfit.stats.error_free import (
    EPSILON,
    RESOLUTION,
    Slices,
    compensated_sum,
    norms,
    product,
    product_terms,
    sliced_rows,
    two_sum,
)
from sheetfit.values import Floats, Mask, OneOrMany

_MOST_STEPS = 30  # of refinement; a well-conditioned fit needs one or two


def least_squares(
    y: Floats, x: Floats, const: bool = True, present: Mask | None = None
) -> "LeastSquares":
    """Fit y to the columns of x, and to a constant if `const`. All values must be finite.

    One fit has y shaped (points,) and x shaped (points, predictors). A batch has y shaped
    (fits, points), and x shaped (fits, points, predictors) or, if shared, with 1 for `fits`.
    If each has an x of its own, `present`, shaped as y, may say which points it has.
    """
    design = Design(_batched(np.asarray(x, np.float64)), const, present=present)
    return LeastSquares(np.asarray(y, np.float64), design)


class LinearFit:
    """A fitted linear model. For a batch, every result has a leading axis of fits.

    Results for each term have the intercept first, then the predictors in their order. A term
    that is not kept, being collinear or an intercept that was not asked for, has coefficient 0
    and standard error 0. Without an intercept, sums of squares are about 0 and not the mean.
    """

    # Inside, arrays are scaled, and shaped (designs, fits to each design, values).
    # What is one number in all is a scalar, which is far quicker to work with.
    _batch: tuple[int, ...]
    _design: Design
    _scale: OneOrMany  # of y
    _count: OneOrMany  # of points
    _rank: OneOrMany
    _solution: Floats
    _remainder: Floats
    _explained: OneOrMany
    _unexplained: OneOrMany

    @property
    def const(self) -> bool:
        return self._design.const

    @cached_property
    def coefficients(self) -> Floats:
        return self._vector_result(self._solution * self._design.scale / self._scale)

    @cached_property
    def standard_errors(self) -> Floats:
        errors = np.sqrt(self._variance) * self._error_factors()
        return self._vector_result(errors * self._design.scale / self._scale)

    @property
    def df_residual(self) -> Any:
        return self._scalar_result(self._count - self._rank)

    @property
    def ss_regression(self) -> Any:
        return self._scalar_result(self._explained / self._scale / self._scale)

    @property
    def ss_residual(self) -> Any:
        return self._scalar_result(self._unexplained / self._scale / self._scale)

    @property
    def ss_total(self) -> Any:
        return self.ss_regression + self.ss_residual

    @property
    def r_squared(self) -> Any:
        """R², which is 1 for any perfect fit, even of a constant y."""
        total = self._explained + self._unexplained
        return self._scalar_result(_ratio(self._explained, total, otherwise=1.0))

    @property
    def standard_error(self) -> Any:
        """The standard error of the estimate; 0 if no degree of freedom is left."""
        return self._scalar_result(np.sqrt(self._variance) / self._scale)

    @cached_property
    def f(self) -> Any:
        """The F statistic; NaN for a perfect fit, or one with no predictor."""
        return self._scalar_result(
            _ratio(self._explained, self._variance * (self._rank - self.const))
        )

    def predict(self, x: Floats) -> Floats:
        """The fitted y at each point of x, which is shaped as for `least_squares`."""
        solution = self._sliced_solution
        points = _batched(x)
        scale = self._scale
        if len(points) > len(self._solution):  # one design, but other points for each fit
            solution = Slices._make(part.swapaxes(0, 1) for part in solution)
            scale = np.reshape(scale, (-1, 1, 1))
        values = product(solution, self._design.sliced_points(points)) / scale
        return values.reshape(-1, values.shape[-1]) if self._batch else values[0, 0]

    def _error_factors(self) -> Floats:
        """The roots of the diagonal of the inverse of X'X."""
        raise NotImplementedError

    @cached_property
    def _sliced_solution(self) -> Slices:
        return sliced_rows(self._solution, self._remainder)

    @property
    def _variance(self) -> OneOrMany:
        freedom = self._count - self._rank
        return self._unexplained / where(freedom > 0, freedom, 1)

    def _vector_result(self, values: Any) -> Any:
        """A vector for each fit, from the inner shape to the caller's."""
        if values.shape[1] < self._solution.shape[1]:
            values = values.repeat(self._solution.shape[1], axis=1)
        return values.reshape(*self._batch, -1)

    def _scalar_result(self, values: Any) -> Any:
        if not self._batch:
            return values.item()
        if values.ndim:
            return self._vector_result(values)[:, 0]
        return values.repeat(self._batch[0])


class LeastSquares(LinearFit):
    """The fit of y to a design, or a batch of such fits."""

    def __init__(self, y: Floats, design: Design) -> None:
        self.points: int = y.shape[-1]
        self._batch, self._design = y.shape[:-1], design
        y = y.reshape(len(design.columns), -1, self.points)
        self._count = self.points if design.present is None else design.present.sum(-1)[..., None]
        if design.present is not None:
            y = y * design.present
        self._scale = _scalar_if_one(unit_scale(y))
        self._y = y * self._scale
        self._rank = _sums(design.kept)
        self._solution, self._remainder, self._residuals = _solve(design, self._y)

    @property
    def nbytes(self) -> int:
        return self._design.columns.nbytes + 2 * self._y.nbytes

    @cached_property
    def covariance(self) -> Floats:
        """The covariance matrix of the coefficients, for one fit and not a batch."""
        root = self._design.inverse_root()[0] * (self._design.scale[0] * self.standard_error)
        return root.T @ root

    @property
    def kept(self) -> Any:
        """For each term, True if it is in the model."""
        return self._vector_result(self._design.kept)

    @cached_property
    def residuals(self) -> Floats:
        return self._vector_result(self._residuals / self._scale)

    @cached_property
    def fitted(self) -> Floats:
        return self._vector_result((self._y - self._residuals) / self._scale)

    def coordinates_at(self, x: Floats) -> Floats:
        """Points in an orthonormal basis of one fit, shaped (rank, points)."""
        return self._design.coordinates(_batched(x))[0]

    def leverage(self, x: Floats) -> Floats:
        """The leverage x (X'X)^-1 x' at each point of x: the hat values, for the fit's x.

        The fitted mean there has variance `standard_error**2 * leverage`, and a new observation
        `standard_error**2 * (1 + leverage)`.
        """
        return self._vector_result(self._design.leverage(_batched(x)))

    def _error_factors(self) -> Floats:
        return norms(self._design.inverse_root().mT).mT

    @cached_property
    def _unexplained(self) -> OneOrMany:
        return _sums(np.square(self._residuals))

    @cached_property
    def _explained(self) -> OneOrMany:
        """The regression sum of squares, summed directly since SST - SSE may cancel."""
        deviations = self._y
        if self.const:
            present = 1.0 if self._design.present is None else self._design.present
            for _ in range(2):  # the second round removes the first mean's rounding
                deviations = deviations - _sums(deviations) / self._count * present
        has_slope = _sums(abs(self._solution[..., 1:])) > 0
        return _sums(np.square(deviations - self._residuals)) * has_slope


def _batched(x: Floats) -> Floats:
    return x[None] if x.ndim == 2 else x


def _scalar_if_one(values: OneOrMany) -> OneOrMany:
    return values[0, 0, 0] if values.size == 1 else values


def _sums(rows: Floats | Mask) -> OneOrMany:
    return _scalar_if_one(np.add.reduce(rows, axis=-1, keepdims=True))


def _lengths(rows: Floats) -> OneOrMany:
    return _scalar_if_one(np.vecdot(rows, rows)[..., None]) ** 0.5


def _ratio(top: OneOrMany, bottom: OneOrMany, otherwise: float = np.nan) -> OneOrMany:
    return where(bottom > 0, top / where(bottom > 0, bottom, 1.0), np.float64(otherwise))


def _solve(design: Design, y: Floats) -> tuple[Floats, Floats, Floats]:
    """The coefficients, their low-order parts and the residuals, by iterative refinement."""
    basis, points, condition = design.basis, y.shape[-1], _scalar_if_one(design.condition)
    spreads = np.where(design.kept, design.spreads, np.nan)
    solution = y @ design.columns.mT @ basis.mT @ basis
    remainder = np.zeros(solution.shape)
    for _ in range(_MOST_STEPS):
        residuals, gradient = _residuals_and_gradient(design, y, solution, remainder)
        step = gradient @ basis.mT
        change = step @ basis
        solution, remainder = two_sum(solution, remainder + change)
        residuals -= change @ design.columns

        # All of these are distances between vectors of fitted values.
        misfit, effects = _lengths(residuals), np.abs(solution) / spreads
        noise = RESOLUTION * (sqrt(points) * _lengths(solution) + condition * misfit)
        error = design.rounding * condition * _lengths(step)
        smallest = _scalar_if_one(np.fmin.reduce(effects, axis=-1, keepdims=True))
        is_visible = (error > EPSILON / 4 * smallest) | (error > EPSILON / 4 * misfit)
        if not any_true(is_visible & (error > noise)):
            break
    # What cannot be told from zero is zero: a perfect fit has no residuals at all.
    is_significant = effects > noise
    if not all_true(is_significant):
        solution, remainder = solution * is_significant + 0.0, remainder * is_significant
    if not all_true(misfit > noise):
        residuals = residuals * (misfit > noise) + 0.0
    return solution, remainder, residuals


def _residuals_and_gradient(
    design: Design, y: Floats, solution: Floats, remainder: Floats
) -> tuple[Floats, Floats]:
    """The residuals r = y - Xb and the gradient X'r, without cancellation error."""
    negated = sliced_rows(-solution, -remainder)
    residuals = np.empty(y.shape)
    terms: list[Floats] = []
    for block, columns in design.sliced_blocks():
        high, low = compensated_sum([y[..., block], *product_terms(negated, columns)])
        residuals[..., block] = high
        terms += product_terms(sliced_rows(high, low), columns.transposed())
    return residuals, compensated_sum(terms)[0]
