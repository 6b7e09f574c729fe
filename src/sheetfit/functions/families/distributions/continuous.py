"""The beta, gamma, exponential and Weibull distributions, and the gamma function."""

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.families.distributions.domains import (
    cumulative_or_density,
    is_inside_0_1,
    num_error_unless,
)
from sheetfit.functions.kinds import Logical, Number
from sheetfit.stats import densities
from sheetfit.stats.distributions import special
from sheetfit.stats.elementwise import where


@function("BETA.DIST", empty_is_default=True)
def beta_distribution(
    x: Number, alpha: Number, beta: Number, cumulative: Logical, a: Number = 0, b: Number = 1
) -> Number:
    width = b - a
    share = (x - a) / width
    result = cumulative_or_density(
        cumulative,
        lambda: special().betainc(alpha, beta, share),
        lambda: densities.beta(share, (b - x) / width, alpha, beta) / width,
    )
    return num_error_unless((alpha > 0) & (beta > 0) & (a <= x) & (x <= b) & (a < b), result)


@function("BETADIST", empty_is_default=True)
def beta_below(x: Number, alpha: Number, beta: Number, a: Number = 0, b: Number = 1) -> Number:
    return beta_distribution(x, alpha, beta, True, a, b)


@function("BETA.INV", "BETAINV", empty_is_default=True)
def beta_inverse(
    probability: Number, alpha: Number, beta: Number, a: Number = 0, b: Number = 1
) -> Number:
    x = a + (b - a) * special().betaincinv(alpha, beta, probability)
    return num_error_unless(is_inside_0_1(probability) & (alpha > 0) & (beta > 0) & (a < b), x)


@function("GAMMA.DIST", "GAMMADIST")
def gamma(x: Number, alpha: Number, beta: Number, cumulative: Logical) -> Number:
    result = cumulative_or_density(
        cumulative,
        lambda: special().gammainc(alpha, x / beta),
        lambda: densities.gamma(x / beta, alpha) / beta,
    )
    return num_error_unless((x >= 0) & (alpha > 0) & (beta > 0), result)


@function("GAMMA.INV", "GAMMAINV")
def gamma_inverse(probability: Number, alpha: Number, beta: Number) -> Number:
    return num_error_unless(
        (alpha > 0) & (beta > 0), beta * special().gammaincinv(alpha, probability)
    )


@function("EXPON.DIST", "EXPONDIST")
def exponential(x: Number, rate: Number, cumulative: Logical) -> Number:
    result = where(cumulative, -np.expm1(-rate * x), rate * np.exp(-rate * x))
    return num_error_unless((x >= 0) & (rate > 0), result)


@function("WEIBULL.DIST", "WEIBULL")
def weibull(x: Number, alpha: Number, beta: Number, cumulative: Logical) -> Number:
    hazard = (x / beta) ** alpha
    density = alpha / beta * np.exp(special().xlogy(alpha - 1, x / beta) - hazard)
    result = where(cumulative, -np.expm1(-hazard), density)
    return num_error_unless((x >= 0) & (alpha > 0) & (beta > 0), result)


@function("GAMMA")
def gamma_function(number: Number) -> Number:
    return special().gamma(number)


@function("GAMMALN", "GAMMALN.PRECISE")
def log_gamma(x: Number) -> Number:
    return num_error_unless(x > 0, special().gammaln(x))
