"""The results of fitting a model, as arrays and apart from any report of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sheetfit.stats.design import Design
from sheetfit.stats.error_free import norms
from sheetfit.stats.least_squares import LeastSquares
from sheetfit.stats.summary import Anova, CoefficientTable, coefficient_table, interval
from sheetfit.values import Floats, Mask


@dataclass(frozen=True, eq=False)
class Estimates:
    """What any fit gives, be it linear, weighted, logit or nonlinear.

    A coefficient that was not estimated is 0, as are its row and column of the covariance matrix.
    """

    coefficients: Floats
    covariance: Floats
    fitted: Floats
    residuals: Floats
    df_residual: float  # infinite where the tests are z tests

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    def table(self, level: float = 0.95) -> CoefficientTable:
        """The coefficients with their tests, and their limits at a confidence level."""
        return coefficient_table(self.coefficients, self.standard_errors, self.df_residual, level)


class PredictionTable(NamedTuple):
    """Predicted values, with the limits for one new observation and for the mean."""

    estimate: Floats
    lower: Floats
    upper: Floats
    mean_lower: Floats
    mean_upper: Floats


@dataclass(frozen=True, eq=False)
class LinearEstimates(Estimates):
    """The estimates of a least-squares fit. The intercept is the first coefficient."""

    anova: Anova
    kept: Mask  # which columns of x were fitted
    solution: LeastSquares  # with weights, the intercept is its first predictor
    const: bool
    is_weighted: bool
    spread: Floats | None  # of a robust fit: its covariance in the solution's orthonormal basis

    def predict(
        self, x: Floats, level: float = 0.95, weights: Floats | float = 1
    ) -> PredictionTable:
        """The predictions at each row of x, which has the columns of the fit's own x."""
        if self.is_weighted:
            x = _with_constant(x, self.const)
        # Coordinates keep the digits that x V x' loses when the columns are nearly collinear.
        estimate, at = self.solution.predict(x), self.solution.coordinates_at(x)
        scatter = self.anova.ms_residual
        of_mean = np.vecdot(at.T, (scatter * at if self.spread is None else self.spread @ at).T)
        errors = np.sqrt([of_mean + scatter / weights, of_mean])
        lower, upper = interval(estimate, errors, self.df_residual, level)
        return PredictionTable(estimate, lower[0], upper[0], lower[1], upper[1])


class BatchEstimates(NamedTuple):
    """The main figures of many linear fits. Each array has a row for each fit."""

    coefficients: Floats
    standard_errors: Floats
    ss_regression: Floats
    ss_residual: Floats
    df_residual: Floats


class LinearDesign:
    """The design of an ordinary or weighted fit, of x shaped (points, predictors), or a batch.

    Of collinear columns the earliest is kept. A weighted fit is the ordinary one of rows that are
    multiplied by the roots of their weights, the intercept's column included.
    """

    def __init__(self, x: Floats, const: bool, weights: Floats | None = None) -> None:
        self.const = const
        self.roots = None if weights is None else np.sqrt(weights)
        if self.roots is not None:
            x = _with_constant(x, const)
            x *= self.roots[..., None]
        own_constant = const and self.roots is None
        self.factored = Design(x.reshape(-1, *x.shape[-2:]), own_constant, in_order=True)
        self.intercept = int(self.roots is not None)  # its place among the solution's terms
        self.kept: Mask = self.factored.kept[:, 0, self.intercept + 1 :].reshape(*x.shape[:-2], -1)

    def fit(self, y: Floats, robust: bool = False) -> LinearEstimates:
        """The fit of one y. If `robust`, the covariance is MacKinnon and White's HC3."""
        solution, terms = self._solve(y), slice(self.intercept, None)
        covariance, spread = solution.covariance, None
        if robust:
            on_basis, on_terms = self._influences(solution)
            covariance, spread = _gram(on_terms[0]), _gram(on_basis[0])
        residuals, df = self._residuals(solution), int(solution.df_residual)
        explained = float(self._explained(solution, y))
        anova = Anova(explained, float(solution.ss_residual), len(y) - self.const - df, df)
        coefficients, is_weighted = solution.coefficients[terms], self.roots is not None
        estimates = coefficients, covariance[terms, terms], y - residuals, residuals, df
        return LinearEstimates(
            *estimates, anova, self.kept, solution, self.const, is_weighted, spread
        )

    def fit_each(self, y: Floats, robust: bool = False) -> BatchEstimates:
        """The fits of a batch, with y shaped (fits, points)."""
        solution = self._solve(y)
        errors = (
            norms(self._influences(solution)[1])[..., 0] if robust else solution.standard_errors
        )
        return BatchEstimates(
            solution.coefficients[:, self.intercept :],
            errors[:, self.intercept :],
            self._explained(solution, y),
            solution.ss_residual,
            solution.df_residual,
        )

    def leverages(self) -> Floats:
        """The hat value of each point, shaped (designs, points)."""
        return np.square(self._coordinates()).sum(axis=1)

    def _solve(self, y: Floats) -> LeastSquares:
        return LeastSquares(y if self.roots is None else y * self.roots, self.factored)

    def _residuals(self, solution: LeastSquares) -> Floats:
        return solution.residuals if self.roots is None else solution.residuals / self.roots

    def _explained(self, solution: LeastSquares, y: Floats) -> Floats:
        """The regression sum of squares; with weights, about the weighted mean."""
        if self.roots is None or not self.const:
            return np.asarray(solution.ss_regression)
        weights = np.square(self.roots)
        mean = np.average(y, -1, weights, keepdims=True)
        return np.asarray(np.vecdot(weights, np.square(y - mean - self._residuals(solution))))

    def _coordinates(self) -> Floats:
        return self.factored.inverse_root() @ self.factored.columns

    @np.errstate(all="ignore")
    def _influences(self, solution: LeastSquares) -> tuple[Floats, Floats]:
        """How far leaving out each point moves the fit: in the basis, and each coefficient."""
        deleted = solution.residuals / (1 - self.leverages())
        on_basis = self._coordinates() * deleted[:, None]
        return on_basis, (self.factored.inverse_root() * self.factored.scale).mT @ on_basis


def _with_constant(x: Floats, const: bool) -> Floats:
    """x after a column of ones, or of zeros if there is no intercept."""
    columns = np.empty((*x.shape[:-2], x.shape[-1] + 1, x.shape[-2]))
    columns[..., 0, :] = const
    columns[..., 1:, :] = x.mT
    return columns.mT


def _gram(rows: Floats) -> Floats:
    return rows @ rows.T
