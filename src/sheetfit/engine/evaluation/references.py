"""References in formulas: compiling them, and the operators that work on them."""

from functools import cache, reduce

import numpy as np

from sheetfit.engine.evaluation.context import EvaluationContext, Thunk
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.precedents import Origin, Precedent, greater, lesser, moved_edges
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.tree import Reference
from sheetfit.functions.caller import Place
from sheetfit.functions.kinds import Operand
from sheetfit.functions.operands import compact, with_cell_errors
from sheetfit.functions.references import Areas, Ref, ReferenceArray, ranges_in
from sheetfit.functions.signals import Split, Unsupported
from sheetfit.values import (
    BLANK,
    BLANK_TAG,
    ERROR_TAG,
    NULL,
    REF,
    UNCALCULATED_TAG,
    VALUE,
    bits_of,
    highest_tag,
)


@cache
def compile_cell(place: int) -> Thunk:
    """A thunk that reads the value of the cell that a parameter refers to."""

    def read(context: EvaluationContext) -> Operand:
        row, column, _, _, fixed, name, _ = context.parameters[place]
        sheet = context.sheet if name is None else context.names.sheets.get(name.lower())
        if sheet is None:
            return REF
        if not fixed[0]:
            row += context.down
        if not fixed[1]:
            column += context.across
        if type(row) is int and type(column) is int:
            first, last, base, cells, _ = sheet.values.stretches[column]
            value = cells[base + row] if first <= row <= last else BLANK
            if value == value or bits_of(value) < UNCALCULATED_TAG:  # a number, or calculated
                return value
            return context.missing_value(sheet, value, row, column)
        return compact(Ref(sheet, row, column, row, column).values())

    return read


@cache
def compile_range(place: int) -> Thunk:
    """A thunk that gives the range that a parameter refers to, unread."""

    def locate(context: EvaluationContext) -> Operand:
        top, left, bottom, right, fixed, name, _ = context.parameters[place]
        sheet = context.sheet if name is None else context.names.sheets.get(name.lower())
        if sheet is None:
            return REF
        top, bottom = moved_edges(top, fixed[0], bottom, fixed[2], context.down)
        left, right = moved_edges(left, fixed[1], right, fixed[3], context.across)
        return Ref(sheet, top, left, bottom, right)

    return locate


@cache
def compile_number_or_cell(place: int) -> Thunk:
    """A thunk for one cell among the arguments of SUM or its like: its number, if it has one."""
    read, locate = compile_cell(place), compile_range(place)

    def number_or_cell(context: EvaluationContext) -> Operand:
        value = read(context)
        is_number = value == value if type(value) is float else highest_tag(value) < BLANK_TAG
        if is_number:
            return value
        return locate(context)

    return number_or_cell


def compile_known_range(node: Reference, sheets: list[Sheet], origin: Origin) -> Thunk:
    """A thunk that gives a range which is no parameter, such as a defined name's, unread."""
    if not sheets:
        return lambda context: REF
    if len(sheets) > 1:
        parts = [Precedent(sheet, node, origin) for sheet in sheets]
        return lambda context: Areas(tuple(p.at(context.rows, context.columns) for p in parts))
    precedent = Precedent(sheets[0], node, origin)
    if all(node.fixed):
        fixed = precedent.at(1, 1)
        return lambda context: fixed
    return lambda context: precedent.at(context.rows, context.columns)


def implicit_intersection(operand: Operand, rows: Place, columns: Place) -> Operand:
    """The one cell of a range that is in the formula's own row or column."""
    if type(operand) is ReferenceArray:
        corner = np.zeros(1, np.int64)
        operand = operand.elements(corner, corner)
    if type(operand) is not Ref:
        return operand
    sheet, top, left, bottom, right, _ = operand
    if top is bottom and left is right:
        return operand
    row, column = lesser(greater(rows, top), bottom), lesser(greater(columns, left), right)
    misses = ((row != rows) & (top != bottom)) | ((column != columns) & (left != right))
    return with_cell_errors(Ref(sheet, row, column, row, column), misses, VALUE, operand)


def span(one: Operand, other: Operand) -> Operand:
    """The range operator, as in A1:INDEX(...)."""
    one, other = _bounding_range(one), _bounding_range(other)
    if (error := _error_unless_ranges(one, other)) is not None:
        return error
    top, left = lesser(one.top, other.top), lesser(one.left, other.left)
    bottom, right = greater(one.bottom, other.bottom), greater(one.right, other.right)
    return with_cell_errors(Ref(one.sheet, top, left, bottom, right), False, VALUE, one, other)


def intersection(one: Operand, other: Operand) -> Operand:
    """The intersection operator, a space."""
    if Areas in (type(one), type(other)):
        return _intersect_unions(ranges_in([one]), ranges_in([other]))
    if (error := _error_unless_ranges(one, other)) is not None:
        return error
    top, left = greater(one.top, other.top), greater(one.left, other.left)
    bottom, right = lesser(one.bottom, other.bottom), lesser(one.right, other.right)
    ref = Ref(one.sheet, top, left, greater(top, bottom), greater(left, right))
    return with_cell_errors(ref, (top > bottom) | (left > right), NULL, one, other)


def union(one: Operand, other: Operand) -> Operand:
    """The union operator, a comma."""
    refs = ranges_in([one, other])
    error = _error_unless_ranges(*refs)
    return Areas(tuple(refs)) if error is None else error


def spill_range(anchor: Operand) -> Operand:
    """The spill operator, as in A1#: the cells that a formula spills into."""
    if (error := _error_unless_ranges(anchor)) is not None:
        return error
    if anchor.batch > 1:
        raise Split
    anchor.values()  # its size is known once it is calculated
    run = anchor.sheet.run_at(anchor.top, anchor.left)
    if run is None or (run.block and run.block[:2] != (anchor.top, anchor.left)):
        return REF
    if run.block and run.formula.mode is not Mode.PLAIN:
        return Ref(anchor.sheet, *run.block)
    return anchor


def error_or_value_error(operand: Operand) -> float:
    """The operand if it is an error, and otherwise #VALUE!."""
    return operand if type(operand) is float and bits_of(operand) >= ERROR_TAG else VALUE


def _intersect_unions(ones: list[Operand], others: list[Operand]) -> Operand:
    if (error := _error_unless_ranges(*ones, *others)) is not None:
        return error
    if any(ref.batch > 1 for ref in ones + others):
        raise Split
    parts = (intersection(one, other) for one in ones for other in others)
    refs = tuple(part for part in parts if type(part) is Ref)
    if not refs:
        return NULL
    return Areas(refs) if len(refs) > 1 else refs[0]


def _bounding_range(operand: Operand) -> Operand:
    return reduce(span, operand.refs) if type(operand) is Areas else operand


def _error_unless_ranges(*operands: Operand) -> float | None:
    """The error that an operator gives, or None if its operands are all ranges on one sheet."""
    for operand in operands:
        if type(operand) is np.ndarray and len(operand) > 1:
            raise Split
        if type(operand) is ReferenceArray:
            raise Unsupported("engine.joins_reference_array")
        if type(operand) is not Ref:
            return error_or_value_error(operand)
    return None if all(ref.sheet is operands[0].sheet for ref in operands) else VALUE
