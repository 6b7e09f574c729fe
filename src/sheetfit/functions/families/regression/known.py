"""The fit to the known y and x of LINEST and its like, in which all values must be numbers."""

from math import isnan
from typing import Any, NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.functions.caller import check_array_size, per_cell
from sheetfit.functions.operands import TallArray, as_array, as_value, memoised, shape_of
from sheetfit.functions.references import Ref, as_place, highest, lowest
from sheetfit.functions.sample import growing_pairs
from sheetfit.functions.signals import ExcelError, Unsupported, common_value
from sheetfit.stats.elementwise import all_true
from sheetfit.stats.least_squares import least_squares
from sheetfit.stats.linest import GrowingFit, Layout, Shape, counting
from sheetfit.stats.window_fits import WindowFits
from sheetfit.values import (
    NUM,
    UNCALCULATED_TAG,
    VALUE,
    Boxed,
    Error,
    Floats,
    Ints,
    Mask,
    highest_tag,
    is_error,
    is_number,
)

_COPIES = 4  # a fit holds about so many arrays of its data's size at once
# Running sums pay for so many windows, if each point is in at least so many of them.
_MANY_WINDOWS, _OVERLAP = 16, 8


class KnownFit(NamedTuple):
    """A fit for each cell or one for all, and the error of each cell whose data are invalid."""

    fit: Any  # a LinearFit of a batch, or a GrowingFit
    layout: Layout
    errors: Boxed | None


def fit_known(
    y: Any, x: Any, const: bool, exponential: bool, new_x: Any = None, wants_fitted: bool = False
) -> KnownFit:
    """Fit y to x as LINEST does. Shapes that do not match are #REF!, whatever they hold.

    Only with `wants_fitted` is the fit sure to have the fitted value of each point.
    """
    if y is None:
        raise ExcelError(Error.VALUE)
    grown = _growing_data(y, x) if const else None
    if grown:
        return _growing_fit(*grown, exponential)
    if _are_moving_columns(y, x) and (new_x is None or shape_of(new_x)[1] == x.width):
        if const and not wants_fitted and (fits := _window_fits(y, x, exponential)):
            return fits
        if x.width > 1 and lowest(y.height) < highest(y.height):
            return _uneven_fit(y, x, const, exponential)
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


def _are_moving_columns(y: Any, x: Any) -> bool:
    """True for a column of y and some of x, equally high, whose rows differ from cell to cell."""
    if type(y) is not Ref or type(x) is not Ref or not (y.errors is x.errors is None):
        return False
    if type(y.width) is not int or type(x.width) is not int or type(y.height) is int:
        return False
    return bool(y.width == 1 and x.width <= limits.PREDICTORS and all_true(y.height == x.height))


def _window_fits(y: Ref, x: Ref, exponential: bool) -> KnownFit | None:
    """The fits to ranges that grow or roll in step; None for others, or if none comes out exact."""
    heights, cells = y.height, y.batch
    if any(type(place) is not int for place in (y.left, x.left, as_place(x.top - y.top))):
        return None
    top, span = lowest(y.top), max(highest(edge) - lowest(edge) + 1 for edge in (y.top, y.bottom))
    if cells < _MANY_WINDOWS or heights.sum() < _OVERLAP * span:
        return None
    check_array_size(cells, _COPIES * (x.width + 2) ** 2 * span // cells)
    ys, xs = y.sheet.read(y.bounds)[:, 0], x.sheet.read(x.bounds)
    if max(highest_tag(ys), highest_tag(xs)) >= UNCALCULATED_TAG:
        return None
    starts = np.broadcast_to(y.top - top, cells)
    ends = starts + heights

    def has_any(points: Mask) -> Mask:
        so_far = np.append(0, points.cumsum())
        return so_far[ends] > so_far[starts]

    is_missing = np.isnan(ys) | np.isnan(xs).any(axis=1)
    if exponential:
        ys = np.log(ys)
    is_unusable, errors = is_missing | ~np.isfinite(ys), None
    if is_unusable.any():
        ys, xs = np.where(is_unusable, 0.0, ys), np.where(is_unusable[:, None], 0.0, xs)
        errors = per_cell(np.select([has_any(is_missing), has_any(is_unusable)], [VALUE, NUM]))
    fits = WindowFits(ys, xs, starts, ends)
    is_settled = fits.is_exact if errors is None else fits.is_exact | is_error(errors).ravel()
    return KnownFit(fits, Layout.COLUMNS, errors) if common_value(is_settled) else None


def _uneven_fit(y: Ref, x: Ref, const: bool, exponential: bool) -> KnownFit:
    """One batch of fits, in which the shorter ranges are filled out with absent points."""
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
