"""Making an operand of what a function's body returns, and putting errors over it."""

import sys
from math import inf
from typing import Any

import numpy as np
from numpy import float64, ndarray

from sheetfit.functions.caller import caller
from sheetfit.functions.declare import Function
from sheetfit.functions.operands import (
    aligned,
    as_array,
    compact,
    shape_of,
    with_cell_errors,
)
from sheetfit.functions.references import Ref
from sheetfit.functions.signals import common_value
from sheetfit.values import (
    BLANK_TAG,
    FALSE,
    NUM,
    TRUE,
    Boxed,
    OneOrMany,
    bits,
    bits_of,
    is_error,
    logicals,
)

SMALLEST = sys.float_info.min  # Excel has no subnormal numbers


def as_operand(result: Any) -> Any:
    """A body's result as an operand: infinity and NaN become #NUM!, and subnormals 0."""
    if type(result) is float and SMALLEST <= abs(result) < inf:
        return result
    if type(result) is bool:
        return TRUE if result else FALSE
    if type(result) is str:
        return caller().texts.box(result)
    if type(result) is float64 and SMALLEST <= abs(result) < inf:
        return float(result)
    if isinstance(result, tuple):  # a reference, a Tall or a Lambda
        return result
    if type(result) is not ndarray or result.size == 1:
        single = result.item() if type(result) is ndarray else result
        single = float(single) if isinstance(single, float) else caller().texts.box(single)
        if abs(single) < inf:
            return single if abs(single) >= SMALLEST else 0.0
        return single if bits_of(single) >= BLANK_TAG else NUM
    if result.dtype.kind == "b":  # the commonest case that needs no check
        return logicals(result)
    values = result if result.dtype.char == "d" else box_array(result)
    # These searches are quicker than min and max, and each stops at a NaN.
    if values.item(values.argmin()) >= SMALLEST and values.item(values.argmax()) < inf:
        return values  # all are positive, as is usual
    size = np.abs(values)
    if size.item(size.argmax()) < inf:
        is_normal = size.item(size.argmin()) >= SMALLEST
        return values if is_normal else np.where(size >= SMALLEST, values, 0.0)
    values = np.where(size < SMALLEST, 0.0, values)
    return np.where((size < inf) | (bits(values) >= BLANK_TAG), values, NUM)


def box_array(result: ndarray) -> Boxed:
    """An array of numbers, bools, texts or objects as boxed values."""
    if result.dtype.kind == "b":
        return logicals(result)
    if result.dtype.kind in "OU":
        return caller().texts.box_all(result.ravel().tolist()).reshape(result.shape)
    return result.astype(np.float64, copy=False)


def with_errors(function: Function, result: Any, given: list[OneOrMany]) -> Any:
    """The result, with the errors given as arguments put over it. The leftmost error wins."""
    errors = [np.array(error, ndmin=3, copy=None) for error in given]
    if function.may_spill and all(error.shape[1:] == (1, 1) for error in errors):
        # Such a cell gets one error, not an array of them.
        error = _overlay_errors(np.zeros((1, 1, 1)), errors)
        if type(result) is Ref:
            return with_cell_errors(result, False, 0.0, result._replace(errors=error), result)
        failed = is_error(error)
        if failed.all() or (shape_of(result) != (1, 1) and common_value(failed)):
            return compact(error)
    values, *errors = aligned([as_array(result), *errors])
    return compact(_overlay_errors(values, errors))


def _overlay_errors(values: Boxed, errors: list[Boxed]) -> Boxed:
    for error in reversed(errors):
        values = np.where(is_error(error), error, values)
    return values
