"""How LINEST and TREND read the shapes of their arrays, and how LINEST lays out a fit.

Arrays are shaped (fits, rows, columns), with 1 for `fits` in one that all the fits share.
"""

from enum import Enum
from typing import Any

import numpy as np

from sheetfit.stats.moments import Moments, running_moments
from sheetfit.values import NA, NUM, Boxed, Floats, Ints

Shape = tuple[int, ...]


class Layout(Enum):
    """Where an array of x has its predictors."""

    ONE = "one predictor, shaped like y"
    COLUMNS = "a predictor in each column"
    ROWS = "a predictor in each row"

    @staticmethod
    def of(y: Shape, x: Shape) -> "Layout | None":
        """The layout that the shapes of y and x imply; None if they do not belong together."""
        if x == y:
            return Layout.ONE
        if y == (x[0], 1):
            return Layout.COLUMNS
        return Layout.ROWS if y == (1, x[1]) else None

    def predictors(self, x: Shape) -> int:
        """The number of predictors in an x of this shape."""
        return 1 if self is Layout.ONE else x[self is Layout.COLUMNS]

    def points(self, x: Floats) -> Floats:
        """The values of x, reshaped to (fits, points, predictors)."""
        if self is Layout.ONE:
            return x.reshape(len(x), -1, 1)
        return x if self is Layout.COLUMNS else x.mT

    def arranged(self, y: Any, x: Shape) -> Floats:
        """A value for each point, shaped (fits, points), laid out as the points of x are."""
        if self is Layout.ONE:
            return y.reshape(-1, *x)
        return y[:, :, None] if self is Layout.COLUMNS else y[:, None]


def counting(shape: Shape) -> Floats:
    """The default x of LINEST and TREND: 1, 2, 3 and so on."""
    return np.arange(1.0, shape[0] * shape[1] + 1).reshape(1, *shape)


def linest_table(fit: Any, stats: bool, exponential: bool) -> Boxed:
    """LINEST's table for each fit of a batch, or LOGEST's if they are fits of ln y."""
    coefficients = fit.coefficients[:, ::-1]
    table = np.full((len(coefficients), 5 if stats else 1, coefficients.shape[1]), NA)
    table[:, 0] = np.exp(coefficients) if exponential else coefficients
    if stats:
        table[:, 1] = fit.standard_errors[:, ::-1]
        if not fit.const:
            table[:, 1, -1] = NA
        table[:, 2, 0], table[:, 2, 1] = fit.r_squared, fit.standard_error
        f = fit.f
        table[:, 3, 0], table[:, 3, 1] = np.where(f == f, f, NUM), fit.df_residual
        table[:, 4, 0], table[:, 4, 1] = fit.ss_regression, fit.ss_residual
    return table


class GrowingFit:
    """A line through each prefix of two vectors, with the results of a `LeastSquares` batch.

    It takes linear time in all. While x has not varied, its term is not kept.
    """

    const = True

    @np.errstate(all="ignore")
    def __init__(self, y: Floats, x: Floats, ends: Ints) -> None:
        line = Moments._make(part[ends - 1] for part in running_moments(y, x))
        kept = line.sxx > 0
        slope = np.where(kept, line.slope, 0.0)
        line = line._replace(slope=slope, intercept=line.mean_y - slope * line.mean_x)
        self._lines = Moments._make(part[:, None] for part in line)
        self.coefficients = np.column_stack([line.intercept, slope])
        self.df_residual = line.n - 1 - kept
        self.ss_regression = slope * line.sxy
        self.ss_residual = np.where(kept, line.ss_residual, line.syy)

        total = self.ss_regression + self.ss_residual
        variance = self.ss_residual / np.maximum(self.df_residual, 1)
        of_slope = np.where(kept, variance / line.sxx, 0.0)
        of_intercept = variance / line.n + of_slope * line.mean_x**2
        self.standard_errors = np.sqrt(np.column_stack([of_intercept, of_slope]))
        self.standard_error = np.sqrt(variance)
        self.r_squared = np.where(total > 0, self.ss_regression / total, 1.0)
        self.f = np.where(kept & (variance > 0), self.ss_regression / variance, np.nan)

    def predict(self, x: Floats) -> Floats:
        return self._lines.predict(x[..., 0])
