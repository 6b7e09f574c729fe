"""Excel's regression functions for lists, NumPy arrays and pandas columns.

pandas objects are paired by index, and all else by position. A Categorical is refused.
True is 1, False is 0, and a date is its Excel serial number. None,
NaN, NaT, pandas' NA and masked entries are missing values. As in Excel, `slope` and the other
functions of two columns drop a pair with a missing value, and `linest`, `logest`, `trend` and
`growth` refuse it. Text, infinities and data with no answer raise `UnfitData`.
"""

from collections.abc import Callable
from math import isnan
from typing import overload

import numpy as np

from sheetfit.api.types import Array
from sheetfit.data import frames
from sheetfit.data.python_values import as_number
from sheetfit.errors import SheetfitError
from sheetfit.stats.least_squares import LeastSquares, least_squares
from sheetfit.stats.linest import Layout, counting, linest_table
from sheetfit.stats.moments import Moments, paired_moments, plain_moments
from sheetfit.values import Floats


class UnfitData(SheetfitError, ValueError):
    """The data would give an error value in Excel."""


def slope(y: Array, x: Array) -> float:
    """The slope of the least-squares line. Pairs with a missing value are dropped."""
    return float(_moments(y, x, plain_moments).slope)


def intercept(y: Array, x: Array) -> float:
    """Where the least-squares line meets x = 0. Pairs with a missing value are dropped."""
    return float(_moments(y, x).intercept)


def correl(y: Array, x: Array) -> float:
    """Pearson's correlation. Pairs with a missing value are dropped."""
    correlation = float(_moments(y, x, plain_moments).correlation)
    if isnan(correlation):
        raise UnfitData("api.constant_y")
    return correlation


def rsq(y: Array, x: Array) -> float:
    """R², the square of `correl`."""
    return correl(y, x) ** 2


def steyx(y: Array, x: Array) -> float:
    """The standard error of the estimate of y. Pairs with a missing value are dropped."""
    return float(_moments(y, x, fewest_pairs=3).standard_error)


@overload
def forecast(new_x: float, y: Array, x: Array) -> float: ...
@overload
def forecast(new_x: Array, y: Array, x: Array) -> Floats | float: ...
def forecast(new_x: Array, y: Array, x: Array) -> Floats | float:
    """The least-squares line at one new x or at many; NaN where the new x is missing."""
    values = _moments(y, x).predict(_finite_numbers(new_x, "new_x", may_be_missing=True))
    return values if values.ndim else float(values)


def linest(y: Array, x: Array | None = None, const: bool = True, stats: bool = False) -> Floats:
    """Fit y = b + m1 x1 + ... + mk xk, and give [mk, ..., m1, b]: last column first, as in Excel.

    x is one column, a table with a column for each predictor, or a list of columns; without it,
    x is 1, 2, 3 and so on. With `const=False`, b is 0. Missing values are refused. With
    `stats=True` the result has Excel's five rows, and NaN where Excel shows an error:

        coefficients
        their standard errors
        R², standard error of y
        F, residual degrees of freedom
        regression and residual sums of squares
    """
    return _estimates(y, x, const, stats, exponential=False)


def logest(y: Array, x: Array | None = None, const: bool = True, stats: bool = False) -> Floats:
    """As `linest`, for y = b m1^x1 ... mk^xk. The rows after the first describe the fit of ln y."""
    return _estimates(y, x, const, stats, exponential=True)


def trend(
    y: Array, x: Array | None = None, new_x: Array | None = None, const: bool = True
) -> Floats | float:
    """The values of `linest`'s fit at each point of new_x, or else of x.

    new_x is laid out as x is. The columns of two DataFrames are matched by name.
    """
    return _predictions(y, x, new_x, const, exponential=False)


def growth(
    y: Array, x: Array | None = None, new_x: Array | None = None, const: bool = True
) -> Floats | float:
    """As `trend`, for `logest`'s fit."""
    return _predictions(y, x, new_x, const, exponential=True)


def _moments(
    y: object, x: object, measure: Callable[..., Moments] = paired_moments, fewest_pairs: int = 2
) -> Moments:
    """The means and sums of squares of the complete pairs, if they are enough for a line."""
    x, y = _paired(x, y)
    ys, xs = _numbers(y, "y").ravel(), _numbers(x, "x").ravel()
    if len(ys) != len(xs):
        raise UnfitData("api.unequal_lengths", ys=len(ys), xs=len(xs))
    moments = measure(ys, xs)
    if np.isfinite(moments.ss_residual) and moments.n >= fewest_pairs:
        return moments
    _finite_numbers(ys, "y", may_be_missing=True)
    _finite_numbers(xs, "x", may_be_missing=True)
    if moments.n < fewest_pairs:
        raise UnfitData("api.too_few_pairs", least=fewest_pairs, count=int(moments.n))
    raise UnfitData("api.constant_x" if moments.sxx == 0 else "api.too_large")


def _estimates(y: Array, x: Array | None, const: bool, stats: bool, exponential: bool) -> Floats:
    """The array of LINEST or LOGEST, with a plain NaN for each error value."""
    fit, _ = _fit(y, x, const, exponential)
    table = linest_table(fit, stats, exponential)[0]
    return np.where(np.isnan(table), np.nan, table) if stats else table[0]


def _predictions(
    y: Array, x: Array | None, new_x: Array | None, const: bool, exponential: bool
) -> Floats | float:
    """The values of TREND or GROWTH."""
    fit, layout = _fit(y, x, const, exponential)
    if new_x is None:
        values = fit.fitted[0]
    else:
        values = _predict(fit, layout, _finite_numbers(_in_order_of(x, new_x), "new_x"))
    values = np.exp(values) if exponential else values
    return values if values.ndim else float(values)


def _predict(fit: LeastSquares, layout: Layout, points: Floats) -> Floats:
    """The fit's value at one point, or its values at several."""
    predictors = fit.coefficients.shape[1] - 1
    if predictors == 1:
        table, are_several = points.reshape(-1, 1), points.ndim > 0
    else:
        are_several = points.ndim > 1
        table = layout.points(points[None])[0] if are_several else np.atleast_2d(points)
    if table.shape[1:] != (predictors,):
        raise UnfitData("api.new_x_shape", shape=str(points.shape), count=predictors)
    values = fit.predict(table)[0]
    return values if are_several else values[0]


def _fit(y: object, x: object, const: bool, exponential: bool) -> tuple[LeastSquares, Layout]:
    """The least-squares fit, and whether x has its predictors in columns or in rows."""
    if x is not None:
        x, y = _paired(x, y)
    ys = _finite_numbers(y, "y")
    if not ys.size or np.squeeze(ys).ndim > 1:
        raise UnfitData("api.y_shape", shape=str(ys.shape))
    ys = ys.reshape(1, -1)
    given = counting(ys.shape)[0] if x is None else _finite_numbers(x, "x")
    xs = np.atleast_2d(given)
    layout = Layout.of(ys.T.shape, xs.shape) or Layout.of(ys.shape, xs.shape)
    if layout is None or xs.ndim > 2 or not xs.size:
        raise UnfitData("api.x_shape", count=ys.size, shape=str(given.shape))
    if exponential and ys.min() <= 0:
        raise UnfitData("api.y_not_positive")
    return least_squares(np.log(ys) if exponential else ys, layout.points(xs[None]), const), layout


def _paired(*arguments: object) -> list[object]:
    """The arguments in the order of the first one's index: x's, since fitted values follow x."""
    if all(type(argument) is np.ndarray for argument in arguments):
        return list(arguments)
    try:
        return frames.paired(*arguments)
    except frames.UnpairedIndexes as refusal:
        raise UnfitData(refusal.code, **refusal.fields) from None


def _in_order_of(x: object, new_x: object) -> object:
    """new_x with its columns in the order of x's, where both have names."""
    names = [getattr(column, "name", None) for column in frames.members(x)]
    if None in names or (frames.is_series(x) and frames.is_series(new_x)):
        return _paired(new_x)[0]
    if frames.is_frame(new_x) or frames.is_series(new_x):
        absent = [name for name in names if name not in new_x]
        is_one_column = frames.is_series(new_x) or (frames.is_series(x) and new_x.shape[1] == 1)
        if absent == names and is_one_column:
            return new_x  # it is labelled in some other way
        if absent:
            raise UnfitData("api.absent_column", name=repr(absent[0]))
        table = _numbers(new_x[names], "new_x")
        return table.T if isinstance(x, list | tuple) else table
    items = frames.members(new_x)
    if not all(map(frames.is_series, items)):
        return new_x
    columns = {getattr(item, "name", None): item for item in items}
    if columns.keys() == set(names):
        table = _numbers(_paired(*(columns[name] for name in names)), "new_x")
        return table if isinstance(x, list | tuple) else table.T
    return [_in_order_of(x, row) for row in _paired(*items)]


def _numbers(given: object, name: str) -> Floats:
    """An argument as doubles, with NaN for what is missing. Refusals call it `name`."""
    if type(given) is not np.ndarray and any(map(frames.is_categorical, frames.members(given))):
        raise UnfitData("api.categories", name=name)
    if isinstance(given, np.ndarray) and hasattr(given, "mask"):  # numpy.ma is slow to import
        return np.where(given.mask, np.nan, _numbers(np.asarray(given), name))
    try:
        values = np.asarray(given)
    except ValueError:
        raise UnfitData("api.ragged_rows", name=name) from None
    if values.dtype.kind in "biuf":
        return values.astype(np.float64, copy=False)
    if values.dtype.kind == "M":
        values = values.astype("datetime64[us]")
    elif values.dtype.kind in "US":  # NumPy has turned the numbers beside the text into text too
        values = np.asarray(given, object)
    elif values.dtype.kind != "O":
        raise UnfitData("api.wrong_dtype", name=name, dtype=str(values.dtype))
    items = values.ravel().tolist()
    numbers = [item if type(item) is float else as_number(item) for item in items]
    if None in numbers:
        raise UnfitData("api.not_a_number", name=name, value=f"{items[numbers.index(None)]!r:.40}")
    return np.array(numbers).reshape(values.shape)


def _finite_numbers(given: object, name: str, may_be_missing: bool = False) -> Floats:
    """As `_numbers`, but an infinity is refused, and so by default is a missing value."""
    values = _numbers(given, name)
    wrong = np.isinf(values) if may_be_missing else ~np.isfinite(values)
    if wrong.any():
        code = "api.missing_value" if np.isnan(values[wrong][0]) else "api.infinite_value"
        raise UnfitData(code, place=f"{name}{np.argwhere(np.atleast_1d(wrong))[0].tolist()}")
    return values
