"""The summary of a fit: its ANOVA table, coefficient table and intervals.

A statistic that is not defined, such as t for a perfect fit, is infinite or NaN.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sheetfit.stats import distributions
from sheetfit.values import Floats


class Anova(NamedTuple):
    """The analysis of variance of a regression. With no intercept, squares are about zero."""

    ss_regression: float
    ss_residual: float
    df_regression: int
    df_residual: int

    @property
    def ss_total(self) -> float:
        return self.ss_regression + self.ss_residual

    @property
    def df_total(self) -> int:
        return self.df_regression + self.df_residual

    @property
    def ms_regression(self) -> float:
        return _quotient(self.ss_regression, self.df_regression)

    @property
    def ms_residual(self) -> float:
        return _quotient(self.ss_residual, self.df_residual)

    @property
    def f(self) -> float:
        return _quotient(self.ms_regression, self.ms_residual)

    @property
    def p(self) -> float:
        """The p-value of F, which the ToolPak calls Significance F."""
        return float(distributions.f_tail(self.f, self.df_regression, self.df_residual))

    @property
    def r_squared(self) -> float:
        return _quotient(self.ss_regression, self.ss_total)

    @property
    def adjusted_r_squared(self) -> float:
        return 1 - _quotient((1 - self.r_squared) * self.df_total, self.df_residual)

    @property
    def standard_error(self) -> float:
        """The standard deviation of y about the fit."""
        return float(np.sqrt(self.ms_residual))


class CoefficientTable(NamedTuple):
    """Estimates with their t tests and confidence limits. Each column has a value for each term."""

    estimates: Floats
    standard_errors: Floats
    t: Floats
    p: Floats  # two-sided
    lower: Floats
    upper: Floats


@np.errstate(all="ignore")
def coefficient_table(
    estimates: Floats, standard_errors: Floats, df: float, level: float = 0.95
) -> CoefficientTable:
    """The tests and limits of some estimates. With infinite `df` they are z tests, as for logit."""
    t = estimates / standard_errors
    p = distributions.t_two_tails(t, df)
    lower, upper = interval(estimates, standard_errors, df, level)
    return CoefficientTable(estimates, standard_errors, t, p, lower, upper)


def interval(
    estimates: Floats, standard_errors: Floats, df: float, level: float = 0.95
) -> tuple[Floats, Floats]:
    """The lower and upper confidence limits of some estimates."""
    margin = _critical((1 - level) / 2, df) * standard_errors
    return estimates - margin, estimates + margin


@lru_cache
def _critical(tail: float, df: float) -> float:
    if np.isinf(df):
        return float(-distributions.normal_quantile(tail))
    return float(distributions.t_critical(tail, df))


@np.errstate(all="ignore")
def _quotient(numerator: float, denominator: float) -> float:
    """Division that gives infinity or NaN where Python's would raise."""
    return float(np.divide(numerator, denominator))
