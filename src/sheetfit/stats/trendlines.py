"""Excel's kinds of trendline, each fitted as a linear model in logarithms or in powers of x."""

from typing import NamedTuple

import numpy as np

from sheetfit.stats.least_squares import least_squares
from sheetfit.values import Floats

HIGHEST_DEGREE = 6  # of a polynomial trendline in Excel


class TrendlineKind(NamedTuple):
    """The transformation that makes a curve linear in its coefficients."""

    name: str
    logs_y: bool = False
    logs_x: bool = False
    degree: int = 1


TRENDLINE_KINDS = {
    kind.name: kind
    for kind in (
        TrendlineKind("linear"),
        TrendlineKind("exponential", logs_y=True),
        TrendlineKind("logarithmic", logs_x=True),
        TrendlineKind("power", logs_y=True, logs_x=True),
    )
}


def polynomial(degree: int) -> TrendlineKind:
    """The polynomial trendline of a degree, named as in `poly:3`."""
    return TrendlineKind(f"poly:{degree}", degree=degree)


def fit_trendline(
    kind: TrendlineKind, y: Floats, x: Floats, intercept: float | None = None
) -> tuple[float, Floats] | None:
    """R² and the coefficients (constant first) that a chart shows, or None if it can show none.

    `intercept` is the chart's "Set Intercept". If y is logged, the constant is the curve's factor.
    """
    with np.errstate(all="ignore"):
        y = np.log(y / (intercept or 1)) if kind.logs_y else y - (intercept or 0)
        x = np.log(x) if kind.logs_x else x
        design = np.vander(x, kind.degree + 1, increasing=True)[:, 1:]
        if len(y) < 2 or not np.isfinite(design + y[:, None]).all():
            return None
        fit = least_squares(y, design, const=intercept is None)
        if intercept is None:
            intercept = np.exp(fit.coefficients[0]) if kind.logs_y else fit.coefficients[0]
    return float(fit.r_squared), np.array([intercept, *fit.coefficients[1:]])
