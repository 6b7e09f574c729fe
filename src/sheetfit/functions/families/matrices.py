"""Matrices, and sums over arrays that are paired element by element."""

from collections.abc import Callable
from functools import reduce
from math import prod
from typing import Any, TypeAlias

import numpy as np

from sheetfit import limits
from sheetfit.functions.caller import check_array_size, per_cell
from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Array, ArrayOperand, Grid, Number, StrictNumber, fail_if_error
from sheetfit.functions.operands import cut_tails, is_lone, shape_of
from sheetfit.functions.references import Ref
from sheetfit.functions.sample import growing_pairs
from sheetfit.functions.signals import ExcelError, Split, Unsupported
from sheetfit.stats.elementwise import all_true
from sheetfit.values import (
    BLANK_TAG,
    DIV0,
    ERROR_TAG,
    NUM,
    VALUE,
    Boxed,
    Error,
    Floats,
    first_error,
    highest_tag,
    is_error,
    is_number,
    is_text,
    numbers_or_zero,
)

Term: TypeAlias = Callable[[Floats, Floats], Floats]


def _flat(values: Boxed) -> Boxed:
    return values.reshape(len(values), -1)


def _sum(terms: Floats) -> Floats:
    """Each cell's sum, added from left to right as Excel does."""
    return np.add.accumulate(_flat(terms), axis=1)[:, -1, None, None]


def _unless_errors(result: Boxed, *arrays: Boxed) -> Boxed:
    """The result, or the first error in the arrays for each cell that has one."""
    for values in reversed(arrays):
        if highest_tag(values) >= ERROR_TAG:
            error = first_error(_flat(values))[:, None, None]
            result = np.where(is_error(error), error, result)
    return result


def _if_all_numbers(result: Boxed, *arrays: Boxed) -> Boxed:
    """The result where the arrays hold numbers alone, and otherwise one error."""
    if all(highest_tag(values) < BLANK_TAG for values in arrays):
        return result
    is_numeric = reduce(np.logical_and, (is_number(_flat(values)).all(1) for values in arrays))
    error = _unless_errors(np.array(VALUE, ndmin=3), *arrays)
    return np.where(is_numeric.reshape(-1, 1, 1), result, error) if is_numeric.any() else error


def _running_sums(first: Any, second: Any, term: Term, if_none: float) -> Number | None:
    """The sums over two ranges that grow in step, in one pass; None for other operands."""
    grown = growing_pairs(first, second)
    if not grown:
        return None
    x, y, ends = grown
    if max(highest_tag(x), highest_tag(y)) >= ERROR_TAG:
        return None
    paired = is_number(x) & is_number(y)
    totals = np.where(paired, term(x, y), 0.0).cumsum()
    return per_cell(np.where(paired.cumsum() > 0, totals, if_none)[ends - 1])


@function("SUMPRODUCT")
def sum_of_products(first: ArrayOperand, *others: ArrayOperand) -> Number:
    if (
        type(first) is Ref and first.fixed_size <= 1 and is_lone(first)
    ):  # a lone cell is a value, and text is no number
        others = tuple(map(_text_cell_as_error, others))
        first = _text_cell_as_error(first)
    if len(others) == 1 and (sums := _running_sums(first, others[0], np.multiply, 0.0)) is not None:
        return sums
    for place, other in enumerate(others):
        if shape_of(other) != shape_of(first):
            fail_if_error(other)
            return _unless_errors(np.array(VALUE, ndmin=3), *cut_tails([first, *others[:place]])[0])
    arrays, more_rows = cut_tails([first, *others])
    check_array_size(max(map(len, arrays)), arrays[0].size // len(arrays[0]))
    tag = max(map(highest_tag, arrays))
    products = reduce(np.multiply, arrays if tag < BLANK_TAG else map(numbers_or_zero, arrays))
    total = _sum(products) + more_rows * _sum(products[:, -1]) if more_rows else _sum(products)
    return total if tag < ERROR_TAG else _unless_errors(total, *arrays)


def _text_cell_as_error(operand: Any) -> Any:
    if type(operand) is not Ref or not is_lone(operand):
        return operand
    values = operand.values()
    return np.where(is_text(values), VALUE, values)


def _declare_paired_sum(name: str, term: Term) -> None:
    @function(name)
    def paired_sum(array_x: ArrayOperand, array_y: ArrayOperand) -> Number:
        sums = _running_sums(array_x, array_y, term, DIV0)
        if sums is not None:
            return sums
        if prod(shape_of(array_x)) != prod(shape_of(array_y)):
            raise ExcelError(Error.NA)
        x, y = map(_flat, cut_tails([array_x, array_y])[0])
        check_array_size(max(len(x), len(y)), x.shape[1])
        paired = is_number(x) & is_number(y)
        total = _sum(np.where(paired, term(x, y), 0.0))
        return _unless_errors(np.where(paired.any(axis=1).reshape(-1, 1, 1), total, DIV0), x, y)


_declare_paired_sum("SUMXMY2", lambda x, y: (x - y) ** 2)
_declare_paired_sum("SUMX2MY2", lambda x, y: x * x - y * y)
_declare_paired_sum("SUMX2PY2", lambda x, y: x * x + y * y)


@function("SERIESSUM")
def power_series(x: StrictNumber, n: StrictNumber, m: StrictNumber, coefficients: Array) -> Number:
    terms = _flat(coefficients)[:, None, None]
    powers = n[..., None] + m[..., None] * np.arange(terms.shape[-1])
    total = np.cumsum(terms * x[..., None] ** powers, axis=-1)[..., -1]
    return _if_all_numbers(np.where((x == 0) & (n == 0), NUM, total), coefficients)


@function("MMULT")
def matrix_product(left: Array, right: Array) -> Array:
    if left.shape[2] != right.shape[1]:
        raise ExcelError(Error.VALUE)
    check_array_size(max(len(left), len(right)), left.shape[1] * right.shape[2])
    _check_matrix_work(left[0].size * right.shape[2])
    product = numbers_or_zero(left) @ numbers_or_zero(right)
    if not all_true(np.isfinite(product)):  # an overflow gives one error, not an array
        raise ExcelError(Error.NUM) if len(product) == 1 else Split
    return _if_all_numbers(product, left, right)


@function("MDETERM")
def determinant(matrix: Array) -> Number:
    return _if_all_numbers(np.linalg.det(_square(matrix))[:, None, None], matrix)


@function("MINVERSE")
def inverse(matrix: Array) -> Array:
    square = _square(matrix)
    singular = (np.linalg.slogdet(square).sign == 0)[:, None, None]
    result = np.linalg.inv(np.where(singular, np.eye(matrix.shape[1]), square))
    result = np.array(NUM, ndmin=3) if singular.all() else np.where(singular, NUM, result)
    return _if_all_numbers(result, matrix)


def _square(matrix: Boxed) -> Floats:
    if matrix.shape[1] != matrix.shape[2]:
        raise ExcelError(Error.VALUE)
    _check_matrix_work(matrix.shape[1] ** 3)
    return numbers_or_zero(matrix)


def _check_matrix_work(multiplications: int) -> None:
    if multiplications > limits.MATRIX_SIDE**3:
        raise Unsupported("functions.matrix_too_large", side=limits.MATRIX_SIDE)


@function("MUNIT")
def identity(dimension: int) -> Grid | Error:
    if dimension < 1:
        return Error.VALUE
    check_array_size(1, dimension**2)
    return np.eye(dimension)


@function("SEQUENCE", empty_is_default=True)
def sequence(rows: int = 1, columns: int = 1, start: float = 1, step: float = 1) -> Grid | Error:
    if min(rows, columns) < 1:
        return Error.VALUE if min(rows, columns) < 0 else Error.CALC
    check_array_size(1, rows * columns)
    return start + step * np.arange(rows * columns, dtype=np.float64).reshape(rows, columns)
