"""Python, NumPy and pandas values as cell values."""

import sys
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from numbers import Number
from typing import SupportsFloat, cast

import numpy as np

from sheetfit import limits
from sheetfit.errors import SheetfitError
from sheetfit.formula.dates import to_serial
from sheetfit.values import BLANK, Boxed, Error, Mask, Texts, Value

DATE_FORMATS = {  # a datetime is also a date, so it comes first
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


def as_array(given: object) -> np.ndarray:
    """A list, array or pandas object as an array, with None for what is masked.

    Left to itself, NumPy would turn a mixed list into text, and True into 1.
    """
    if hasattr(given, "recordmask"):  # a masked array; importing numpy.ma would take longer
        given = cast(np.ndarray, given).tolist()
    return np.asarray(given) if hasattr(given, "__array__") else np.array(given, object)


def as_number(item: object, date1904: bool = False) -> float | None:
    """A number, logical or date as a double. NaN if it is missing, and None if it is other."""
    item = _as_builtin(item)
    if item is None:
        return np.nan
    if isinstance(item, date | time | timedelta):
        return to_serial(item, date1904)
    if isinstance(item, Number) and not isinstance(item, complex):
        return float(cast(SupportsFloat, item))
    return None


def as_cell_value(item: object, date1904: bool = False) -> tuple[Value, str | None]:
    """A value as a cell holds it, and the number format that it needs."""
    item = _as_builtin(item)
    if isinstance(item, str) and len(item) > limits.TEXT_LENGTH:
        raise SheetfitError("input.text_too_long", limit=limits.TEXT_LENGTH)
    if item is None or isinstance(item, str | bool | Error):
        return item, None
    if isinstance(item, datetime) and item.time() == time():
        item = item.date()
    if isinstance(item, date | time | timedelta) and (serial := to_serial(item, date1904)) >= 0:
        return serial, next(code for kind, code in DATE_FORMATS.items() if isinstance(item, kind))
    is_real = isinstance(item, Number) and not isinstance(item, complex)
    if is_real and abs(number := cast(float, item)) <= sys.float_info.max:
        return float(number), None
    raise SheetfitError("input.not_a_value", value=f"{item!r:.60}")


def as_cells(given: np.ndarray, texts: Texts, date1904: bool) -> tuple[Boxed, dict[str, Mask]]:
    """An array as cell values, and for each number format the cells that need it."""
    if given.dtype == object and set(map(type, given.flat)) <= {int, float}:
        with suppress(OverflowError):
            given = given.astype(np.float64)
    if given.dtype.kind in "iuf" and not np.isinf(given).any():
        return np.where(np.isnan(given), BLANK, given.astype(np.float64)), {}
    cells = [as_cell_value(item, date1904) for item in given.ravel()]
    boxed = texts.box_all(value for value, _ in cells).reshape(given.shape)
    codes = np.array([code or "" for _, code in cells], object).reshape(given.shape)
    return boxed, {code: codes == code for code in sorted({code for _, code in cells if code})}


def _as_builtin(item: object) -> object:
    """A NumPy scalar as Python's own, and None for NaN and for pandas' NaT and NA."""
    if isinstance(item, np.datetime64 | np.timedelta64):
        item = item.astype(f"{item.dtype.kind}8[us]")
    if isinstance(item, np.generic | np.ndarray) and item.size == 1:
        item = item.item()
    if hasattr(item, "to_timestamp") and hasattr(item, "start_time"):  # a pandas Period
        item = item.to_timestamp()
    is_missing = (item != item) is not False  # NA != NA gives NA
    return None if is_missing and not isinstance(item, np.ndarray) else item
