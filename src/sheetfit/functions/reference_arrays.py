"""Arrays of references, as OFFSET(A1,ROW(A1:A9)-1,0) makes them, and calls that take them.

The elements are evaluated together, as if they were the cells of a filled formula.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sheetfit.functions.caller import caller, check_array_size, per_cell
from sheetfit.functions.declare import Function
from sheetfit.functions.operands import TallArray, as_array, compact, shape_of
from sheetfit.functions.references import Ref, ReferenceArray
from sheetfit.functions.signals import Split, Unsupported, in_batches
from sheetfit.values import Ints

Call = Callable[[Function, Sequence[Any]], Any]


def is_involved(function: Function, operands: Sequence[Any]) -> bool:
    """True if the call takes an array of references, or makes one."""
    if ReferenceArray in map(type, operands):
        return True
    return _makes_references(function) and any(
        type(operand) in (np.ndarray, TallArray) and shape_of(operand) != (1, 1)
        for position, operand in enumerate(operands)
        if function.kind_at(position).scalar
    )


def call_for_each(call: Call, function: Function, operands: Sequence[Any]) -> Any:
    """Call the function for each element. OFFSET and INDIRECT give references again."""
    context = caller()
    if not context.is_single:
        raise Split
    arrays = _arrays_among(function, operands)
    shapes = [a.shape[-2:] for a in arrays.values()]
    height, width = map(max, zip(*shapes))
    check_array_size(1, height * width)

    def results(rows: Ints, columns: Ints) -> Any:
        elements = {position: _elements(a, rows, columns) for position, a in arrays.items()}
        result = call(function, [elements.get(*given) for given in enumerate(operands)])
        if type(result) is Ref:
            context.depend_on(result)
        return result

    if any(rows not in (1, height) or columns not in (1, width) for rows, columns in shapes):
        raise Unsupported("functions.references_of_other_size")
    if _makes_references(function):
        return ReferenceArray((height, width), results)

    def values(places: Ints) -> Any:
        return as_array(results(*np.divmod(places, width)))[:, 0, 0]

    live, context.live = context.live, None
    try:
        found = in_batches(values, height * width)
        if found is None:
            found = np.concatenate([values(place) for place in np.arange(height * width)[:, None]])
    finally:
        context.live = live
    return found.reshape(1, height, width)


def _makes_references(function: Function) -> bool:
    return function.has_dynamic_references and function.may_refer


def _arrays_among(function: Function, operands: Sequence[Any]) -> dict[int, Any]:
    """The operands that differ from element to element, by their positions."""
    arrays: dict[int, Any] = {}
    for position, operand in enumerate(operands):
        kind = function.kind_at(position)
        if type(operand) is ReferenceArray:
            if not kind.takes_reference_arrays:
                raise Unsupported("functions.given_references", function=function.name)
            arrays[position] = operand
        elif type(operand) is Ref and operand.batch > 1:
            raise Split
        elif type(operand) in (np.ndarray, TallArray):
            values = as_array(operand)
            if len(values) > 1:
                raise Split
            if kind.scalar:
                arrays[position] = values[0]
    return arrays


def _elements(array: Any, rows: Ints, columns: Ints) -> Any:
    """The elements at these rows and columns, as a batch. A single row or column repeats."""
    height, width = array.shape
    rows, columns = rows % height, columns % width
    if type(array) is ReferenceArray:
        return array.elements(rows, columns)
    return compact(per_cell(array[rows, columns]))
