"""The fit to the known y and x of LINEST and its like. They drop nothing: all must be numbers."""

from typing import Any, NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.functions.caller import check_array_size, per_cell
from sheetfit.functions.operands import Tall, as_array, as_value, shape_of, shared
from sheetfit.functions.references import Ref
from sheetfit.functions.sample import growing_pairs
from sheetfit.functions.signals import ExcelError, Unsupported, agreed
from sheetfit.stats.growing import GrowingFit
from sheetfit.stats.least_squares import least_squares
from sheetfit.stats.linest import Layout, Shape, counting
from sheetfit.values import NUM, VALUE, Boxed, Error, Floats, Ints, is_error, is_number

_COPIES = 4  # a fit holds about so many arrays of its data's size at once


class Model(NamedTuple):
    """A fit for each cell or one for all, and the error of each cell whose data are unfit."""

    fit: Any
    layout: Layout
    errors: Boxed | None


def model_of(y: Any, x: Any, const: bool, exponential: bool, new_x: Any = None) -> Model:
    """Shapes that do not belong together are #REF!, whatever the arrays hold."""
    if y is None:
        raise ExcelError(Error.VALUE)
    if const and (grown := _growing(y, x)):
        return _growing_model(*grown, exponential)
    shape = shape_of(y if x is None else x)
    layout = Layout.of(shape_of(y), shape)
    if layout is None or (
        new_x is not None and layout.predictors(shape_of(new_x)) != layout.predictors(shape)
    ):
        raise ExcelError(Error.REF)
    if (predictors := layout.predictors(shape)) > limits.PREDICTORS:
        raise Unsupported("functions.too_many_predictors", limit=limits.PREDICTORS)
    cells = max(len(o) if type(o) is np.ndarray else getattr(o, "batch", 1) for o in (y, x))
    if cells == 1:  # a batch of fits is too large to keep
        return _fitted_once(y, x, const, exponential, layout, shape)
    check_array_size(cells, _COPIES * (shape[0] * shape[1] + predictors**2))
    return _fitted(y, x, const, exponential, layout, shape)


def numbers_only(values: Boxed, ends: Ints | None = None) -> tuple[Floats, Any]:
    """The values with 1 for what is not a number, and which cells have any such.

    Each cell has one entry along the first axis, or with `ends` the first so many of one row.
    """
    if not np.isnan(values.max()):
        return values, False
    sound = is_number(values)
    whole = sound.reshape(len(values), -1).all(axis=1) if ends is None else ends <= sound.argmin()
    return np.where(sound, values, 1.0), per_cell(~whole)


def _fitted(y: Any, x: Any, const: bool, exponential: bool, layout: Layout, shape: Shape) -> Model:
    ys, xs, errors = _prepared(_read(y), counting(shape) if x is None else _read(x), exponential)
    ys = ys.reshape(len(ys), -1)
    if len(ys) < len(xs):
        ys = ys.repeat(len(xs), axis=0)
    return Model(least_squares(ys, layout.points(xs), const), layout, errors)


_fitted_once = shared(_fitted)


def _growing(y: Any, x: Any) -> tuple[Boxed, Boxed, Ints] | None:
    if x is not None:
        return growing_pairs(y, x)
    from_corner = type(y) is Ref and type(y.top) is type(y.left) is int
    if from_corner and (grown := y.prefixes()):
        return grown[0][0], counting(grown[0].shape).ravel(), grown[1]
    return None


def _growing_model(y: Boxed, x: Boxed, ends: Ints, exponential: bool) -> Model:
    ys, xs, errors = _prepared(y, x, exponential, ends)
    return Model(GrowingFit(ys, xs, ends), Layout.ONE, errors)


def _prepared(
    y: Boxed, x: Boxed, exponential: bool, ends: Ints | None = None
) -> tuple[Floats, Floats, Boxed | None]:
    (y, y_failed), (x, x_failed) = numbers_only(y, ends), numbers_only(x, ends)
    not_positive = False
    if exponential:
        y, not_positive = numbers_only(np.log(np.where(y > 0, y, np.nan)), ends)
    if y_failed is x_failed is not_positive is False:
        return y, x, None
    return y, x, np.where(y_failed | x_failed, VALUE, np.where(not_positive, NUM, 0.0))


def _read(operand: Any) -> Boxed:
    """Whole columns end in blanks, and are refused without being read."""
    values = as_value(operand)
    if type(values) is Tall and not is_number(values.head).all():
        raise ExcelError(Error.VALUE)
    return as_array(values)


def unless_failed(errors: Boxed | None, result: Boxed) -> Boxed:
    """A failure is one error, not an array of them."""
    if errors is None:
        return result
    return errors if agreed(is_error(errors)) else result
