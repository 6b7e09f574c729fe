"""The fit to the known y and x of LINEST and its like, in which all values must be numbers."""

from math import isnan
from typing import Any, NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.functions.caller import check_array_size, per_cell
from sheetfit.functions.operands import TallArray, as_array, as_value, memoised, shape_of
from sheetfit.functions.references import Ref, highest, lowest
from sheetfit.functions.sample import growing_pairs
from sheetfit.functions.signals import ExcelError, Unsupported, common_value
from sheetfit.stats.least_squares import least_squares
from sheetfit.stats.linest import GrowingFit, Layout, Shape, counting
from sheetfit.values import (
    NUM,
    VALUE,
    Boxed,
    Error,
    Floats,
    Ints,
    is_error,
    is_number,
)

_COPIES = 4  # a fit holds about so many arrays of its data's size at once


class KnownFit(NamedTuple):
    """A fit for each cell or one for all, and the error of each cell whose data are invalid."""

    fit: Any  # a batch of LeastSquares, or a GrowingFit
    layout: Layout
    errors: Boxed | None


def fit_known(y: Any, x: Any, const: bool, exponential: bool, new_x: Any = None) -> KnownFit:
    """Fit y to x as LINEST does. Shapes that do not match are #REF!, whatever they hold."""
    if y is None:
        raise ExcelError(Error.VALUE)
    grown = _growing_data(y, x) if const else None
    if grown:
        return _growing_fit(*grown, exponential)
    if _differ_in_height(y, x):
        return _uneven_fit(y, x, const, exponential, new_x)
    shape = shape_of(y if x is None else x)
    layout = Layout.of(shape_of(y), shape)
    if layout is None:
        raise ExcelError(Error.REF)
    predictors = layout.predictors(shape)
    if new_x is not None and layout.predictors(shape_of(new_x)) != predictors:
        raise ExcelError(Error.REF)
    if predictors > limits.PREDICTORS:
        raise Unsupported("functions.too_many_predictors", limit=limits.PREDICTORS)
    cells = max(len(o) if type(o) is np.ndarray else getattr(o, "batch", 1) for o in (y, x))
    if cells == 1:  # a batch of fits is too large to keep
        return _fit_cached(y, x, const, exponential, layout, shape)
    check_array_size(cells, _COPIES * (shape[0] * shape[1] + predictors**2))
    return _fit(y, x, const, exponential, layout, shape)


def numbers_only(values: Boxed, ends: Ints | None = None) -> tuple[Floats, Any]:
    """The values with 1 in place of non-numbers, and a mask of the cells that had any.

    Each cell has one entry along the first axis, or with `ends` the first so many of one row.
    """
    if not isnan(values.item(values.argmax())):  # the search stops at a NaN
        return values, False
    is_numeric = is_number(values)
    is_complete = (
        is_numeric.reshape(len(values), -1).all(axis=1)
        if ends is None
        else ends <= is_numeric.argmin()
    )
    return np.where(is_numeric, values, 1.0), per_cell(~is_complete)


def _fit(y: Any, x: Any, const: bool, exponential: bool, layout: Layout, shape: Shape) -> KnownFit:
    ys, xs, errors = _fit_inputs(_read(y), counting(shape) if x is None else _read(x), exponential)
    ys = ys.reshape(len(ys), -1)
    if len(ys) < len(xs):
        ys = ys.repeat(len(xs), axis=0)
    return KnownFit(least_squares(ys, layout.points(xs), const), layout, errors)


_fit_cached = memoised(_fit)


def _differ_in_height(y: Any, x: Any) -> bool:
    """True for a column of y and several of x, whose height is not the same for all cells."""
    if type(y) is not Ref or type(x) is not Ref or not (y.errors is x.errors is None):
        return False
    if type(y.width) is not int or type(x.width) is not int or type(y.height) is int:
        return False
    is_alike = y.width == 1 < x.width <= limits.PREDICTORS and np.all(y.height == x.height)
    return bool(is_alike and lowest(y.height) < highest(y.height))


def _uneven_fit(y: Ref, x: Ref, const: bool, exponential: bool, new_x: Any) -> KnownFit:
    """One batch of fits, in which the shorter ranges are filled out with absent points."""
    if new_x is not None and shape_of(new_x)[1] != x.width:
        raise ExcelError(Error.REF)
    heights, tallest = y.height, highest(y.height)
    common_value(np.frexp(heights)[1])  # so that no fit is more than half filling
    check_array_size(len(heights), _COPIES * (tallest * x.width + x.width**2))
    present = np.arange(tallest) < heights[:, None]
    ys, xs = (np.where(present[..., None], ref.padded(), 1.0) for ref in (y, x))
    ys, xs, errors = _fit_inputs(ys, xs, exponential)
    return KnownFit(least_squares(ys[..., 0], xs, const, present), Layout.COLUMNS, errors)


def _growing_data(y: Any, x: Any) -> tuple[Boxed, Boxed, Ints] | None:
    if x is not None:
        return growing_pairs(y, x)
    from_corner = type(y) is Ref and type(y.top) is type(y.left) is int
    if from_corner and (grown := y.prefixes()):
        return grown[0][0], counting(grown[0].shape).ravel(), grown[1]
    return None


def _growing_fit(y: Boxed, x: Boxed, ends: Ints, exponential: bool) -> KnownFit:
    ys, xs, errors = _fit_inputs(y, x, exponential, ends)
    return KnownFit(GrowingFit(ys, xs, ends), Layout.ONE, errors)


def _fit_inputs(
    y: Boxed, x: Boxed, exponential: bool, ends: Ints | None = None
) -> tuple[Floats, Floats, Boxed | None]:
    """The numbers to fit, with ln y if exponential, and each cell's error (None if none)."""
    (y, y_failed), (x, x_failed) = numbers_only(y, ends), numbers_only(x, ends)
    not_positive = False
    if exponential:
        y, not_positive = numbers_only(np.log(np.where(y > 0, y, np.nan)), ends)
    if y_failed is x_failed is not_positive is False:
        return y, x, None
    return y, x, np.where(y_failed | x_failed, VALUE, np.where(not_positive, NUM, 0.0))


def _read(operand: Any) -> Boxed:
    """An operand's values. A whole column ends in blanks, and is #VALUE! without being read."""
    values = as_value(operand)
    if type(values) is TallArray and not is_number(values.head).all():
        raise ExcelError(Error.VALUE)
    return as_array(values)


def unless_failed(errors: Boxed | None, result: Boxed) -> Boxed:
    """The result, or a single error if the cell has one."""
    if errors is None:
        return result
    return errors if common_value(is_error(errors)) else result
