"""Calling a declared function: coerce its arguments, run its body, and box the result."""

from collections.abc import Callable, Sequence
from functools import partial
from math import isnan
from typing import Any

from numpy import ndarray

from sheetfit.functions import reference_arrays
from sheetfit.functions.arguments import convert_arguments, error_for_array
from sheetfit.functions.declare import Function
from sheetfit.functions.operands import (
    WORTH_CACHING,
    TallArray,
    cut_tails,
    memoised,
    without_repeats,
)
from sheetfit.functions.per_value import call_per_value
from sheetfit.functions.references import Ref
from sheetfit.functions.results import as_operand, with_errors
from sheetfit.functions.sample import FewNumbers, few_numbers
from sheetfit.functions.signals import ExcelError
from sheetfit.values import (
    ERROR_TAG,
    ERRORS,
    OneOrMany,
    bits_of,
)


def entry(function: Function, count: int) -> Callable[[list[Any]], Any]:
    """The quickest way to call a function with so many operands. It holds for any workbook."""
    if function.on_floats:
        return partial(_call_on_few if function.gathers else _call_on_floats, function)
    return partial(call, function)


def _call_on_few(function: Function, operands: list[Any]) -> Any:
    """Call a body that takes `FewNumbers`, if the operands are no more than that."""
    if (few := few_numbers(operands, function.kinds[0])) is not None:
        return as_operand(function.body(few))
    if all(map(_is_one_number_each, operands)):
        return as_operand(function.body(FewNumbers(operands)))
    return call(function, operands)


def _call_on_floats(function: Function, operands: list[Any]) -> Any:
    """Call a body with the operands as they are, if there is nothing to convert in them."""
    for kind, operand in zip(function.kinds, operands):
        if type(operand) is float and not kind.coerces:
            is_ready = operand == operand or bits_of(operand) < ERROR_TAG
        else:
            is_ready = _is_one_number_each(operand)
        if not is_ready:
            return call(function, operands)
    try:
        return as_operand(function.body(*operands))
    except ArithmeticError:  # NumPy's scalars give infinity or NaN there
        return call(function, operands)


def _is_one_number_each(operand: Any) -> bool:
    """True if the operand is one number for each cell, which needs no conversion."""
    if type(operand) is ndarray:
        # The search for the largest stops at a NaN.
        return operand.size == len(operand) and not isnan(operand.item(operand.argmax()))
    return type(operand) is float and operand == operand


def call(function: Function, operands: Sequence[Any]) -> Any:
    """Call a function, and give its result as an operand. Scalar arguments come already read."""
    if _are_small(operands):
        return _call(function, *operands)
    if not function.elementwise:
        if reference_arrays.is_involved(function, operands):
            return reference_arrays.call_for_each(call, function, operands)
    elif len(operands) == 2:
        operands = without_repeats(*operands), without_repeats(*operands[::-1])
    if function.is_cacheable and _is_worth_caching(operands):
        return _call_cached(function, *operands)
    return _call(function, *operands)


def _are_small(operands: Sequence[Any]) -> bool:
    """True if the operands are single values and small ranges, the same for all cells."""
    for operand in operands:
        if type(operand) is Ref:
            if not 0 < operand.fixed_size < WORTH_CACHING:
                return False
        elif type(operand) is not float and operand is not None:
            return False
    return True


def _is_worth_caching(operands: Sequence[Any]) -> bool:
    """True if the operands are large and the same for the whole batch."""
    large = False
    for operand in operands:
        form = type(operand)
        if form is Ref:
            if not (size := operand.fixed_size):
                return False
            large = large or size >= WORTH_CACHING
        elif form is ndarray or form is TallArray:
            values = operand.head if form is TallArray else operand
            if len(values) > 1:
                return False
            large = large or values.size >= WORTH_CACHING
        elif form is not float and operand is not None:
            return False
    return large


def _call(function: Function, *operands: Any) -> Any:
    if function.elementwise and TallArray in map(type, operands):
        heads, more_rows = cut_tails(operands)
        head = _call(function, *(o if o is None else h for o, h in zip(operands, heads)))
        rows = max(values.shape[1] for values in heads)
        if more_rows and type(head) is ndarray:
            return TallArray(head, rows + more_rows)
        return head

    errors: list[OneOrMany] = []
    try:
        arguments = convert_arguments(function, operands, errors)
        if function.per_value:
            result = call_per_value(function, arguments)
        else:
            result = function.body(*arguments)
    except ExcelError as failure:
        result = ERRORS[error_for_array(function, operands) or failure.error]
    result = as_operand(result)
    return with_errors(function, result, errors) if errors else result


_call_cached = memoised(_call)
