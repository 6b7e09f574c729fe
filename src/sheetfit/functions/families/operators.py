"""The operators. One that has a single operand is declared with a dot for it, as in "-."."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Anything, Logical, Number, Scalar
from sheetfit.functions.ordering import compare
from sheetfit.stats.elementwise import any_true, where
from sheetfit.values import DIV0, NUM

_NOISE = 2.0**-50  # relative; Excel snaps a smaller last sum to 0


@function("+", on_floats=True)
def add(left: Number, right: Number) -> Number:
    return left + right


@function("-", on_floats=True)
def subtract(left: Number, right: Number) -> Number:
    return left - right


@function("+ last", on_floats=True)
def add_last(left: Number, right: Number) -> Number:
    """The + that is a formula's last step: a sum that cancels to rounding noise is 0."""
    total = left + right
    return total * (abs(total) >= abs(left) * _NOISE)


@function("- last", on_floats=True)
def subtract_last(left: Number, right: Number) -> Number:
    return add_last(left, -right)


@function("*", on_floats=True)
def multiply(left: Number, right: Number) -> Number:
    return left * right


@function("/", on_floats=True)
def divide(left: Number, right: Number) -> Number:
    is_zero = right == 0
    if is_zero is False or not any_true(is_zero):
        return left / right
    return where(is_zero, DIV0, left / (right + is_zero))


@function("^", "POWER", on_floats=True)
def power(number: Number, power: Number) -> Number:
    # A square is common, and pow would take twenty times as long over it.
    if not any_true(power != 2):
        return number * number + 0 * power
    result = np.power(number, power)
    if not any_true(number <= 0):
        return result
    result = np.where(number == 0, np.where(power < 0, DIV0, np.where(power, 0.0, NUM)), result)
    odd_root = (number < 0) & (np.abs(power) < 1) & (np.abs(np.fmod(np.divide(1, power), 2)) == 1)
    return np.where(odd_root, -(np.abs(number) ** power), result) if odd_root.any() else result


@function("-.", on_floats=True)
def negate(number: Number) -> Number:
    return -number


@function("+.", on_floats=True)
def unchanged(value: Anything) -> Anything:
    return value


@function(".%", on_floats=True)
def percent(number: Number) -> Number:
    return number / 100


@function("&")
def join(left: str, right: str) -> str:
    return left + right


def _declare_comparison(symbol: str, holds: Callable[[Any, int], Any]) -> None:
    is_ordered = symbol not in ("=", "<>")

    @function(symbol, on_floats=True)
    def comparison(left: Scalar, right: Scalar) -> Logical:
        return holds(compare(left, right, is_ordered), 0)


_declare_comparison("=", operator.eq)
_declare_comparison("<>", operator.ne)
_declare_comparison("<", operator.lt)
_declare_comparison("<=", operator.le)
_declare_comparison(">", operator.gt)
_declare_comparison(">=", operator.ge)
