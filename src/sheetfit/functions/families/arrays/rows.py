"""FILTER, UNIQUE, SORT and their kin: choosing and ordering an array's rows or columns."""

from typing import Annotated, Any

import numpy as np

from sheetfit.functions.caller import check_array_size
from sheetfit.functions.coercion import to_numbers, to_truths
from sheetfit.functions.declare import MOST_ARGUMENTS, function
from sheetfit.functions.families.lookup.parts import SETTING, Setting, Switch, Table, as_counts
from sheetfit.functions.kinds import ARRAY, Array, ArrayOperand
from sheetfit.functions.operands import as_array, cut_tails, shape_of
from sheetfit.functions.ordering import text_key
from sheetfit.functions.search.index import Index, row_codes
from sheetfit.functions.signals import ExcelError, common_value
from sheetfit.values import CALC, Boxed, Error, Ints, Mask, first_error, is_blank, is_error

_ORDER = SETTING._replace(coerce=lambda values: to_numbers(np.where(is_blank(values), 1.0, values)))


@function("FILTER")
def filter_(array: Table, include: Table, if_empty: ArrayOperand | None = None) -> ArrayOperand:
    (height, width), shape = shape_of(array), shape_of(include)
    if shape not in ((height, 1), (1, width)):
        raise ExcelError(Error.VALUE)
    across = shape != (height, 1)
    (values, tests), more_rows = cut_tails([array, include])
    if more_rows and (across or (to_truths(tests[:, -1]) != 0).any()):
        values, tests = as_array(array), as_array(include)
    truths = to_truths(tests).reshape(len(tests), -1)
    if common_value(is_error(truths).any(axis=1)):
        return first_error(truths)[:, None, None]
    if not common_value(truths.any(axis=1)):
        return CALC if if_empty is None else if_empty
    return _transposed_if(_kept_rows(_transposed_if(values, across), truths != 0), across)


@function("UNIQUE")
def unique(array: Table, by_column: Switch = False, exactly_once: Switch = False) -> Array:
    (values,), more_rows = ([as_array(array).mT], 0) if by_column else cut_tails([array])
    cells, height, width = values.shape
    keys = Index(values.ravel()).keys.reshape(-1, width)
    cell_of_row = [np.arange(cells).repeat(height)] if cells > 1 else []
    firsts, codes = row_codes([*keys.T, *cell_of_row])
    counts = np.bincount(codes)
    counts[codes[height - 1 :: height]] += more_rows
    keep = np.zeros(cells * height, np.bool_)
    keep[firsts[counts == 1] if exactly_once else firsts] = True
    return _transposed_if(_kept_rows(values, keep.reshape(cells, height)), by_column)


@function("TOCOL")
def to_column(array: Table, ignore: Setting = 0, by_column: Switch = False) -> Array:
    """The values as one column. `ignore` is 1 for blanks, 2 for errors, and 3 for both."""
    if not 0 <= ignore <= 3:
        raise ExcelError(Error.VALUE)
    (values,), more_rows = cut_tails([array])
    if more_rows and _is_included(values[:, -1], ignore).any():
        values = as_array(array)
    values = _transposed_if(values, by_column).reshape(len(values), -1)
    return _kept_rows(values[:, :, None], _is_included(values, ignore))


@function("TOROW")
def to_row(array: Table, ignore: Setting = 0, by_column: Switch = False) -> Array:
    return to_column(array, ignore, by_column).mT


def _is_included(values: Boxed, ignore: int) -> Mask:
    return ~(is_blank(values) & bool(ignore & 1) | is_error(values) & bool(ignore & 2))


@function("SORT", empty_is_default=True)
def sort(
    array: Array, by: ArrayOperand = 1, order: ArrayOperand = 1, by_column: Switch = False
) -> Array:
    values, places, orders = (
        _transposed_if(array, by_column),
        _whole_numbers(by),
        _whole_numbers(order),
    )
    if len(orders) not in (1, len(places)) or not all(1 <= p <= values.shape[2] for p in places):
        raise ExcelError(Error.VALUE)
    keys = [values[:, :, place - 1] for place in places]
    return _transposed_if(
        _sorted_rows(values, keys, orders * (len(places) // len(orders))), by_column
    )


@function("SORTBY", empty_is_default=True, counts=range(2, MOST_ARGUMENTS + 1))
def sort_by(
    array: Array, by: Array, order: Setting = 1, *more: Annotated[Any, ARRAY, _ORDER]
) -> Array:
    keys, orders = [by, *more[::2]], [order, *more[1::2], 1]
    across = by.shape[1:] != (array.shape[1], 1)
    wanted = (1, array.shape[2]) if across else (array.shape[1], 1)
    if any(key.shape[1:] != wanted for key in keys):
        raise ExcelError(Error.VALUE)
    keys = [key.reshape(len(key), -1) for key in keys]
    return _transposed_if(_sorted_rows(_transposed_if(array, across), keys, orders), across)


def _sorted_rows(values: Boxed, keys: list[Boxed], orders: list[int]) -> Boxed:
    """The rows sorted by the keys. The sort is stable, and blanks come last either way."""
    if any(abs(order) != 1 for order in orders):
        raise ExcelError(Error.VALUE)
    check_array_size(max(map(len, (values, *keys))), values[0].size)
    ranks = np.broadcast_arrays(*map(_ranks, keys, orders))
    return np.take_along_axis(values, np.lexsort(ranks[::-1])[:, :, None], axis=1)


def _ranks(values: Boxed, order: int) -> Ints:
    keys = Index(values.ravel(), text_key).keys.reshape(values.shape)
    return keys if order > 0 else np.where(is_blank(values), np.iinfo(np.int64).max, ~keys)


def _whole_numbers(operand: Any) -> list[int]:
    numbers = to_numbers(as_array(operand))
    whole = as_counts(np.where(is_error(numbers), 0.0, numbers))
    return list(map(common_value, whole.reshape(len(whole), -1).T))


def _kept_rows(values: Boxed, keep: Mask) -> Boxed:
    """The rows where `keep` is true; #CALC! if there are none."""
    count = common_value(keep.sum(axis=1))
    if not count:
        raise ExcelError(Error.CALC)
    check_array_size(max(len(values), len(keep)), count * values.shape[2])
    return np.take_along_axis(values, keep.nonzero()[1].reshape(len(keep), -1, 1), axis=1)


def _transposed_if(values: Boxed, across: bool) -> Boxed:
    return values.mT if across else values
