"""Excel's regression functions for lists, NumPy arrays and pandas columns.

pandas objects are paired by index, and all else by position. A Categorical is refused.
True is 1, False is 0, and a date is its Excel serial number. None,
NaN, NaT, pandas' NA and masked entries are missing values. As in Excel, `slope` and the other
functions of two columns drop a pair with a missing value, and `linest`, `logest`, `trend` and
`growth` refuse it. Text, infinities and data with no answer raise `UnfitData`.
"""

from collections.abc import Callable
from datetime import date
from math import isnan
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sheetfit.data import frames
from sheetfit.errors import SheetfitError
from sheetfit.formula.dates import to_serial
from sheetfit.stats.least_squares import LeastSquares, least_squares
from sheetfit.stats.linest import Layout, counting, linest_table
from sheetfit.stats.moments import Moments, paired_moments, plain_moments
from sheetfit.values import Floats


class UnfitData(SheetfitError, ValueError):
    """The data would give an error value in Excel."""


def slope(y: ArrayLike, x: ArrayLike) -> float:
    """The slope of the least-squares line. Pairs with a missing value are dropped."""
    return float(_line(y, x, plain_moments).slope)


def intercept(y: ArrayLike, x: ArrayLike) -> float:
    """Where the least-squares line meets x = 0. Pairs with a missing value are dropped."""
    return float(_line(y, x).intercept)


def correl(y: ArrayLike, x: ArrayLike) -> float:
    """Pearson's correlation. Pairs with a missing value are dropped."""
    if isnan(r := float(_line(y, x, plain_moments).correlation)):
        raise UnfitData("y has the same value in every pair; a correlation needs it to vary")
    return r


def rsq(y: ArrayLike, x: ArrayLike) -> float:
    """R², the square of `correl`."""
    return correl(y, x) ** 2


def steyx(y: ArrayLike, x: ArrayLike) -> float:
    """The standard error of the estimate of y. Pairs with a missing value are dropped."""
    return float(_line(y, x, least=3).standard_error)


def forecast(new_x: ArrayLike, y: ArrayLike, x: ArrayLike) -> Any:
    """The least-squares line at one new x or at many; NaN where the new x is missing."""
    values = _line(y, x).predict(_finite(_numbers(new_x, "new_x"), "new_x", may_miss=True))
    return values if values.ndim else float(values)


def linest(
    y: ArrayLike, x: ArrayLike | None = None, const: bool = True, stats: bool = False
) -> Floats:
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


def logest(
    y: ArrayLike, x: ArrayLike | None = None, const: bool = True, stats: bool = False
) -> Floats:
    """As `linest`, for y = b m1^x1 ... mk^xk. The rows after the first describe the fit of ln y."""
    return _estimates(y, x, const, stats, exponential=True)


def trend(
    y: ArrayLike, x: ArrayLike | None = None, new_x: ArrayLike | None = None, const: bool = True
) -> Any:
    """The values of `linest`'s fit at each point of new_x, or else of x.

    new_x is laid out as x is. The columns of two DataFrames are matched by name.
    """
    return _predictions(y, x, new_x, const, exponential=False)


def growth(
    y: ArrayLike, x: ArrayLike | None = None, new_x: ArrayLike | None = None, const: bool = True
) -> Any:
    """As `trend`, for `logest`'s fit."""
    return _predictions(y, x, new_x, const, exponential=True)


def _line(
    y: Any, x: Any, measure: Callable[..., Moments] = paired_moments, least: int = 2
) -> Moments:
    x, y = _paired(x, y)
    ys, xs = _numbers(y, "y").ravel(), _numbers(x, "x").ravel()
    if len(ys) != len(xs):
        raise UnfitData(
            f"y has {len(ys)} values and x has {len(xs)}; give one x for each y, "
            "or use linest for several predictors"
        )
    moments = measure(ys, xs)
    if not np.isfinite(moments.ss_residual) or moments.n < least:
        _finite(ys, "y", may_miss=True)
        _finite(xs, "x", may_miss=True)
        if moments.n < least:
            raise UnfitData(f"at least {least} complete pairs are needed, not {moments.n:.0f}")
        if moments.sxx == 0:
            raise UnfitData("x has the same value in every pair; a line needs it to vary")
        raise UnfitData("the values are too large to be squared; give them in larger units")
    return moments


def _estimates(y: Any, x: Any, const: bool, stats: bool, exponential: bool) -> Floats:
    table = linest_table(_fit(y, x, const, exponential)[0], stats, exponential)[0]
    return np.where(np.isnan(table), np.nan, table) if stats else table[0]


def _predictions(y: Any, x: Any, new_x: Any, const: bool, exponential: bool) -> Any:
    fit, layout = _fit(y, x, const, exponential)
    if new_x is None:
        values = fit.fitted[0]
    else:
        points = _finite(_numbers(_in_order_of(x, new_x), "new_x"), "new_x")
        values = _at(points, fit, layout)
    values = np.exp(values) if exponential else values
    return values if values.ndim else float(values)


def _at(points: Floats, fit: LeastSquares, layout: Layout) -> Any:
    predictors = fit.coefficients.shape[1] - 1
    if predictors == 1:
        table, several = points.reshape(-1, 1), points.ndim > 0
    else:
        several = points.ndim > 1
        table = layout.points(points[None])[0] if several else np.atleast_2d(points)
    if table.shape[1:] != (predictors,):
        raise UnfitData(f"new_x is shaped {points.shape}; give {predictors} values for each point")
    values = fit.predict(table)[0]
    return values if several else values[0]


def _fit(y: Any, x: Any, const: bool, exponential: bool) -> tuple[LeastSquares, Layout]:
    if x is not None:
        x, y = _paired(x, y)
    ys = _finite(_numbers(y, "y"), "y")
    if not ys.size or np.squeeze(ys).ndim > 1:
        raise UnfitData(f"y is shaped {ys.shape}; give one column with at least one value")
    ys = ys.reshape(1, -1)
    xs = counting(ys.shape)[0] if x is None else np.atleast_2d(_finite(_numbers(x, "x"), "x"))
    layout = Layout.of(ys.T.shape, xs.shape) or Layout.of(ys.shape, xs.shape)
    if layout is None or xs.ndim > 2 or not xs.size:
        raise UnfitData(
            f"y has {ys.size} values and x is shaped {np.shape(x)}; give x a row for each y"
        )
    if exponential and ys.min() <= 0:
        raise UnfitData("y has a value that is not positive; an exponential curve cannot fit it")
    return least_squares(np.log(ys) if exponential else ys, layout.points(xs[None]), const), layout


def _paired(*arguments: object) -> list[object]:
    """In the order of the first. x comes first, since fitted values follow it."""
    if all(type(argument) is np.ndarray for argument in arguments):
        return list(arguments)
    try:
        return frames.paired(*arguments)
    except frames.UnpairedIndexes as refusal:
        raise UnfitData(str(refusal)) from None


def _in_order_of(x: object, new_x: object) -> object:
    """new_x with the columns of x, where both have names: a frame, its rows or its columns."""
    names = [getattr(column, "name", None) for column in frames.members(x)]
    if None in names or (frames.is_series(x) and frames.is_series(new_x)):
        return _paired(new_x)[0]
    if frames.is_frame(new_x) or frames.is_series(new_x):
        absent = [name for name in names if name not in new_x]
        is_one_column = frames.is_series(new_x) or (frames.is_series(x) and new_x.shape[1] == 1)
        if absent == names and is_one_column:
            return new_x  # it is labelled in some other way
        if absent:
            raise UnfitData(f"new_x has no column {absent[0]!r}; give it the columns of x")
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


def _numbers(given: Any, name: str) -> Floats:
    """Any array of numbers as doubles, with NaN for what is missing."""
    if type(given) is not np.ndarray and any(map(frames.is_categorical, frames.members(given))):
        raise UnfitData(
            f"{name} holds categories; use sheetfit.regress, which gives each a term of its own, "
            "or .astype(float) if they are amounts"
        )
    if hasattr(given, "recordmask"):  # a masked array; importing numpy.ma would take longer
        return np.where(given.mask, np.nan, _numbers(np.asarray(given), name))
    try:
        values = np.asarray(given)
    except ValueError:
        raise UnfitData(f"the rows of {name} differ in length; make them equal") from None
    if values.dtype.kind in "biuf":
        return values.astype(np.float64, copy=False)
    if values.dtype.kind == "M":
        values = values.astype("datetime64[us]")
    elif values.dtype.kind in "US":  # NumPy has turned the numbers beside the text into text too
        values = np.asarray(given, object)
    elif values.dtype.kind != "O":
        raise UnfitData(f"{name} holds values of the type {values.dtype}; give it real numbers")
    return np.array([_number(value, name) for value in values.ravel().tolist()]).reshape(
        values.shape
    )


def _number(value: Any, name: str) -> float:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return np.nan
    if isinstance(value, date):
        return to_serial(value)
    if isinstance(value, Number | np.bool_) and not isinstance(value, complex):
        return float(value)  # type: ignore[arg-type]
    raise UnfitData(f"{name} holds {value!r:.40}; give it numbers, with None for a missing one")


def _finite(values: Floats, name: str, may_miss: bool = False) -> Floats:
    wrong = np.isinf(values) if may_miss else ~np.isfinite(values)
    if wrong.any():
        place = np.argwhere(np.atleast_1d(wrong))[0]
        what = "missing" if np.isnan(values[wrong][0]) else "infinite"
        raise UnfitData(f"{name}{place.tolist()} is {what}; fill it in or drop that observation")
    return values
