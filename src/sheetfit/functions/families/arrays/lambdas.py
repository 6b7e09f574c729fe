"""Applying a LAMBDA to the values, rows or columns of an array.

A formula in a single cell gives its LAMBDA many at once, as if they were a filled run.
"""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from itertools import accumulate, product
from typing import Annotated, Any, TypeAlias

import numpy as np

from sheetfit.functions.caller import caller, check_array_size, per_cell
from sheetfit.functions.declare import function
from sheetfit.functions.families.lookup.parts import Table, WholeSetting, as_table, part_of
from sheetfit.functions.kinds import Array, ArrayOperand, Kind, Operand
from sheetfit.functions.operands import Lambda, as_array, compact, padded_to, shape_of
from sheetfit.functions.references import Ref
from sheetfit.functions.signals import ExcelError, in_batches
from sheetfit.values import Boxed, Error, Ints

_NO_ERRORS = np.zeros((1, 1, 1))
_in_batch = ContextVar("in_batch", default=False)


def _calculation(operand: Any) -> Callable[..., Any]:
    if type(operand) is not Lambda:
        as_table(operand)  # an error is passed on
        raise ExcelError(Error.VALUE)
    return operand.call


Calculation: TypeAlias = Annotated[Callable[..., Any], Kind(_calculation)]


@function("MAP")
def map_(first: Table, second: ArrayOperand, *others: ArrayOperand) -> Array:
    *given, last = first, second, *others
    calculate, arrays = _calculation(last), list(map(as_table, given))
    height, width = map(max, zip(*map(shape_of, arrays)))
    arrays = [a if shape_of(a) == (height, width) else _broadcast(a, height, width) for a in arrays]
    return _apply_to_pieces(calculate, arrays, (height, width), (1, 1))


@function("BYROW")
def by_row(array: Table, calculate: Calculation) -> Array:
    height, width = shape_of(array)
    return _apply_to_pieces(calculate, [array], (height, 1), (1, width))


@function("BYCOL")
def by_column(array: Table, calculate: Calculation) -> Array:
    height, width = shape_of(array)
    return _apply_to_pieces(calculate, [array], (1, width), (height, 1))


@function("MAKEARRAY")
def make_array(rows: WholeSetting, columns: WholeSetting, calculate: Calculation) -> Array:
    if min(rows, columns) < 1:
        raise ExcelError(Error.VALUE)
    check_array_size(1, rows * columns)
    places = np.indices((rows, columns), np.float64)[:, None] + 1
    return _apply_to_pieces(calculate, list(places), (rows, columns), (1, 1))


@function("REDUCE")
def reduce_(initial: ArrayOperand, array: Table, calculate: Calculation) -> Operand:
    for result in _accumulated(initial, array, calculate):
        last = result
    return last


@function("SCAN")
def scan(initial: ArrayOperand, array: Table, calculate: Calculation) -> Array:
    return _as_one_array(_accumulated(initial, array, calculate), shape_of(array))


def _accumulated(initial: Any, array: Any, calculate: Callable[..., Any]) -> Iterator[Any]:
    """The running results of REDUCE and SCAN. Without `initial`, the first value is one."""
    array, (height, width) = _calculated(array), shape_of(array)
    check_array_size(1, height * width)
    values = (_piece(array, place, (1, 1)) for place in product(range(height), range(width)))
    results = accumulate(values, calculate, initial=initial)
    if initial is not None:
        next(results)
    return results


def _apply_to_pieces(
    calculate: Callable[..., Any], arrays: list[Any], shape: tuple[int, int], size: tuple[int, int]
) -> Boxed:
    """Apply a LAMBDA to the piece of `size` that starts at each position of `shape`."""
    context, arrays = caller(), list(map(_calculated, arrays))
    check_array_size(1, shape[0] * shape[1])
    if context.is_single and not _in_batch.get():
        draws = dict(context.draws)
        results = _apply_as_batch(calculate, arrays, shape, size)
        if (
            results is not None and context.draws == draws
        ):  # each piece needs random numbers of its own
            return results
    places = product(*map(range, shape))
    return _as_one_array((calculate(*(_piece(a, p, size) for a in arrays)) for p in places), shape)


def _apply_as_batch(
    calculate: Callable[..., Any], arrays: list[Any], shape: tuple[int, int], size: tuple[int, int]
) -> Boxed | None:
    """Apply a LAMBDA to all the pieces at once; None if they must go one by one."""

    def evaluate(places: Ints) -> Any:
        rows, columns = np.divmod(per_cell(places), shape[1])
        return _single_value(
            calculate(*(part_of(a, rows, columns, *size, _NO_ERRORS) for a in arrays))
        )

    outer = _in_batch.set(True)
    try:
        results = in_batches(evaluate, shape[0] * shape[1])
    finally:
        _in_batch.reset(outer)
    return None if results is None else results.reshape(1, *shape)


def _as_one_array(results: Iterator[Any], shape: tuple[int, int]) -> Boxed:
    values = list(map(_single_value, results))
    cells = max(1 if type(value) is float else len(value) for value in values)
    if cells == 1:
        return np.array(values).reshape(1, *shape)
    check_array_size(cells, len(values))
    return np.concatenate(np.broadcast_arrays(*map(as_array, values)), axis=1).reshape(-1, *shape)


def _single_value(result: Any) -> Any:
    """A LAMBDA's result as one value. An array is #CALC!, as Excel has no nested arrays."""
    if type(result) is Lambda or shape_of(result) != (1, 1):
        raise ExcelError(Error.CALC)
    return result if type(result) is float else compact(as_array(result))


def _calculated(array: Any) -> Any:
    """An array, or a range (left as a reference) once all its cells are calculated."""
    if type(array) is not Ref:
        return as_array(array)
    array.used().values()
    return array


def _piece(array: Any, place: tuple[int, ...], size: tuple[int, int]) -> Any:
    row, column = place
    if type(array) is Ref:
        return array.part(row, column, *size)
    return compact(array[:, row : row + size[0], column : column + size[1]])


def _broadcast(array: Any, height: int, width: int) -> Boxed:
    values = padded_to(as_array(array), height, width)
    return np.broadcast_to(values, (len(values), height, width))
