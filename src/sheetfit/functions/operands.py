"""Operands: what a part of a formula evaluates to, and the ways to get plain arrays from them.

An operand is one of:

- a float: one boxed value, the same for every cell of the batch
- an array shaped (cells, rows, columns), with `cells` 1 if it is the same for all of them
- a `TallArray` array, a `Ref`, `Areas`, a `ReferenceArray` or a `Lambda`
- None, for an argument left empty
"""

from collections.abc import Callable, Hashable, Sequence
from functools import partial, wraps
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy import ndarray

from sheetfit.functions.caller import caller, check_array_size, per_cell
from sheetfit.functions.references import Areas, Ref, ReferenceArray, highest
from sheetfit.functions.signals import Unsupported, common_value
from sheetfit.stats.elementwise import all_true, any_true
from sheetfit.values import BLANK, NA, UNCALCULATED_TAG, VALUE, Boxed, bits, bits_of, is_error

Result = TypeVar("Result")

# The sizes from which a shortcut saves more than its own overhead.
WORTH_CACHING = 500  # values in a range whose result is cached
_WORTH_CUTTING = 2_000  # blank rows that are left unread
_WORTH_GROUPING, _COST_OF_A_GROUP = 1_000, 8_000  # values; see `without_repeats`
_KEYED_BY_CONTENT = 64  # values; a larger array is known in the cache by its id


class TallArray(NamedTuple):
    """An array whose last row repeats down to its full height, as that of A:A>0 does."""

    head: Boxed
    height: int


class Lambda(NamedTuple):
    """A LAMBDA as a value: its parameters' names, and a function of operands."""

    parameters: tuple[str, ...]
    call: Callable[..., Any]


def as_array(operand: Any) -> Boxed:
    """Any operand's values, shaped (cells, rows, columns)."""
    form = type(operand)
    if form is ndarray:
        return operand
    if form is Ref:
        return operand.values()
    if form is TallArray:
        return _repeat_last_row(operand.head, operand.height)
    return np.array(as_value(operand), ndmin=3)


def as_value(operand: Any) -> Any:
    """An operand with any reference read: a float, an array or a `TallArray`."""
    form = type(operand)
    if form is float:
        return operand
    if form is Ref:
        sheet, top, left, bottom, right, errors = operand
        if type(top) is type(left) is type(bottom) is type(right) is int and errors is None:
            if top == bottom and left == right:
                value = sheet.get(top, left)
                if value == value or bits_of(value) < UNCALCULATED_TAG:
                    return value
            size = (bottom - top + 1) * (right - left + 1)
            if 1 < size < WORTH_CACHING:
                return operand.values()
        else:
            size = 0  # it differs from cell to cell, so it is not worth keeping
        if (rows := _head_rows(operand)) is not None:
            return _tall_once(operand, rows)
        return _values_once(operand) if size >= WORTH_CACHING else compact(operand.values())
    if form in (Areas, Lambda):
        return VALUE
    if form is ReferenceArray:
        raise Unsupported("functions.references_as_values")
    return BLANK if operand is None else operand


def compact(values: Boxed) -> Any:
    """An array of one value as a float, which is far quicker; any other array as it is."""
    return values.item() if values.size == 1 else values


def first_values(argument: Any) -> Any:
    """Each cell's top left value of a scalar argument, where a function ignores the others."""
    return argument[:, 0, 0] if type(argument) is ndarray else argument


def is_several(argument: Any) -> bool:
    """True if a scalar argument is an array of several values for each cell."""
    return type(argument) is ndarray and argument.size > len(argument)


def with_cell_errors(ref: Ref, has_error: Any, error: Any, *others: Ref) -> Any:
    """The reference with `error` where `has_error` is true, and with the errors of `others`."""
    if not any_true(has_error) and all(other.errors is None for other in others):
        return ref
    errors = np.where(per_cell(has_error), error, 0.0)
    for other in reversed(others):
        if other.errors is not None:
            errors = np.where(is_error(other.errors), other.errors, errors)
    failed = is_error(errors)
    if all_true(failed):
        return compact(errors)
    if not any_true(failed):
        return ref
    if highest(ref.height * ref.width) > 1:
        common_value(failed)  # one error is not a range of them
    return ref._replace(errors=errors)


def shape_of(operand: Any) -> tuple[int, int]:
    """An operand's rows and columns, found without reading any cell."""
    form = type(operand)
    if form in (Ref, ReferenceArray):
        return operand.shape
    if form is TallArray:
        return operand.height, operand.head.shape[2]
    return operand.shape[1:] if form is ndarray else (1, 1)


def is_lone(operand: Any) -> bool:
    """True if the operand is one value or cell. Unlike `shape_of`, it lets larger ranges differ."""
    if type(operand) is Ref:
        return bool(common_value(operand.height * operand.width == 1))
    return type(operand) is not Areas and shape_of(operand) == (1, 1)


def cut_tails(operands: Sequence[Any]) -> tuple[list[Boxed], int]:
    """The operands as arrays without their repeating tail, and the number of rows cut off.

    This keeps whole columns cheap and exact. Operands of one row are left as they are.
    """
    values = list(map(as_value, operands))
    if TallArray in map(type, values):
        talls = [value for value in values if type(value) is TallArray]
        height = talls[0].height
        if all(
            shape_of(value)[0] == (height if type(value) is TallArray else 1) for value in values
        ):
            rows = max(tall.head.shape[1] for tall in talls)
            heads = [
                _repeat_last_row(v.head, rows) if type(v) is TallArray else as_array(v)
                for v in values
            ]
            return heads, height - rows
    return list(map(as_array, values)), 0


def aligned(arrays: list[Boxed]) -> list[Boxed]:
    """The arrays padded to broadcast together: as in Excel, a short one gets #N/A."""
    if all(array.size == len(array) for array in arrays):
        return arrays
    cells, rows, columns = map(max, zip(*(array.shape for array in arrays)))
    check_array_size(cells, rows * columns)
    return [padded_to(array, rows, columns) for array in arrays]


def without_repeats(operand: Any, other: Any) -> Any:
    """The operand as one value, by regrouping the batch, where that saves work on `other`.

    In A:A=A2, cells with the same A2 form a group, and the long comparison is made once for it.
    """
    if type(operand) is not ndarray or operand.shape[1:] != (1, 1):
        return operand
    array = other.head if type(other) is TallArray else other
    if type(array) is not ndarray or len(array) > 1 or array.size < _WORTH_GROUPING:
        return operand
    own = bits(operand)
    groups = len(set(own.ravel().tolist()))
    if (len(operand) - groups) * array.size < (groups - 1) * _COST_OF_A_GROUP:
        return operand
    common_value(own)
    return operand.item(0)


def padded_to(array: Boxed, rows: int, columns: int) -> Boxed:
    """The array padded with #N/A to this size. A single row or column is left to broadcast."""
    _, height, width = array.shape
    below = rows - height if height > 1 else 0
    beside = columns - width if width > 1 else 0
    if not below and not beside:
        return array
    whole = np.full((len(array), height + below, width + beside), NA)
    whole[:, :height, :width] = array
    return whole


def memoised(work: Callable[..., Result]) -> Callable[..., Result]:
    """A decorator that caches a function of operands for the rest of the calculation.

    Pass it references unread, since they are known by their address. Never change its result.
    """

    @wraps(work)
    def once(*operands: Any) -> Result:
        context = caller()
        key = (work, *map(_cache_key, operands))
        if context.live is not None and any(type(o) is Ref and o.batch > 1 for o in operands):
            key += (context.live.tobytes(),)  # the other cells' ranges may not be calculated yet
        # What is known by its id must stay alive, and arrays count towards the cache's size.
        kept = tuple([operand for operand, part in zip(operands, key[1:]) if part is not operand])
        return context.remember(key, kept, partial(work, *operands))

    return once


# Reading a range twice gives the same object, so that work on it can be shared too.
_values_once = memoised(Ref.values)


@memoised
def _tall_once(ref: Ref, rows: int) -> TallArray:
    return TallArray(ref.part(0, 0, rows, ref.width).values(), ref.height)


def _cache_key(operand: Any) -> Hashable:
    form = type(operand)
    if form is float:
        return (float, bits_of(operand))
    if form is Ref:
        return operand if operand.fixed_size else operand.key
    if form is ndarray and operand.size <= _KEYED_BY_CONTENT:
        return (operand.shape, operand.tobytes())
    return id(operand) if form in (ndarray, TallArray, Areas, Lambda) else operand


def _head_rows(ref: Ref) -> int | None:
    """The number of rows up to and with the first blank one, if far more blank ones follow."""
    if type(ref.top) is not int or type(ref.bottom) is not int or ref.height < _WORTH_CUTTING:
        return None
    rows = highest(ref.used().height) + 1
    return rows if ref.height - rows >= _WORTH_CUTTING else None


def _repeat_last_row(head: Boxed, height: int) -> Boxed:
    cells, rows, columns = head.shape
    if rows == height:
        return head
    check_array_size(cells, height * columns)
    tail = np.broadcast_to(head[:, -1:], (cells, height - rows, columns))
    return np.concatenate([head, tail], axis=1)
