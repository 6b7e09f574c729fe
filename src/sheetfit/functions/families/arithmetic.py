"""Everyday mathematics on single numbers."""

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Number, StrictNumber
from sheetfit.functions.operands import where
from sheetfit.values import DIV0, NUM

_LARGEST_QUOTIENT = 1.1259e12  # from here on, Excel's MOD gives #NUM!


@function("ABS", on_floats=True)
def absolute(number: Number) -> Number:
    return abs(number)


@function("SIGN", on_floats=True)
def sign(number: Number) -> Number:
    return np.sign(number)


@function("SQRT", on_floats=True)
def square_root(number: Number) -> Number:
    return np.sqrt(number)


@function("SQRTPI")
def square_root_of_pi_times(number: StrictNumber) -> Number:
    return np.sqrt(number * np.pi)


@function("EXP", on_floats=True)
def exponential(number: Number) -> Number:
    return np.exp(number)


@function("LN", on_floats=True)
def natural_logarithm(number: Number) -> Number:
    return np.log(number)


@function("LOG10", on_floats=True)
def common_logarithm(number: Number) -> Number:
    return np.log10(number)


@function("LOG")
def logarithm(number: Number, base: Number = 10) -> Number:
    result = np.where(base == 10, np.log10(number), np.log(number) / np.log(base))
    return np.where((number <= 0) | (base <= 0), NUM, np.where(base == 1, DIV0, result))


@function("PI")
def pi() -> Number:
    return np.pi


@function("MOD", on_floats=True)
def modulo(number: Number, divisor: Number) -> Number:
    too_many_times = abs(number / divisor) >= _LARGEST_QUOTIENT
    return where(divisor == 0, DIV0, where(too_many_times, NUM, number % divisor))


@function("QUOTIENT")
def quotient(numerator: StrictNumber, denominator: StrictNumber) -> Number:
    return np.where(denominator == 0, DIV0, np.trunc(numerator / denominator))
