"""DELTA, GESTEP and ERF: step functions and the error function."""

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Number, StrictNumber
from sheetfit.stats.distributions import special


@function("DELTA")
def delta(first: StrictNumber, second: StrictNumber = 0) -> Number:
    return np.where(first == second, 1.0, 0.0)


@function("GESTEP")
def at_least(number: StrictNumber, step: StrictNumber = 0) -> Number:
    return np.where(number >= step, 1.0, 0.0)


@function("ERF.PRECISE")
def error_function(x: StrictNumber) -> Number:
    return special().erf(x)


@function("ERF", empty_is_default=True)
def error_function_between(lower: StrictNumber, upper: StrictNumber = None) -> Number:
    below = error_function(lower)
    return below if upper is None else error_function(upper) - below


@function("ERFC", "ERFC.PRECISE")
def complementary_error_function(x: StrictNumber) -> Number:
    return special().erfc(x)
