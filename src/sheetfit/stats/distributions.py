"""Tails and quantiles of the t, F, chi-square and normal distributions, for numbers or arrays.

A `tail` is the probability above a value, and a `critical` value has a given tail above it. None
goes by way of 1 - p, so tiny probabilities keep their digits. What is undefined is NaN.
"""

from typing import Any

import numpy as np


def special() -> Any:
    """The module scipy.special, imported on first use because that is slow."""
    import scipy.special

    return scipy.special


def normal_tail(z: Any) -> Any:
    return special().ndtr(-z)


def normal_quantile(p: Any) -> Any:
    """The standard normal value with probability p below it."""
    return special().ndtri(p)


def t_tail(t: Any, df: Any) -> Any:
    return special().stdtr(df, -t)


def t_two_tails(t: Any, df: Any) -> Any:
    """The two-sided p-value of a t statistic."""
    return 2 * t_tail(np.abs(t), df)


@np.errstate(all="ignore")
def t_critical(tail: Any, df: Any) -> Any:
    """The t value with this probability above it: a tail of 0.025 gives a 95% interval."""
    return np.sign(0.5 - tail) * np.sqrt(f_critical(2 * np.minimum(tail, 1 - tail), 1, df))


def f_tail(f: Any, df1: Any, df2: Any) -> Any:
    return special().fdtrc(df1, df2, f)


@np.errstate(all="ignore")
def f_critical(tail: Any, df1: Any, df2: Any) -> Any:
    # A beta quantile and 1 less that quantile, each found by itself, since either may be tiny.
    explained = special().betainccinv(df1 / 2, df2 / 2, tail)
    return explained * df2 / (special().betaincinv(df2 / 2, df1 / 2, tail) * df1)


def chi_square_tail(x: Any, df: Any) -> Any:
    return special().chdtrc(df, x)


def chi_square_critical(tail: Any, df: Any) -> Any:
    return special().chdtri(df, tail)
