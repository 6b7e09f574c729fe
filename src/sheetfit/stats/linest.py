"""How LINEST and TREND read the shapes of their arrays, and how LINEST lays out a fit.

Arrays are shaped (fits, rows, columns), with 1 for `fits` in one that all the fits share.
"""

from enum import Enum
from typing import Any

import numpy as np

from sheetfit.values import NA, NUM, Boxed, Floats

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
        table[:, 3, 0], table[:, 3, 1] = np.where(np.isnan(fit.f), NUM, fit.f), fit.df_residual
        table[:, 4, 0], table[:, 4, 1] = fit.ss_regression, fit.ss_residual
    return table
