"""SLOPE and the other functions of two paired arrays. A pair that is not two numbers is dropped."""

from collections.abc import Callable
from math import prod
from typing import Any, NamedTuple

import numpy as np

from sheetfit.functions.caller import check_array_size
from sheetfit.functions.coercion import to_numbers
from sheetfit.functions.declare import function
from sheetfit.functions.kinds import ArrayOperand, Number
from sheetfit.functions.operands import as_array, cut_tails, memoised, shape_of
from sheetfit.functions.references import SHORT_RANGE, Areas, Ref
from sheetfit.functions.sample import errors_in_prefixes, growing_pairs
from sheetfit.functions.signals import ExcelError
from sheetfit.stats.elementwise import any_true, clipped, where
from sheetfit.stats.moments import Moments, plain_moments, refined, running_moments
from sheetfit.values import (
    DIV0,
    ERROR_TAG,
    NULL,
    VALUE,
    Boxed,
    Error,
    Floats,
    first_error,
    highest_tag,
    identical,
    is_blank,
    is_error,
    is_number,
    unless_error,
)

_VALUES_AT_ONCE = 1 << 15  # the deviations of so many stay in the processor's cache


class FittedLine(NamedTuple):
    """The moments of each cell's pairs and the error among them, shaped (cells, 1, 1) or ()."""

    moments: Moments
    errors: Boxed | None

    def cell_result(self, result: Floats) -> Boxed:
        """A result as cells show it: the pairs' error, or #DIV/0! if it is undefined."""
        return unless_error(self.errors, where(is_number(result), result, DIV0))


@memoised
def line_through(first: Any, second: Any) -> FittedLine:
    """The least-squares line of the first array on the second, in plain doubles."""
    if grown := growing_pairs(first, second):
        y, x, ends = grown
        moments = Moments._make(m[ends - 1, None, None] for m in running_moments(y, x))
        return FittedLine(moments, errors_in_prefixes(first, _errors_by_pair(y, x), ends))
    y, x = paired(first, second)
    # One fit is made on vectors: its moments are then scalars, which NumPy is far quicker with.
    moments = plain_moments(y[0], x[0]) if len(y) == len(x) == 1 else _moments_by_cell(y, x)
    # An error drops its pair, so there can be none unless pairs were dropped.
    complete = not any_true(moments.n < y.shape[1])
    return FittedLine(moments, None if complete else first_pair_error(y, x))


def exact_line_through(first: Any, second: Any) -> FittedLine:
    """The same line, with all the digits of its intercept and its residuals too."""
    line = line_through(first, second)
    return _refined_line(first, second) if any_true(line.moments.is_near_perfect) else line


@memoised
def _refined_line(first: Any, second: Any) -> FittedLine:
    moments, errors = line = line_through(first, second)
    if growing_pairs(first, second):  # running updates lose no digits there
        return line
    y, x = (v[:, None, None] if moments.n.ndim else v[0] for v in paired(first, second))
    return FittedLine(refined(moments, y, x), errors)


def paired(first: Any, second: Any) -> tuple[Boxed, Boxed]:
    """The values of two arrays of equal size, each shaped (cells, values); else #N/A."""
    if (
        type(first) is type(second) is Ref
        and 1 < first.fixed_size == second.fixed_size < SHORT_RANGE
    ):
        return first.values().reshape(1, -1), second.values().reshape(1, -1)
    if type(first) is Areas or type(second) is Areas:
        raise ExcelError(Error.VALUE)
    shape, other_shape = shape_of(first), shape_of(second)
    if prod(shape) != prod(other_shape):
        raise ExcelError(Error.NA)
    if shape == (1, 1):
        y, x = _single_value(first), _single_value(second)
    elif shape == other_shape:
        (y, x), more_rows = cut_tails([first, second])
        if more_rows and (is_number(y[:, -1]) & is_number(x[:, -1])).any():
            y, x = as_array(first), as_array(second)
    else:
        y, x = as_array(first), as_array(second)
    check_array_size(max(len(y), len(x)), y.size // len(y))
    return y.reshape(len(y), -1), x.reshape(len(x), -1)


def first_pair_error(y: Boxed, x: Boxed) -> Boxed | None:
    """Each cell's first error among its pairs; None if no cell has any."""
    if max(highest_tag(y), highest_tag(x)) < ERROR_TAG:
        return None
    return first_error(_errors_by_pair(y, x))[:, None, None]


def _moments_by_cell(y: Boxed, x: Boxed) -> Moments:
    step = max(1, _VALUES_AT_ONCE // y.shape[1])
    parts = [
        plain_moments(*(rows[start : start + step] if len(rows) > 1 else rows for rows in (y, x)))
        for start in range(0, max(len(y), len(x)), step)
    ]
    return Moments._make(np.concatenate(pieces)[:, None, None] for pieces in zip(*parts))


def _errors_by_pair(y: Boxed, x: Boxed) -> Boxed:
    """The error of each pair. Excel skips #NULL! in the first array, and its partner too."""
    return np.where(identical(y, NULL), 0.0, np.where(is_error(y), y, x))


def _single_value(operand: Any) -> Boxed:
    """One value as an array. A literal TRUE or "3" is a number; a blank cell is #VALUE!."""
    values = as_array(operand)
    if type(operand) is Ref:
        return np.where(is_blank(values), VALUE, values)
    return to_numbers(values)


def _declare_of_line(
    name: str, fit: Callable[[Any, Any], FittedLine], statistic: Callable[[Moments], Floats]
) -> None:
    @function(name)
    def of_line(known_ys: ArrayOperand, known_xs: ArrayOperand) -> Number:
        line = fit(known_ys, known_xs)
        return line.cell_result(statistic(line.moments))


def _declare_symmetric(*names: str, statistic: Callable[[Moments], Floats]) -> None:
    @function(*names)
    def of_arrays(array1: ArrayOperand, array2: ArrayOperand) -> Number:
        line = line_through(array1, array2)
        return line.cell_result(statistic(line.moments))


_declare_of_line("SLOPE", line_through, lambda m: m.slope)
_declare_of_line("INTERCEPT", exact_line_through, lambda m: m.intercept)
_declare_of_line("RSQ", line_through, lambda m: m.correlation**2)
_declare_of_line("STEYX", exact_line_through, lambda m: m.standard_error)
_declare_symmetric("CORREL", "PEARSON", statistic=lambda m: m.correlation)
_declare_symmetric("COVAR", "COVARIANCE.P", statistic=lambda m: m.sxy / m.n)
_declare_symmetric("COVARIANCE.S", statistic=lambda m: m.sxy / clipped(m.n - 1, 0, np.inf))


@function("FORECAST", "FORECAST.LINEAR")
def forecast(x: Number, known_ys: ArrayOperand, known_xs: ArrayOperand) -> Number:
    line = exact_line_through(known_ys, known_xs)
    return line.cell_result(line.moments.predict(x))
