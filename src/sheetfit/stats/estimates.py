"""The results of fitting a model, as arrays and apart from any report of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sheetfit.stats.least_squares import LeastSquares, least_squares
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
    solution: LeastSquares  # of those columns

    def predict(self, x: Floats, level: float = 0.95) -> PredictionTable:
        """The predictions at each row of x, which has the columns of the fit's own x."""
        x = x[:, self.kept]
        # Leverage keeps the digits that x V x' loses when the columns are nearly collinear.
        estimate, leverage = self.solution.predict(x), self.solution.leverage(x)
        errors = self.anova.standard_error * np.sqrt([1 + leverage, leverage])
        lower, upper = interval(estimate, errors, self.df_residual, level)
        return PredictionTable(estimate, lower[0], upper[0], lower[1], upper[1])


def fit_linear(y: Floats, x: Floats, const: bool, kept: Mask) -> LinearEstimates:
    """The ordinary least-squares fit of y to the `kept` columns of x."""
    fit = least_squares(y, x[:, kept], const)
    estimated = np.append(True, kept)
    coefficients = np.zeros(len(estimated))
    coefficients[estimated] = fit.coefficients
    covariance = np.zeros((len(estimated), len(estimated)))
    covariance[np.ix_(estimated, estimated)] = fit.covariance
    df = int(fit.df_residual)
    anova = Anova(float(fit.ss_regression), float(fit.ss_residual), len(y) - const - df, df)
    return LinearEstimates(
        coefficients, covariance, fit.fitted, fit.residuals, df, anova, kept, fit
    )
