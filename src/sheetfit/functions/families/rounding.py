"""Rounding. Excel rounds the number that one sees, of 15 digits, and not the double behind it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray

from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Number, StrictNumber
from sheetfit.stats.elementwise import any_true, where
from sheetfit.values import DIV0, NUM

_LARGEST_POWER = 308  # of ten, in a double
_HALF_LAST_DIGIT = 5e-15  # relative; at most half a unit in the 15th digit


def _snap_to_half(size: Any) -> Any:
    """The nearest whole or half number if it agrees with `size` to 15 digits; else `size`."""
    nearest = (2 * size + 0.5) // 1 / 2
    distance = abs(size - nearest)
    if not any_true((distance > 0) & (distance < size * _HALF_LAST_DIGIT)):
        return size
    last_digit = 10 ** (np.floor(np.log10(size)) - 14)
    return where((distance < last_digit / 2) & (size < 1e14), nearest, size)


def _half_up(size: Any) -> Any:
    whole = size // 1
    return whole + (size - whole >= 0.5)


def _to_digits(number: Any, digits: Any, to_whole: Callable[[Any], Any]) -> Any:
    """Round to a number of decimals; `to_whole` rounds the scaled absolute value."""
    # Powers of ten are exact only when they are whole, so one divides rather than multiplies.
    if type(digits) is not ndarray and 0 <= digits < _LARGEST_POWER:  # as nearly always
        up, down = 10.0 ** (digits // 1), 1.0
    else:
        scale = 10.0 ** np.minimum(abs(digits) // 1, _LARGEST_POWER)
        up, down = where(digits >= 0, scale, 1.0), where(digits >= 0, 1.0, scale)
    size = abs(number) * up / down
    rounded = to_whole(_snap_to_half(size)) / up * down
    return where(size < 1e15, rounded * (1 - 2 * (number < 0)), number)


def _to_multiple(number: Any, step: Any, to_whole: Callable[[Any], Any]) -> Any:
    """Round to a multiple of a step; `to_whole` rounds the number of steps."""
    times = number / step
    size = _snap_to_half(abs(times))
    return where(step == 0, 0.0, to_whole(where(times < 0, -size, size)) * step)


@function("ROUND", on_floats=True)
def round_(number: Number, digits: Number) -> Number:
    return _to_digits(number, digits, _half_up)


@function("ROUNDUP", on_floats=True)
def round_up(number: Number, digits: Number) -> Number:
    return _to_digits(number, digits, np.ceil)


@function("ROUNDDOWN", on_floats=True)
def round_down(number: Number, digits: Number) -> Number:
    return _to_digits(number, digits, np.floor)


@function("TRUNC", on_floats=True)
def truncate(number: Number, digits: Number = 0) -> Number:
    return round_down(number, digits)


@function("INT", on_floats=True)
def integer(number: Number) -> Number:
    return _to_multiple(number, 1.0, np.floor)


@function("EVEN")
def even(number: Number) -> Number:
    return np.copysign(np.ceil(np.abs(number) / 2) * 2, number)


@function("ODD")
def odd(number: Number) -> Number:
    return where(number < 0, -1, 1) * (np.ceil((np.abs(number) + 1) / 2) * 2 - 1)


@function("MROUND")
def to_nearest_multiple(number: StrictNumber, multiple: StrictNumber) -> Number:
    return where(number * multiple < 0, NUM, _to_multiple(number, multiple, _half_up))


@function("CEILING", "ECMA.CEILING")
def ceiling(number: Number, significance: Number) -> Number:
    result = _to_multiple(number, significance, np.ceil)
    return where((number > 0) & (significance < 0), NUM, result)


@function("FLOOR")
def floor(number: Number, significance: Number) -> Number:
    result = _to_multiple(number, significance, np.floor)
    result = where((significance == 0) & (number != 0), DIV0, result)
    return where((number > 0) & (significance < 0), NUM, result)


def _declare_signless(name: str, *precise: str, to_whole: Callable[[Any], Any]) -> None:
    """Declare the forms of CEILING or FLOOR that ignore the sign of the significance."""

    @function(name, empty_is_default=True)
    def with_mode(number: Number, significance: Number = 1, mode: Number = 0) -> Number:
        step = where((number < 0) & (mode != 0), -1, 1) * np.abs(significance)
        return _to_multiple(number, step, to_whole)

    @function(*precise, empty_is_default=True)
    def without_mode(number: Number, significance: Number = 1) -> Number:
        return with_mode(number, significance)


_declare_signless("CEILING.MATH", "CEILING.PRECISE", "ISO.CEILING", to_whole=np.ceil)
_declare_signless("FLOOR.MATH", "FLOOR.PRECISE", to_whole=np.floor)
