"""The results of fitting a model, as arrays and apart from any report of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sheetfit.stats.design import Design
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
        return np.sqrt(np.diag(self.covariance))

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
        of_mean = np.vecdot(at, scatter * at if self.spread is None else self.spread @ at, axis=0)
        errors = np.sqrt([of_mean + scatter / weights, of_mean])
        lower, upper = interval(estimate, errors, self.df_residual, level)
        return PredictionTable(estimate, lower[0], upper[0], lower[1], upper[1])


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
        roots, terms = self.roots, slice(self.intercept, None)
        solution = LeastSquares(y if roots is None else y * roots, self.factored)
        residuals = solution.residuals if roots is None else solution.residuals / roots
        covariance, spread = solution.covariance, None
        if robust:
            coordinates = solution.coordinates
            deleted = solution.residuals / (1 - np.vecdot(coordinates, coordinates, axis=0))
            covariance = _gram(solution.sensitivities * deleted)
            spread = _gram(coordinates * deleted)
        df, fitted = int(solution.df_residual), y - residuals
        explained = solution.ss_regression
        if roots is not None and self.const:
            weights = roots * roots
            explained = weights @ np.square(fitted - weights @ y / weights.sum())
        anova = Anova(float(explained), float(solution.ss_residual), len(y) - self.const - df, df)
        estimates = solution.coefficients[terms], covariance[terms, terms], fitted, residuals, df
        is_weighted = roots is not None
        return LinearEstimates(
            *estimates, anova, self.kept, solution, self.const, is_weighted, spread
        )

    def leverages(self) -> Floats:
        """The hat value of each point."""
        coordinates = self.factored.inverse_root() @ self.factored.columns
        return np.asarray(np.vecdot(coordinates, coordinates, axis=-2))


def _with_constant(x: Floats, const: bool) -> Floats:
    """x after a column of ones, or of zeros if there is no intercept."""
    columns = np.empty((*x.shape[:-2], x.shape[-1] + 1, x.shape[-2]))
    columns[..., 0, :] = const
    columns[..., 1:, :] = x.mT
    return columns.mT


def _gram(rows: Floats) -> Floats:
    return rows @ rows.T
