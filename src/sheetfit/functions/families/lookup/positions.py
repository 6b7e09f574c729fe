"""INDEX, OFFSET, ROW and their kin: a range's position and size, and its parts."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from sheetfit import limits
from sheetfit.functions.caller import caller, check_array_size, per_cell
from sheetfit.functions.declare import function
from sheetfit.functions.families.lookup.parts import (
    FAR,
    Count,
    as_counts,
    as_table,
    part_of,
    size_of,
)
from sheetfit.functions.kinds import (
    INTEGER,
    REFERENCE,
    Array,
    ArrayOperand,
    Number,
    Operand,
    Ranges,
    Reference,
    Scalar,
)
from sheetfit.functions.operands import first_values, is_several, with_cell_errors
from sheetfit.functions.references import Areas, Ref, as_place
from sheetfit.functions.signals import ExcelError, Unsupported, common_value
from sheetfit.stats.elementwise import any_true, where
from sheetfit.values import REF, VALUE, Error, Floats, Ints


def _nonzero_length(numbers: Floats) -> Ints:
    """A height or width for OFFSET, where a fraction of a row or column counts as one."""
    return as_counts(where(abs(numbers) < 1, np.sign(numbers), numbers))


Length: TypeAlias = Annotated[Any, INTEGER._replace(convert=_nonzero_length)]


@function("INDEX", empty_is_default=("area",))
def index(
    array: ArrayOperand, row: Count, column: Count | None = None, area: Count | None = None
) -> Operand:
    table = as_table(_area_of(array, area))
    height, width = size_of(table)
    if column is None:  # one number counts along a single row, and else picks a row
        column = where(height == 1, row, 0)
        row = where(height == 1, 1, row)
        if type(table) is Ref:  # only an array has whole rows picked so
            row = where((height > 1) & (width > 1) & (row > 0), FAR, row)
    beyond = where((row > height) | (column > width), REF, 0.0)
    errors = where((row < 0) | (column < 0), VALUE, beyond)
    height, width = where(row == 0, height, 1), where(column == 0, width, 1)
    return part_of(table, row - (row > 0), column - (column > 0), height, width, errors)


def _area_of(operand: Any, number: Ints | None) -> Any:
    areas = operand.refs if type(operand) is Areas else (operand,)
    if number is None:
        return areas[0]
    if is_several(number):
        raise Unsupported("functions.array_of_areas")
    chosen = common_value(number)
    if not 1 <= chosen <= len(areas):
        raise ExcelError(Error.REF if chosen > 0 else Error.VALUE)
    return areas[chosen - 1]


@function("OFFSET", has_dynamic_references=True, empty_is_default=True)
def offset(
    reference: Reference,
    rows: Count,
    columns: Count,
    height: Length | None = None,
    width: Length | None = None,
) -> Operand:
    sheet, top, left, *_ = reference
    height = reference.height if height is None else first_values(height)
    width = reference.width if width is None else first_values(width)
    top, bottom, off_rows = _span(top + first_values(rows), height, limits.ROWS)
    left, right, off_columns = _span(left + first_values(columns), width, limits.COLUMNS)
    return with_cell_errors(Ref(sheet, top, left, bottom, right), off_rows | off_columns, REF)


def _span(start: Ints, length: Any, limit: int) -> tuple[Any, Any, Any]:
    """The ends of each span, and which are empty or off the sheet. A negative length runs back.

    An invalid span copies a valid one, so that the batch keeps one shape and stays close together.
    """
    runs_back = length < 0
    end = start + length + where(runs_back, 1, -1)
    first, last = where(runs_back, end, start), where(runs_back, start, end)
    off = (first < 1) | (last > limit) | (length == 0)
    if type(off) is np.ndarray and any_true(off):
        first, last = (where(off, edge[off.argmin()], edge) for edge in (first, last))
    return as_place(first), as_place(last), off


@function("ROW")
def row_(reference: Reference | None = None) -> Array:
    return _numbers_along(reference, 0)


@function("COLUMN")
def column_(reference: Reference | None = None) -> Array:
    return _numbers_along(reference, 1).transpose(0, 2, 1)


def _numbers_along(ref: Ref | None, axis: int) -> Floats:
    """The row numbers (axis 0) or column numbers of a range, or of the calling cells."""
    context = caller()
    if ref is None:
        ref = Ref(
            context.sheet,
            *(context.block or (context.rows, context.columns, context.rows, context.columns)),
        )
    first, length = (ref.left, ref.width) if axis else (ref.top, ref.height)
    length = common_value(length)
    if length == 1:
        return per_cell(first)
    check_array_size(np.size(first), length)
    return per_cell(first) + np.arange(length, dtype=np.float64)[:, None]


@function("ROWS")
def rows_(array: ArrayOperand) -> Number:
    return REF if type(array) is Areas else size_of(as_table(array))[0]


@function("COLUMNS")
def columns_(array: ArrayOperand) -> Number:
    return REF if type(array) is Areas else size_of(as_table(array))[1]


@function("AREAS")
def areas_(reference: Ranges) -> Number:
    if type(reference) is Areas:
        return len(reference.refs)
    REFERENCE.convert(reference)
    return 1


@function("HYPERLINK")
def hyperlink(location: Scalar, friendly_name: Scalar | None = None) -> Scalar:
    return location if friendly_name is None else friendly_name
