"""The one least-squares routine, behind LINEST, TREND, the reports and the grader.

A QR factoring gives a first solution. It is then refined with residuals formed by error-free
products, until it is what exact arithmetic on the same doubles would give.
"""

from functools import cached_property
from math import sqrt
from typing import Any

import numpy as np

from sheetfit.stats.design import EPSILON, Design, unit_scale
from sheetfit.stats.error_free import (
    Slices,
    compensated_sum,
    norms,
    product,
    product_terms,
    sliced_rows,
    two_sum,
)
from sheetfit.values import Floats, Mask

_RESOLUTION = 2.0**-86  # of the error-free products, with a margin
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


class LeastSquares:
    """A fitted linear model. For a batch, every result has a leading axis of fits.

    Results for each term have the intercept first, then the predictors in their order. A term
    that is not kept, being collinear or an intercept that was not asked for, has coefficient 0
    and standard error 0. Without an intercept, sums of squares are about 0 and not the mean.
    """

    def __init__(self, y: Floats, design: Design) -> None:
        self.const = design.const
        self.points: int = y.shape[-1]
        self._batch = y.shape[:-1]
        self._design = design
        # Inside, arrays are scaled, and shaped (designs, fits to each design, values).
        y = y.reshape(len(self._design.columns), -1, self.points)
        self._present = 1.0 if design.present is None else design.present
        self._count = self.points if design.present is None else design.present.sum(-1)[..., None]
        if design.present is not None:
            y = y * design.present
        self._scale = unit_scale(y)
        self._y = y * self._scale
        self._solution, self._remainder, self._residuals = _solve(self._design, self._y)

    @property
    def nbytes(self) -> int:
        return self._design.columns.nbytes + 2 * self._y.nbytes

    @cached_property
    def coefficients(self) -> Floats:
        return self._vector_result(self._solution * self._design.scale / self._scale)

    @cached_property
    def standard_errors(self) -> Floats:
        factors = norms(self._design.inverse_root().mT).mT
        return self._vector_result(
            np.sqrt(self._variance) * factors * self._design.scale / self._scale
        )

    @cached_property
    def covariance(self) -> Floats:
        """The covariance matrix of the coefficients, for one fit and not a batch."""
        root = self._design.inverse_root()[0] * self._design.scale[0] * self.standard_error
        return root.T @ root

    @cached_property
    def kept(self) -> Any:
        """For each term, True if it is in the model."""
        return self._vector_result(self._design.kept)

    @cached_property
    def df_residual(self) -> Any:
        return self._scalar_result(self._count - self._rank)

    @cached_property
    def ss_regression(self) -> Any:
        return self._scalar_result(self._explained / self._scale / self._scale)

    @cached_property
    def ss_residual(self) -> Any:
        return self._scalar_result(self._unexplained / self._scale / self._scale)

    @property
    def ss_total(self) -> Any:
        return self.ss_regression + self.ss_residual

    @cached_property
    def r_squared(self) -> Any:
        """R², which is 1 for any perfect fit, even of a constant y."""
        total = self._explained + self._unexplained
        return self._scalar_result(_ratio(self._explained, total, otherwise=1.0))

    @cached_property
    def standard_error(self) -> Any:
        """The standard error of the estimate; 0 if no degree of freedom is left."""
        return self._scalar_result(np.sqrt(self._variance) / self._scale)

    @cached_property
    def f(self) -> Any:
        """The F statistic; NaN for a perfect fit, or one with no predictor."""
        return self._scalar_result(
            _ratio(self._explained, self._variance * (self._rank - self.const))
        )

    @cached_property
    def residuals(self) -> Floats:
        return self._vector_result(self._residuals / self._scale)

    @cached_property
    def fitted(self) -> Floats:
        return self._vector_result((self._y - self._residuals) / self._scale)

    def coordinates_at(self, x: Floats) -> Floats:
        """Points in an orthonormal basis of one fit, shaped (rank, points)."""
        return self._design.coordinates(_batched(x))[0]

    def predict(self, x: Floats) -> Floats:
        """The fitted y at each point of x, which is shaped as for `least_squares`."""
        solution = self._sliced_solution
        points = _batched(x)
        scale = self._scale
        if len(points) > len(scale):  # one design, but other points for each fit
            solution, scale = Slices._make(p.swapaxes(0, 1) for p in solution), scale[0, :, None]
        values = product(solution, self._design.sliced_points(points)) / scale
        return values.reshape(-1, values.shape[-1]) if self._batch else values[0, 0]

    def leverage(self, x: Floats) -> Floats:
        """The leverage x (X'X)^-1 x' at each point of x: the hat values, for the fit's x.

        The fitted mean there has variance `standard_error**2 * leverage`, and a new observation
        `standard_error**2 * (1 + leverage)`.
        """
        return self._vector_result(self._design.leverage(_batched(x)))

    @cached_property
    def _sliced_solution(self) -> Slices:
        return sliced_rows(self._solution, self._remainder)

    @cached_property
    def _rank(self) -> Any:
        return self._design.kept.sum(axis=-1, keepdims=True)

    @cached_property
    def _unexplained(self) -> Floats:
        return np.square(self._residuals).sum(axis=-1, keepdims=True)

    @cached_property
    def _explained(self) -> Floats:
        """The regression sum of squares, summed directly since SST - SSE may cancel."""
        deviations = self._y
        if self.const:
            for _ in range(2):  # the second round removes the first mean's rounding
                mean = deviations.sum(axis=-1, keepdims=True) / self._count
                deviations = deviations - mean * self._present
        squares = np.square(deviations - self._residuals).sum(axis=-1, keepdims=True)
        return squares * self._solution[..., 1:].any(axis=-1, keepdims=True)

    @cached_property
    def _variance(self) -> Floats:
        return self._unexplained / np.maximum(self._count - self._rank, 1)

    def _vector_result(self, values: Any) -> Any:
        """A vector for each fit, from the inner shape to the caller's."""
        if values.shape[1] < self._y.shape[1]:
            values = values.repeat(self._y.shape[1], axis=1)
        return values.reshape(*self._batch, -1)

    def _scalar_result(self, values: Any) -> Any:
        return self._vector_result(values)[:, 0] if self._batch else values.item()


def _batched(x: Floats) -> Floats:
    return x[None] if x.ndim == 2 else x


def _ratio(top: Floats, bottom: Floats, otherwise: float = np.nan) -> Floats:
    return np.divide(top, bottom, out=np.full(top.shape, otherwise), where=bottom > 0)


def _solve(design: Design, y: Floats) -> tuple[Floats, Floats, Floats]:
    """The coefficients, their low-order parts and the residuals, by iterative refinement."""
    basis, points = design.basis, y.shape[-1]
    solution = y @ design.columns.mT @ basis.mT @ basis
    remainder = np.zeros(solution.shape)
    for _ in range(_MOST_STEPS):
        residuals, gradient = _residuals_and_gradient(design, y, solution, remainder)
        step = gradient @ basis.mT
        change = step @ basis
        solution, remainder = two_sum(solution, remainder + change)
        residuals -= change @ design.columns

        # All of these are distances between vectors of fitted values.
        misfit = norms(residuals)
        effects = np.abs(solution) / np.where(design.kept, design.spreads, np.nan)
        noise = _RESOLUTION * (sqrt(points) * norms(solution) + design.condition * misfit)
        error = design.rounding * design.condition * norms(step)
        smallest = np.fmin(np.fmin.reduce(effects, axis=-1, keepdims=True), misfit)
        if not (error > np.maximum(noise, EPSILON / 4 * smallest)).any():
            break
    # What cannot be told from zero is zero: a perfect fit has no residuals at all.
    is_significant = effects > noise
    residuals *= misfit > noise
    return solution * is_significant + 0.0, remainder * is_significant, residuals + 0.0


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
