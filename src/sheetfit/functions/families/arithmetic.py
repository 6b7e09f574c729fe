"""Everyday mathematics on single numbers."""

from collections.abc import Callable

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Number, StrictNumber
from sheetfit.stats.elementwise import where
from sheetfit.values import DIV0, NUM, Floats

_LARGEST_QUOTIENT = 1.1259e12  # from here on, Excel's MOD gives #NUM!


def _declare(name: str, of: Callable[[Floats], Floats]) -> None:
    @function(name, on_floats=True)
    def unary(number: Number) -> Number:
        return of(number)


_declare("ABS", abs)
_declare("SIGN", np.sign)
_declare("SQRT", np.sqrt)
_declare("EXP", np.exp)
_declare("LN", np.log)
_declare("LOG10", np.log10)


@function("SQRTPI")
def square_root_of_pi_times(number: StrictNumber) -> Number:
    return np.sqrt(number * np.pi)


@function("LOG")
def logarithm(number: Number, base: Number = 10) -> Number:
    result = where(base == 10, np.log10(number), np.log(number) / np.log(base))
    return where((number <= 0) | (base <= 0), NUM, where(base == 1, DIV0, result))


@function("PI")
def pi() -> Number:
    return np.pi


@function("MOD", on_floats=True)
def modulo(number: Number, divisor: Number) -> Number:
    too_many_times = abs(number / divisor) >= _LARGEST_QUOTIENT
    return where(divisor == 0, DIV0, where(too_many_times, NUM, number % divisor))


@function("QUOTIENT")
def quotient(numerator: StrictNumber, denominator: StrictNumber) -> Number:
    return where(denominator == 0, DIV0, np.trunc(numerator / denominator))
