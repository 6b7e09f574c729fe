"""Tables, which are ranges or arrays, and the parts of them that stand at given positions."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from sheetfit.functions.caller import caller, check_array_size, per_cell
from sheetfit.functions.coercion import to_numbers
from sheetfit.functions.kinds import (
    INTEGER,
    LOGICAL,
    Kind,
    fail_if_error,
)
from sheetfit.functions.operands import Lambda, Tall, as_array, failing, shape_of, shared
from sheetfit.functions.references import Areas, Ref, simplest
from sheetfit.functions.signals import ExcelError, Unsupported, agreed
from sheetfit.values import VALUE, Boxed, Error, Floats, Ints, is_error

FAR = 1 << 31  # beyond any sheet or array


def counted(numbers: Floats) -> Ints:
    """Cells outside the branch follow one inside it, so that their junk splits no batch."""
    live = caller().live
    if live is not None and len(numbers) == len(live) > 1:
        numbers = np.where(per_cell(live), numbers, numbers[live.argmax()])
    return np.minimum(np.maximum(numbers, -FAR), FAR).astype(np.int64)


def _setting(numbers: Floats) -> int:
    """A number that decides the shape of a result, and so must be one for the whole batch."""
    if numbers.shape[1:] != (1, 1):
        raise Unsupported("functions.array_of_options")
    return agreed(counted(numbers))


def _whole_only(values: Boxed) -> Boxed:
    numbers = to_numbers(values)
    return np.where(numbers % 1 > 0, VALUE, numbers)


def as_table(operand: Any) -> Any:
    """A range or an array, left unread. A lone error is the result."""
    if type(operand) in (Areas, Lambda) or operand is None:
        raise ExcelError(Error.VALUE)
    fail_if_error(operand)
    return operand


Count: TypeAlias = Annotated[Any, INTEGER._replace(convert=counted)]
SETTING = INTEGER._replace(convert=_setting)
Setting: TypeAlias = Annotated[int, SETTING]
WholeSetting: TypeAlias = Annotated[int, SETTING._replace(coerce=_whole_only, checks_numbers=True)]
Switch: TypeAlias = Annotated[
    bool, LOGICAL._replace(convert=lambda truths: _setting(truths != 0) > 0)
]
Table: TypeAlias = Annotated[Any, Kind(as_table, forces_array=True)]


def size_of(table: Any) -> tuple[Any, Any]:
    """Height and width: ints, or shaped (cells, 1, 1) where they differ across the batch."""
    if type(table) is not Ref:
        return shape_of(table)
    height, width = (simplest(length) for length in (table.height, table.width))
    return (
        height if type(height) is int else per_cell(height),
        width if type(width) is int else per_cell(width),
    )


def part_of(table: Any, rows: Any, columns: Any, height: Any, width: Any, errors: Boxed) -> Any:
    """Each cell's part of a range or an array, or its error where `errors` holds one.

    The part starts so many rows and columns from the corner, and of a range it is a reference.
    For an array of positions there is only the first value of each part.
    """
    wrong = is_error(errors)
    if wrong.any():
        rows, columns = np.where(wrong, 0, rows), np.where(wrong, 0, columns)
    several = np.broadcast(rows, columns, errors).shape[1:] != (1, 1)
    if type(table) is Ref and not several:
        ref = table.part(*map(simplest, (rows, columns, height, width)))
        return failing(ref, wrong, errors, table) if wrong.any() else ref
    height, width = (1, 1) if several else (agreed(height), agreed(width))
    if height * width > 1 and agreed(wrong):
        return errors
    if type(table) is Ref:
        needed = (np.minimum(table.height, np.max(rows) + 1), np.max(columns) + 1)
        table = table.part(0, 0, needed[0], np.minimum(table.width, needed[1])).padded()
    elif type(table) is Tall and height == 1:
        table, rows = table.head, np.minimum(rows, table.head.shape[1] - 1)
    values = as_array(table)
    check_array_size(max(len(values), len(errors)), height * width)
    cells = per_cell(np.arange(len(values)))
    part = values[cells, rows + np.arange(height)[:, None], columns + np.arange(width)]
    return np.where(wrong, errors, part)


def line_of(table: Any, across: bool, last: bool = False) -> Any:
    """Its first or last row if `across`, and else that column."""
    if type(table) is not Ref:
        return _line_of_array(table, across, last)
    if across:
        row = table.bottom if last else table.top
        return table._replace(top=row, bottom=row)
    column = table.right if last else table.left
    return table._replace(left=column, right=column)


@shared
def _line_of_array(table: Any, across: bool, last: bool) -> Any:
    values = table.head if type(table) is Tall else as_array(table)
    line = values.take([-last], axis=1 if across else 2)
    return Tall(line, table.height) if type(table) is Tall and not across else line
