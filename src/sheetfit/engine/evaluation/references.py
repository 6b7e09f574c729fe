"""Compiled references: closures that give a range, or one cell's value, for the frame's cells."""

from functools import partial
from typing import Any

from sheetfit.engine.evaluation.context import EvaluationContext
from sheetfit.engine.evaluation.reference_operators import Origin, placed
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.tree import Reference
from sheetfit.functions.calling import Thunk
from sheetfit.functions.operands import compact
from sheetfit.functions.references import Areas, Ref
from sheetfit.values import REF, UNSETTLED_TAG, bits_of


def to_range(at: EvaluationContext, node: Reference, sheets: list[Sheet], origin: Origin) -> Thunk:
    place = partial(placed, node, origin)
    if len(sheets) > 1:
        return lambda: Areas(tuple(place(sheet, at.rows, at.columns) for sheet in sheets))
    if not sheets:
        return lambda: REF
    (sheet,) = sheets
    if all(node.fixed):
        fixed = place(sheet, 1, 1)
        return lambda: fixed
    if origin and not any(node.fixed):  # the commonest kind, which only slides
        _, top, left, bottom, right, _ = place(sheet, 0, 0)

        def slid() -> Ref:
            row, column = at.rows + top, at.columns + left
            last_row = row if top == bottom else at.rows + bottom
            return Ref(
                sheet, row, column, last_row, column if left == right else at.columns + right
            )

        return slid
    return lambda: place(sheet, at.rows, at.columns)


def to_value(
    at: EvaluationContext, node: Reference, sheets: list[Sheet], origin: Origin
) -> Thunk | None:
    """The value of one cell, got without an array when the batch agrees on which."""
    top, left, bottom, right, fixed, *_ = node
    if (top, left, fixed[:2]) != (bottom, right, fixed[2:]) or len(sheets) != 1 or not origin:
        return None
    sheet, get = sheets[0], sheets[0].values.get
    row_fixed, column_fixed = fixed[:2]
    down, across = top - origin[0], left - origin[1]

    def read() -> Any:
        row = top if row_fixed else at.rows + down
        column = left if column_fixed else at.columns + across
        if type(row) is int and type(column) is int:
            value = get(row, column)
            if value == value or bits_of(value) < UNSETTLED_TAG:
                return value
        return compact(Ref(sheet, row, column, row, column).values())

    return read
