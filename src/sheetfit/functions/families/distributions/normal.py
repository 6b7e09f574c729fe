"""The normal and lognormal distributions, and scores that are meant to follow them."""

from math import sqrt

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.families.distributions.domains import (
    cumulative_or_density,
    is_inside_0_1,
    num_error_unless,
)
from sheetfit.functions.kinds import Logical, Number
from sheetfit.stats import densities
from sheetfit.stats.distributions import normal_quantile, normal_tail, special
from sheetfit.stats.elementwise import where


@function("NORM.S.DIST")
def standard_normal(z: Number, cumulative: Logical) -> Number:
    return cumulative_or_density(cumulative, lambda: normal_tail(-z), lambda: densities.normal(z))


@function("NORMSDIST")
def standard_normal_below(z: Number) -> Number:
    return normal_tail(-z)


@function("NORM.S.INV", "NORMSINV")
def standard_normal_inverse(probability: Number) -> Number:
    return normal_quantile(probability)


@function("NORM.DIST", "NORMDIST")
def normal(x: Number, mean: Number, standard_dev: Number, cumulative: Logical) -> Number:
    standard = standard_normal((x - mean) / standard_dev, cumulative)
    return num_error_unless(standard_dev > 0, where(cumulative, standard, standard / standard_dev))


@function("NORM.INV", "NORMINV")
def normal_inverse(probability: Number, mean: Number, standard_dev: Number) -> Number:
    return num_error_unless(standard_dev > 0, mean + standard_dev * normal_quantile(probability))


@function("LOGNORM.DIST")
def lognormal(x: Number, mean: Number, standard_dev: Number, cumulative: Logical) -> Number:
    of_log = normal(np.log(x), mean, standard_dev, cumulative)
    return num_error_unless((x > 0) & (standard_dev > 0), where(cumulative, of_log, of_log / x))


@function("LOGNORMDIST")
def lognormal_below(x: Number, mean: Number, standard_dev: Number) -> Number:
    return lognormal(x, mean, standard_dev, True)


@function("LOGNORM.INV", "LOGINV")
def lognormal_inverse(probability: Number, mean: Number, standard_dev: Number) -> Number:
    x = np.exp(normal_inverse(probability, mean, standard_dev))
    return num_error_unless(is_inside_0_1(probability) & (standard_dev > 0), x)


@function("PHI")
def phi(x: Number) -> Number:
    return densities.normal(x)


@function("GAUSS")
def gauss(z: Number) -> Number:
    return special().erf(z / sqrt(2)) / 2


@function("STANDARDIZE")
def standardize(x: Number, mean: Number, standard_dev: Number) -> Number:
    return num_error_unless(standard_dev > 0, (x - mean) / standard_dev)


@function("FISHER")
def fisher(x: Number) -> Number:
    return np.arctanh(x)


@function("FISHERINV")
def fisher_inverse(y: Number) -> Number:
    return np.tanh(y)
