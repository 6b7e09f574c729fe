"""Densities and point probabilities that keep their digits however large the counts are.

All are built on Loader's saddle-point form of the Poisson probability, in which no large
logarithms cancel.
"""

from math import pi
from typing import Any

import numpy as np

from sheetfit.stats.distributions import special
from sheetfit.stats.elementwise import where
from sheetfit.values import Floats

_STIRLING_SERIES = [1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12]


@np.errstate(all="ignore")
def poisson(events: Any, mean: Any) -> Floats:
    """The Poisson probability of a number of events, which need not be whole."""
    excess = events - mean
    log_ratio = where(2 * events < mean, np.log(events / mean), np.log1p(excess / mean))
    exponent = excess - events * log_ratio - _stirling_error(events)
    return where(events == 0, np.exp(-mean), np.exp(exponent) / np.sqrt(2 * pi * events))


def binomial(successes: Any, failures: Any, p: Any, q: Any) -> Floats:
    """The binomial probability. q is 1 - p, which the caller may know to more digits."""
    trials = successes + failures
    return poisson(successes, trials * p) / poisson(trials, trials) * poisson(failures, trials * q)


@np.errstate(all="ignore")
def hypergeometric(found: Any, drawn: Any, marked: Any, population: Any) -> Floats:
    p, q = drawn / population, (population - drawn) / population
    of_marked = binomial(found, marked - found, p, q)
    of_others = binomial(drawn - found, population - marked - drawn + found, p, q)
    return of_marked / binomial(drawn, population - drawn, p, q) * of_others


def normal(z: Any) -> Floats:
    return np.exp(-z * z / 2) / np.sqrt(2 * pi)


@np.errstate(all="ignore")
def gamma(x: Any, shape: Any) -> Floats:
    return where(x == 0, x ** (shape - 1), poisson(shape, x) * shape / x)


@np.errstate(all="ignore")
def beta(x: Any, rest: Any, a: Any, b: Any) -> Floats:
    """The density of the beta distribution. `rest` is 1 - x."""
    at_ends = where(x == 0, b * x ** (a - 1), a * rest ** (b - 1))
    return where(x * rest == 0, at_ends, binomial(a, b, x, rest) * a / (a + b) * b / x / rest)


def t(x: Any, df: Any) -> Floats:
    peak = special().poch(df / 2, 0.5) / np.sqrt(pi * df)
    return peak * np.exp(-(df + 1) / 2 * np.log1p(x * x / df))


def f(x: Any, df1: Any, df2: Any) -> Floats:
    whole = df1 * x + df2
    return beta(df1 * x / whole, df2 / whole, df1 / 2, df2 / 2) * df1 / whole * df2 / whole


def _stirling_error(n: Any) -> Floats:
    """The difference between ln n! and Stirling's approximation of it."""
    direct = special().gammaln(n + 1) - n * np.log(n) + n - np.log(2 * pi * n) / 2
    series, inverse_square = 0.0, 1 / (n * n)
    for coefficient in _STIRLING_SERIES:
        series = series * inverse_square + coefficient
    return where(n < 15, direct, series / n)
