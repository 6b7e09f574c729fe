"""Compiled references: closures that give a range, or one cell's value, for the current batch."""

from sheetfit.engine.evaluation.context import EvaluationContext
from sheetfit.engine.model.precedents import Origin, Precedent
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.tree import Reference
from sheetfit.functions.calling import Thunk
from sheetfit.functions.kinds import Operand
from sheetfit.functions.operands import compact
from sheetfit.functions.references import Areas, Ref
from sheetfit.values import REF, UNSETTLED_TAG, bits_of


def compile_range(
    context: EvaluationContext, node: Reference, sheets: list[Sheet], origin: Origin
) -> Thunk:
    """A thunk that gives the range, unread."""
    if not sheets:
        return lambda: REF
    if len(sheets) > 1:
        parts = [Precedent(sheet, node, origin) for sheet in sheets]
        return lambda: Areas(tuple(part.at(context.rows, context.columns) for part in parts))
    precedent = Precedent(sheets[0], node, origin)
    if all(node.fixed):
        fixed = precedent.at(1, 1)
        return lambda: fixed
    if any(node.fixed) or origin is None:
        return lambda: precedent.at(context.rows, context.columns)
    sheet, top, left, bottom, right, _ = precedent.at(0, 0)

    def relative_range() -> Ref:
        row, column = context.rows + top, context.columns + left
        last_row = row if top == bottom else context.rows + bottom
        last_column = column if left == right else context.columns + right
        return Ref(sheet, row, column, last_row, last_column)

    return relative_range


def compile_cell(
    context: EvaluationContext, node: Reference, sheets: list[Sheet], origin: Origin
) -> Thunk | None:
    """A thunk that reads one cell's value, or None if the reference may be to more cells."""
    top, left, bottom, right, fixed, *_ = node
    if (top, left, fixed[:2]) != (bottom, right, fixed[2:]) or len(sheets) != 1 or not origin:
        return None
    sheet, get = sheets[0], sheets[0].values.get
    row_fixed, column_fixed = fixed[:2]
    down, across = top - origin[0], left - origin[1]

    def read() -> Operand:
        row = top if row_fixed else context.rows + down
        column = left if column_fixed else context.columns + across
        if type(row) is int and type(column) is int:
            value = get(row, column)
            if value == value or bits_of(value) < UNSETTLED_TAG:  # a number, or calculated
                return value
        return compact(Ref(sheet, row, column, row, column).values())

    return read
