"""Calling a body that takes Python's values, once for each cell and each element."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, repeat
from typing import Any

import numpy as np
from numpy import ndarray

from sheetfit import limits
from sheetfit.functions.caller import caller, check_array_size
from sheetfit.functions.declare import Function
from sheetfit.functions.kinds import Kind
from sheetfit.functions.results import box_array
from sheetfit.functions.signals import ExcelError, Split
from sheetfit.values import (
    VALUE,
    Error,
)

_BOXED_AT_ONCE = 1_000  # results; at most 32 MB of text


def call_per_value(function: Function, arguments: list[Any]) -> Any:
    """Call the body for each cell of the batch, and each element of its scalar arguments."""
    if function.elementwise and ndarray not in map(type, arguments):
        return next(_results_of(function.body, [arguments]))
    kinds = function.kinds_for(len(arguments))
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
            return box_array(grid[:1, :1]).item()
        check_array_size(cells, grid.size)
        return box_array(grid)

    # Results are boxed as they come, so that limits are met before the memory is spent.
    texts = caller().texts
    given = _results_of(function.body, zip(*map(values_of, kinds, arguments)))
    if not function.may_spill:
        chunks = range(0, cells * elements, _BOXED_AT_ONCE)
        boxed = [texts.box_all(islice(given, _BOXED_AT_ONCE)) for _ in chunks]
        return (boxed[0] if len(boxed) == 1 else np.concatenate(boxed)).reshape(shape)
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


def _results_of(body: Callable[..., Any], calls: Iterable[Sequence[Any]]) -> Iterator[Any]:
    """The body's result for each list of arguments, with error values in place of exceptions."""
    for arguments in calls:
        try:
            result = body(*arguments)
        except ExcelError as failure:
            result = failure.error
        except OverflowError:
            result = Error.NUM
        yield VALUE if type(result) is str and len(result) > limits.TEXT_LENGTH else result
