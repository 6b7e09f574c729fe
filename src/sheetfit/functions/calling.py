"""Calling a declared function: coerce its arguments, run its body, and box the result."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, repeat
from math import inf, isnan
from typing import Any

import numpy as np
from numpy import float64, ndarray

from sheetfit import limits
from sheetfit.functions import reference_arrays
from sheetfit.functions.caller import caller, check_array_size
from sheetfit.functions.declare import Function
from sheetfit.functions.kinds import Kind, fail_if_error
from sheetfit.functions.operands import (
    WORTH_CACHING,
    TallArray,
    aligned,
    as_array,
    compact,
    cut_tails,
    memoised,
    shape_of,
    with_cell_errors,
    without_repeats,
)
from sheetfit.functions.references import Ref, ReferenceArray
from sheetfit.functions.sample import FewColumns, few_numbers
from sheetfit.functions.signals import ExcelError, Split, common_value
from sheetfit.stats.elementwise import where
from sheetfit.values import (
    BLANK,
    BLANK_TAG,
    ERROR_TAG,
    ERRORS,
    FALSE,
    NUM,
    TRUE,
    VALUE,
    Boxed,
    Error,
    bits,
    bits_of,
    highest_tag,
    is_error,
    logicals,
)

SMALLEST = sys.float_info.min  # Excel has no subnormal numbers
_ARRAYS = {ndarray, TallArray, ReferenceArray}
_BOXED_AT_ONCE = 1_000  # results; at most 32 MB of text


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
        return as_operand(function.body(FewColumns(operands)))
    return call(function, operands)


def _call_on_floats(function: Function, operands: list[Any]) -> Any:
    """Call a body that takes one or two operands as they are, if they need no arrays to coerce."""
    if type(operands[0]) is type(operands[-1]) is float:
        for position, value in enumerate(operands):
            if value == value:
                continue
            if (kind := function.kinds[position]).coerces:
                operands[position] = value = float(kind.coerce(value))
            if value != value and bits_of(value) >= ERROR_TAG:
                return value
    elif not (_is_one_number_each(operands[0]) and _is_one_number_each(operands[-1])):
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
    if _needs_no_arrays(operands) and (function.elementwise or not function.per_value):
        return _call_directly(function, operands)
    if not function.elementwise:
        if reference_arrays.is_involved(function, operands):
            return reference_arrays.call_for_each(call, function, operands)
    elif len(operands) == 2:
        operands = without_repeats(*operands), without_repeats(*operands[::-1])
    if function.is_cacheable and _is_worth_caching(operands):
        return _call_cached(function, *operands)
    return _call(function, *operands)


def _needs_no_arrays(operands: Sequence[Any]) -> bool:
    """True if the operands are single values and small ranges, the same for all cells."""
    for operand in operands:
        if type(operand) is Ref:
            if not 0 < operand.fixed_size < WORTH_CACHING:
                return False
        elif type(operand) is not float and operand is not None:
            return False
    return True


def _call_directly(function: Function, operands: Sequence[Any]) -> Any:
    """Call a function where there is one result for all cells, so that an error simply ends it."""
    arguments, range_error = _with_defaults(function, operands), None
    try:
        for position, kind in enumerate(function.kinds_for(len(arguments))):
            operand = arguments[position]
            if operand is None and function.least <= position < len(function.kinds):
                continue
            if not kind.scalar or kind.raw:
                arguments[position] = argument = kind.convert(operand)
                if range_error is None and not kind.sees_errors:
                    range_error = getattr(argument, "errors", None)
                continue
            if operand != operand or kind.checks_numbers:
                operand = kind.coerce(float64(operand))
                if not kind.sees_errors and bits_of(operand) >= ERROR_TAG:
                    return float(operand)
            arguments[position] = _convert_one(kind, operand)
        if range_error is not None:
            return range_error.item()
        if function.per_value:
            return as_operand(_result_of(function.body, *arguments))
        return as_operand(function.body(*arguments))
    except ExcelError as failure:
        return ERRORS[_error_for_array(function, operands) or failure.error]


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

    errors: list[Boxed] = []
    try:
        kinds, arguments = _convert_arguments(function, operands, errors)
        result = (
            _call_per_value(function, kinds, arguments)
            if function.per_value
            else function.body(*arguments)
        )
    except ExcelError as failure:
        result = ERRORS[_error_for_array(function, operands) or failure.error]
    result = as_operand(result)
    return _with_errors(function, result, errors) if errors else result


_call_cached = memoised(_call)


def _error_for_array(function: Function, operands: Sequence[Any]) -> Error | None:
    """The first error that is given in place of an array. It outranks a misfit in size."""
    try:
        for position, operand in enumerate(operands):
            kind = function.kind_at(position)
            if not (kind.scalar or kind.sees_errors):
                fail_if_error(operand)
    except ExcelError as given:
        return given.error
    return None


def _convert_arguments(
    function: Function, operands: Sequence[Any], errors: list[Boxed]
) -> tuple[list[Kind], list[Any]]:
    """Convert the operands. Errors are collected from left to right, those in arrays last."""
    given = _with_defaults(function, operands)
    kinds = function.kinds_for(len(given))
    if not _ARRAYS.isdisjoint(map(type, given)):
        _align(kinds, given)
    optional = range(function.least, len(function.kinds))
    in_arrays: list[Boxed] = []
    for position, (kind, operand) in enumerate(zip(kinds, given)):
        if operand is None and position in optional:
            continue
        if kind.scalar and not kind.raw:
            given[position] = _convert_scalar(kind, operand, errors)
            continue
        given[position] = argument = kind.convert(operand)
        own_errors = getattr(argument, "errors", None)
        if own_errors is not None and not kind.sees_errors:
            (errors if kind.scalar else in_arrays).append(own_errors)
    errors += in_arrays
    return kinds, given


def _align(kinds: list[Kind], given: list[Any]) -> None:
    """Make the arrays that are given for scalar arguments broadcast together."""
    positions = [
        position
        for position, (kind, operand) in enumerate(zip(kinds, given))
        if type(operand) in (ndarray, TallArray) and kind.scalar and not kind.raw
    ]
    if len(positions) > 1:
        for position, values in zip(positions, aligned([as_array(given[p]) for p in positions])):
            given[position] = values


def _with_defaults(function: Function, operands: Sequence[Any]) -> list[Any]:
    """The operands, one for each parameter, with missing and empty ones filled in."""
    named, least = len(function.kinds), function.least
    if function.gathers:
        given = [*operands[: named - 1], list(operands[named - 1 :])]
    else:
        given = list(operands)
    for position, operand in enumerate(given):
        if operand is not None:
            continue
        kind = function.kind_at(position)
        if not least <= position < named:
            given[position] = kind.empty if kind.scalar else None
        elif kind.scalar and not function.defaults_when_empty(position):
            given[position] = BLANK
        else:
            given[position] = _boxed_default(function.defaults[position - least])
    if len(given) < named:
        given += map(_boxed_default, function.defaults[len(given) - least :])
    return given


def _boxed_default(default: Any) -> float | None:
    return None if default is None else caller().texts.box(default)


def _convert_scalar(kind: Kind, operand: Any, errors: list[Boxed]) -> Any:
    """A scalar argument as the body wants it. Its error values are appended to `errors`."""
    values = float64(operand) if type(operand) is float else as_array(operand)
    if kind.checks_numbers or highest_tag(values) >= BLANK_TAG:
        values = kind.coerce(values)
        if not kind.sees_errors and highest_tag(values) >= ERROR_TAG:
            errors.append(np.array(values, ndmin=3, copy=None))
            values = where(is_error(values), 1.0, values)
    return _convert_one(kind, values) if type(operand) is float else kind.convert(values)


def _convert_one(kind: Kind, value: Any) -> Any:
    return kind.convert_one(value) if kind.convert_one else kind.convert(float64(value))


def _call_per_value(function: Function, kinds: list[Kind], arguments: list[Any]) -> Boxed:
    """Call the body for each cell of the batch, and each element of its scalar arguments."""
    shapes = {
        argument.shape if kind.scalar else (_batch_size(argument), 1, 1)
        for kind, argument in zip(kinds, arguments)
        if type(argument) is ndarray or not kind.scalar
    } - {(1, 1, 1)}
    shape = np.broadcast_shapes(*shapes) if len(shapes) > 1 else max(shapes, default=(1, 1, 1))
    cells, elements = shape[0], shape[1] * shape[2]

    def values_of(kind: Kind, argument: Any) -> Any:
        if kind.scalar and type(argument) is ndarray:
            whole = argument if argument.shape == shape else np.broadcast_to(argument, shape)
            return whole.ravel().tolist()
        if _batch_size(argument) == 1:
            return repeat(_of_cell(argument, 0), cells * elements)
        return (_of_cell(argument, cell) for cell in range(cells) for _ in range(elements))

    def boxed_grid(grid: ndarray) -> Any:
        if elements > 1:  # Excel has no arrays of arrays, and keeps the first value of each
            return _box_array(grid[:1, :1]).item()
        check_array_size(cells, grid.size)
        return _box_array(grid)

    # Results are boxed as they come, so that limits are met before the memory is spent.
    texts = caller().texts
    columns = [iter(values_of(kind, argument)) for kind, argument in zip(kinds, arguments)]
    if not function.may_spill:
        chunks = range(0, cells * elements, _BOXED_AT_ONCE)
        boxed = [texts.box_all(_next_results(function.body, columns)) for _ in chunks]
        return (boxed[0] if len(boxed) == 1 else np.concatenate(boxed)).reshape(shape)
    given = map(_result_of, repeat(function.body), *columns)
    results = [boxed_grid(one) if type(one) is ndarray else texts.box(one) for one in given]
    if ndarray not in map(type, results):
        return np.array(results).reshape(shape)
    grids = [np.atleast_2d(result) for result in results]
    if any(grid.shape != grids[0].shape for grid in grids):
        raise Split
    return np.stack(grids)


def _batch_size(argument: Any) -> int:
    return len(argument) if type(argument) is ndarray else getattr(argument, "batch", 1)


def _of_cell(argument: Any, cell: int) -> Any:
    if type(argument) is ndarray:
        return argument[cell]
    return argument.of_cell(cell) if hasattr(argument, "of_cell") else argument


def _next_results(body: Callable[..., Any], columns: list[Iterator[Any]]) -> list[Any]:
    """As `_result_of` for the next values of the columns, without a call of it for each."""
    results: list[Any] = []
    while True:
        try:
            for result in islice(map(body, *columns), _BOXED_AT_ONCE - len(results)):
                too_long = type(result) is str and len(result) > limits.TEXT_LENGTH
                results.append(VALUE if too_long else result)
            return results
        except ExcelError as failure:
            results.append(failure.error)
        except OverflowError:
            results.append(Error.NUM)


def _result_of(body: Callable[..., Any], *arguments: Any) -> Any:
    """The body's result for one cell, with an error value in place of an exception."""
    try:
        result = body(*arguments)
    except ExcelError as failure:
        return failure.error
    except OverflowError:
        return Error.NUM
    return VALUE if type(result) is str and len(result) > limits.TEXT_LENGTH else result


def _box_array(result: ndarray) -> Boxed:
    if result.dtype.kind == "b":
        return logicals(result)
    if result.dtype.kind in "OU":
        return caller().texts.box_all(result.ravel().tolist()).reshape(result.shape)
    return result.astype(np.float64, copy=False)


def as_operand(result: Any) -> Any:
    """A body's result as an operand: infinity and NaN become #NUM!, and subnormals 0."""
    if type(result) is float and SMALLEST <= abs(result) < inf:
        return result
    if type(result) is bool:
        return TRUE if result else FALSE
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
    values = result if result.dtype.char == "d" else _box_array(result)
    # These searches are quicker than min and max, and each stops at a NaN.
    if values.item(values.argmin()) >= SMALLEST and values.item(values.argmax()) < inf:
        return values  # all are positive, as is usual
    size = np.abs(values)
    if size.item(size.argmax()) < inf:
        is_normal = size.item(size.argmin()) >= SMALLEST
        return values if is_normal else np.where(size >= SMALLEST, values, 0.0)
    values = np.where(size < SMALLEST, 0.0, values)
    return np.where((size < inf) | (bits(values) >= BLANK_TAG), values, NUM)


def _with_errors(function: Function, result: Any, errors: list[Boxed]) -> Any:
    """The result, with the arguments' errors put over it. The leftmost error wins."""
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
