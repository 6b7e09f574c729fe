"""Taking parts of ranges and arrays (here called tables), and the kinds of argument for that."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from sheetfit.functions.caller import caller, check_array_size, per_cell
from sheetfit.functions.coercion import to_numbers
from sheetfit.functions.kinds import INTEGER, LOGICAL, Kind, fail_if_error
from sheetfit.functions.operands import (
    Lambda,
    TallArray,
    as_array,
    is_several,
    memoised,
    shape_of,
    with_cell_errors,
)
from sheetfit.functions.references import Areas, Ref, as_place
from sheetfit.functions.signals import ExcelError, Unsupported, common_value
from sheetfit.stats.elementwise import any_true, clipped, where
from sheetfit.values import VALUE, Boxed, Error, Floats, is_error

FAR = 1 << 31  # beyond any sheet or array


def as_counts(numbers: Floats) -> Any:
    """The numbers as ints. Cells outside the branch copy one inside, so as to split no batch."""
    if type(numbers) is not np.ndarray:
        return int(clipped(numbers, -FAR, FAR))
    live = caller().live
    if live is not None and len(numbers) == len(live) > 1:
        numbers = np.where(per_cell(live), numbers, numbers[live.argmax()])
    return clipped(numbers, -FAR, FAR).astype(np.int64)


def _uniform_setting(numbers: Floats) -> int:
    """A number that decides the shape of a result, and so must be one for the whole batch."""
    if is_several(numbers):
        raise Unsupported("functions.array_of_options")
    return common_value(as_counts(numbers))


def _whole_only(values: Boxed) -> Boxed:
    numbers = to_numbers(values)
    return where(numbers % 1 > 0, VALUE, numbers)


def as_table(operand: Any) -> Any:
    """The operand, unread, if it is a range or an array. A single error is passed on."""
    if type(operand) in (Areas, Lambda) or operand is None:
        raise ExcelError(Error.VALUE)
    fail_if_error(operand)
    return operand


Count: TypeAlias = Annotated[Any, INTEGER._replace(convert=as_counts)]
SETTING = INTEGER._replace(convert=_uniform_setting)
Setting: TypeAlias = Annotated[int, SETTING]
WholeSetting: TypeAlias = Annotated[int, SETTING._replace(coerce=_whole_only, checks_numbers=True)]
Switch: TypeAlias = Annotated[
    bool, LOGICAL._replace(convert=lambda truths: _uniform_setting(truths != 0) > 0)
]
Table: TypeAlias = Annotated[Any, Kind(as_table, forces_array=True)]


def size_of(table: Any) -> tuple[Any, Any]:
    """A table's height and width: ints, or shaped (cells, 1, 1) if they differ in the batch."""
    if type(table) is not Ref:
        return shape_of(table)
    height, width = as_place(table.height), as_place(table.width)
    return (
        height if type(height) is int else per_cell(height),
        width if type(width) is int else per_cell(width),
    )


def part_of(table: Any, rows: Any, columns: Any, height: Any, width: Any, errors: Boxed) -> Any:
    """Each cell's part of a range or an array, or its error where `errors` holds one.

    The part starts so many rows and columns from the corner, and of a range it is a reference.
    For an array of positions there is only the first value of each part.
    """
    has_error = is_error(errors)
    if is_failing := any_true(has_error):
        rows, columns = where(has_error, 0, rows), where(has_error, 0, columns)
    several = is_several(rows) or is_several(columns) or is_several(errors)
    if type(table) is Ref and not several:
        ref = table.part(as_place(rows), as_place(columns), as_place(height), as_place(width))
        return with_cell_errors(ref, has_error, errors, table) if is_failing else ref
    height, width = (1, 1) if several else (common_value(height), common_value(width))
    if height * width > 1 and common_value(has_error):
        return errors
    if type(table) is Ref:
        needed = (np.minimum(table.height, np.max(rows) + 1), np.max(columns) + 1)
        table = table.part(0, 0, needed[0], np.minimum(table.width, needed[1])).padded()
    elif type(table) is TallArray and height == 1:
        table, rows = table.head, np.minimum(rows, table.head.shape[1] - 1)
    values = as_array(table)
    check_array_size(max(len(values), *np.shape(errors)[:1], 1), height * width)
    if len(values) == 1 and type(rows) is type(columns) is int:
        part = values[:, rows : rows + height, columns : columns + width]
    else:
        cells = per_cell(np.arange(len(values)))
        part = values[cells, rows + np.arange(height)[:, None], columns + np.arange(width)]
    return np.where(has_error, errors, part) if is_failing or several else part


def line_of(table: Any, across: bool, last: bool = False) -> Any:
    """A table's first or last row if `across`, and else its first or last column."""
    if type(table) is not Ref:
        return _line_of_array(table, across, last)
    sheet, top, left, bottom, right, errors = table
    if across:
        top = bottom = bottom if last else top
    else:
        left = right = right if last else left
    return Ref(sheet, top, left, bottom, right, errors)


@memoised
def _line_of_array(table: Any, across: bool, last: bool) -> Any:
    values = table.head if type(table) is TallArray else as_array(table)
    line = values.take([-last], axis=1 if across else 2)
    return TallArray(line, table.height) if type(table) is TallArray and not across else line
