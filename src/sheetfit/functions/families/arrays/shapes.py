"""TAKE, DROP, VSTACK and their kin: cutting, joining and reshaping arrays."""

from typing import Any

import numpy as np

from sheetfit.functions.caller import check_array_size, per_cell
from sheetfit.functions.coercion import to_numbers
from sheetfit.functions.declare import function
from sheetfit.functions.families.lookup.parts import (
    Count,
    Setting,
    Table,
    WholeSetting,
    part_of,
    size_of,
)
from sheetfit.functions.kinds import Anything, Array, ArrayOperand, Operand
from sheetfit.functions.operands import as_array, first_values
from sheetfit.functions.references import Ref
from sheetfit.functions.signals import ExcelError, common_value
from sheetfit.values import CALC, NA, REF, VALUE, Boxed, Error, first_error, is_blank, is_error


@function("TRANSPOSE")
def transpose(array: Array) -> Array:
    return array.mT


@function("TAKE", empty_is_default=True, counts=range(2, 4))
def take(array: Table, rows: Count | None = None, columns: Count | None = None) -> Operand:
    return _part(array, *map(_span_taken, size_of(array), (rows, columns)))


@function("DROP", empty_is_default=True, counts=range(2, 4))
def drop(array: Table, rows: Count | None = None, columns: Count | None = None) -> Operand:
    return _part(array, *map(_span_after_drop, size_of(array), (rows, columns)))


def _span_taken(size: Any, count: Any) -> tuple[Any, Any]:
    """The start and length of what TAKE takes. A negative count is from the end."""
    count = size if count is None else count
    length = np.minimum(abs(count), size)
    return (size - length) * (count < 0), length


def _span_after_drop(size: Any, count: Any) -> tuple[Any, Any]:
    return (0, size) if count is None else (np.maximum(count, 0), size - abs(count))


def _part(array: Any, rows: tuple[Any, Any], columns: tuple[Any, Any]) -> Any:
    errors = np.array(np.where((rows[1] < 1) | (columns[1] < 1), CALC, 0.0), ndmin=3)
    height, width = np.maximum(rows[1], 1), np.maximum(columns[1], 1)
    return part_of(array, rows[0], columns[0], height, width, errors)


@function("TRIMRANGE", empty_is_default=True)
def trim_range(array: Table, row_ends: WholeSetting = 3, column_ends: WholeSetting = 3) -> Operand:
    if not (0 <= row_ends <= 3 and 0 <= column_ends <= 3):
        return VALUE
    filled = ~is_blank(array.used().values() if type(array) is Ref else as_array(array))
    height, width = size_of(array)
    rows = _span_after_trim(filled.any(axis=2), height, row_ends)
    columns = _span_after_trim(filled.any(axis=1), width, column_ends)
    empty = ~filled.any(axis=(1, 2), keepdims=True) & bool(row_ends or column_ends)
    return part_of(array, rows[0], columns[0], rows[1], columns[1], np.where(empty, REF, 0.0))


def _span_after_trim(filled: Any, size: Any, ends: int) -> tuple[Any, Any]:
    """The start and length without blank ends: 1 trims the start, 2 the end, 3 both."""
    start = filled.argmax(axis=1)[:, None, None] * (ends & 1)
    stop = filled.shape[1] - filled[:, ::-1].argmax(axis=1)[:, None, None] if ends & 2 else size
    return start, stop - start


@function("CHOOSEROWS")
def choose_rows(array: Array, first: ArrayOperand, *others: ArrayOperand) -> Array:
    given = [as_array(numbers) for numbers in (first, *others)]
    if any(min(numbers.shape[1:]) > 1 for numbers in given):
        raise ExcelError(Error.VALUE)
    numbers = to_numbers(stack(*(numbers.reshape(len(numbers), -1, 1) for numbers in given)))
    valid = (abs(numbers) >= 1) & (abs(numbers) < array.shape[1] + 1)
    if not common_value(valid.all(axis=(1, 2))):
        error = first_error(numbers[:, :, 0])[:, None, None]
        return np.where(is_error(error), error, VALUE)
    check_array_size(max(len(array), len(numbers)), numbers.shape[1] * array.shape[2])
    return np.take_along_axis(array, numbers.astype(np.int64) - (numbers > 0), axis=1)


@function("CHOOSECOLS")
def choose_columns(array: Array, first: ArrayOperand, *others: ArrayOperand) -> Array:
    return choose_rows(array.mT, first, *others).mT


@function("VSTACK")
def stack(first: Array, *others: Array) -> Array:
    arrays = first, *others
    cells, _, width = map(max, zip(*(array.shape for array in arrays)))
    check_array_size(cells, sum(array.shape[1] for array in arrays) * width)
    return np.concatenate([_padded(a, cells, a.shape[1], width, NA) for a in arrays], axis=1)


@function("HSTACK")
def stack_across(first: Array, *others: Array) -> Array:
    return stack(*(array.mT for array in (first, *others))).mT


@function("EXPAND", empty_is_default=True, counts=range(2, 5))
def expand(
    array: Array,
    rows: Setting | None = None,
    columns: Setting | None = None,
    pad: Anything | None = None,
) -> Array:
    height = array.shape[1] if rows is None else rows
    width = array.shape[2] if columns is None else columns
    if height < array.shape[1] or width < array.shape[2]:
        raise ExcelError(Error.VALUE)
    return _expanded(array, height, width, pad)


@function("WRAPROWS", empty_is_default=True)
def wrap_rows(vector: Array, width: Setting, pad: Anything | None = None) -> Array:
    if min(vector.shape[1:]) > 1 or width < 1:
        raise ExcelError(Error.NUM if width < 1 else Error.VALUE)
    row = vector.reshape(len(vector), 1, -1)
    if row.shape[2] == 1:
        return row
    height = -(-row.shape[2] // width)
    return _expanded(row, 1, height * width, pad).reshape(-1, height, width)


@function("WRAPCOLS", empty_is_default=True)
def wrap_columns(vector: Array, height: Setting, pad: Anything | None = None) -> Array:
    return wrap_rows(vector, height, pad).mT


def _expanded(array: Boxed, height: int, width: int, pad: Boxed | None) -> Boxed:
    pad = per_cell(NA if pad is None else first_values(pad))
    cells = max(len(array), len(pad))
    check_array_size(cells, height * width)
    return _padded(array, cells, height, width, pad)


def _padded(array: Boxed, cells: int, height: int, width: int, pad: Any) -> Boxed:
    whole = np.full((cells, height, width), pad)
    whole[:, : array.shape[1], : array.shape[2]] = array
    return whole
