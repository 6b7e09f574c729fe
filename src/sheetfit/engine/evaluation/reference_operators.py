"""Where references point for each cell of a batch, and the operators that work on references."""

from typing import Any

import numpy as np

from sheetfit import limits
from sheetfit.engine.model.runs import Mode
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.tree import Reference
from sheetfit.functions.caller import Place
from sheetfit.functions.operands import Tall, compact, failing
from sheetfit.functions.references import Areas, Ref, ReferenceArray, ranges_in, simplest
from sheetfit.functions.signals import Split, Unsupported
from sheetfit.values import ERROR_TAG, NULL, REF, VALUE, bits_of

Origin = tuple[int, int] | None  # the cell that a formula was written for; None for a name's


def placed(node: Reference, origin: Origin, sheet: Sheet, rows: Place, columns: Place) -> Ref:
    """The range that a reference means in these cells."""
    top_fixed, left_fixed, bottom_fixed, right_fixed = node.fixed
    row, column = origin or (1, 1)
    around_rows, around_columns = (0, 0) if origin else (limits.ROWS, limits.COLUMNS)
    top, bottom = _edges(node.top, top_fixed, node.bottom, bottom_fixed, rows, row, around_rows)
    left, right = _edges(
        node.left, left_fixed, node.right, right_fixed, columns, column, around_columns
    )
    return Ref(sheet, top, left, bottom, right)


def _edges(
    first: int, first_fixed: bool, last: int, last_fixed: bool, at: Place, origin: int, around: int
) -> tuple[Place, Place]:
    start = first if first_fixed else at + (first - origin)
    if around:  # a name's relative reference goes round the edge of the sheet
        start = (start - 1) % around + 1
    if first == last and first_fixed == last_fixed:
        return start, start
    end = last if last_fixed else at + (last - origin)
    if around:
        end = (end - 1) % around + 1
    elif first_fixed == last_fixed:
        return (start, end) if first < last else (end, start)
    return _lesser(start, end), _greater(start, end)


def _lesser(one: Place, other: Place) -> Place:
    return min(one, other) if type(one) is type(other) is int else simplest(np.minimum(one, other))


def _greater(one: Place, other: Place) -> Place:
    return max(one, other) if type(one) is type(other) is int else simplest(np.maximum(one, other))


def intersected(operand: Any, rows: Place, columns: Place) -> Any:
    """Implicit intersection: the one cell of a range that is in line with the formula."""
    if type(operand) is ReferenceArray:
        corner = np.zeros(1, np.int64)
        operand = operand.elements(corner, corner)
    if type(operand) is not Ref:
        return operand
    sheet, top, left, bottom, right, _ = operand
    if top is bottom and left is right:
        return operand
    row, column = _lesser(_greater(rows, top), bottom), _lesser(_greater(columns, left), right)
    wrong = ((row != rows) & (top != bottom)) | ((column != columns) & (left != right))
    return failing(Ref(sheet, row, column, row, column), wrong, VALUE, operand)


def first_value(operand: Any) -> Any:
    """An array's top left value."""
    if type(operand) is Tall:
        operand = operand.head
    return compact(operand[:, :1, :1]) if type(operand) is np.ndarray else operand


def spanned(one: Any, other: Any) -> Any:
    """The range operator, as in A1:INDEX(...)."""
    one, other = _whole(one), _whole(other)
    if (error := _not_references(one, other)) is not None:
        return error
    top, left = _lesser(one.top, other.top), _lesser(one.left, other.left)
    bottom, right = _greater(one.bottom, other.bottom), _greater(one.right, other.right)
    return failing(Ref(one.sheet, top, left, bottom, right), False, VALUE, one, other)


def overlapped(one: Any, other: Any) -> Any:
    """The intersection operator, a space."""
    if Areas in (type(one), type(other)):
        return _overlaps(ranges_in([one]), ranges_in([other]))
    if (error := _not_references(one, other)) is not None:
        return error
    top, left = _greater(one.top, other.top), _greater(one.left, other.left)
    bottom, right = _lesser(one.bottom, other.bottom), _lesser(one.right, other.right)
    ref = Ref(one.sheet, top, left, _greater(top, bottom), _greater(left, right))
    return failing(ref, (top > bottom) | (left > right), NULL, one, other)


def _overlaps(ones: list[Any], others: list[Any]) -> Any:
    """The intersection of two unions: every part that two of their ranges share."""
    if (error := _not_references(*ones, *others)) is not None:
        return error
    if any(ref.batch > 1 for ref in ones + others):
        raise Split
    parts = (overlapped(one, other) for one in ones for other in others)
    refs = tuple(part for part in parts if type(part) is Ref)
    if not refs:
        return NULL
    return Areas(refs) if len(refs) > 1 else refs[0]


def united(one: Any, other: Any) -> Any:
    """The union operator, a comma."""
    refs = ranges_in([one, other])
    error = _not_references(*refs)
    return Areas(tuple(refs)) if error is None else error


def spilled(anchor: Any) -> Any:
    """A1#: the cells that a formula spills into."""
    if (error := _not_references(anchor)) is not None:
        return error
    if anchor.batch > 1:
        raise Split
    anchor.values()  # its size is known once it is calculated
    run = anchor.sheet.run_at(anchor.top, anchor.left)
    if run is None or (run.block and run.block[:2] != (anchor.top, anchor.left)):
        return REF
    return (
        Ref(anchor.sheet, *run.block)
        if run.block and run.formula.mode is not Mode.PLAIN
        else anchor
    )


def _whole(operand: Any) -> Any:
    if type(operand) is Areas:
        first, *rest = operand.refs
        return spanned(first, Areas(tuple(rest))) if rest else first
    return operand


def _not_references(*operands: Any) -> Any:
    """The error that an operator gives unless these are all ranges on one sheet."""
    for operand in operands:
        if type(operand) is np.ndarray and len(operand) > 1:
            raise Split
        if type(operand) is ReferenceArray:
            raise Unsupported("it joins an array of references to another reference")
        if type(operand) is not Ref:
            return operand if type(operand) is float and bits_of(operand) >= ERROR_TAG else VALUE
    return None if all(ref.sheet is operands[0].sheet for ref in operands) else VALUE
