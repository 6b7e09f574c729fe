"""A straight line for each prefix of two vectors, with the results of a `LeastSquares` batch.

Fitting each prefix by itself would take quadratic time.
"""

import numpy as np

from sheetfit.stats.moments import Moments, running_moments
from sheetfit.values import Floats, Ints


class GrowingFit:
    """Fits with one predictor and a constant. While x has not varied, its term is not kept."""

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
