"""VLOOKUP, MATCH, XLOOKUP and their kin: finding a value in a row or a column."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sheetfit.functions.caller import caller
from sheetfit.functions.declare import function
from sheetfit.functions.families.lookup.parts import Count, Table, line_of, part_of, size_of
from sheetfit.functions.kinds import Anything, ArrayOperand, Logical, Number, Operand, Scalar
from sheetfit.functions.operands import TallArray, as_array, as_value, is_several, shape_of
from sheetfit.functions.references import Ref, as_place
from sheetfit.functions.search import matching
from sheetfit.functions.search.matching import INVALID, Matcher
from sheetfit.functions.signals import ExcelError, Uneven, common_value
from sheetfit.stats.elementwise import all_true, any_true, where
from sheetfit.values import NA, REF, VALUE, Boxed, Error, Ints, OneOrMany, is_blank, is_error

_BY_MATCH_TYPE = {1: matching.ascending, 0: matching.like, -1: matching.descending}


@function("MATCH")
def match(value: Scalar, vector: Table, match_type: Number = 1) -> Number:
    _is_row(vector, Error.NA)
    found = _match_positions(value, vector, np.sign(match_type))
    return where(found < 0, NA, found + 1)


@function("VLOOKUP")
def vertical(value: Scalar, table: Table, column: Count, is_sorted: Logical = True) -> Anything:
    rows = _match_positions(value, _key_line(table, across=False), is_sorted)
    errors = _lookup_errors(rows, column, size_of(table)[1])
    return as_value(part_of(table, rows, column - 1, 1, 1, errors))


@function("HLOOKUP")
def horizontal(value: Scalar, table: Table, row: Count, is_sorted: Logical = True) -> Anything:
    columns = _match_positions(value, _key_line(table, across=True), is_sorted)
    errors = _lookup_errors(columns, row, size_of(table)[0])
    return as_value(part_of(table, row - 1, columns, 1, 1, errors))


@function("LOOKUP")
def lookup(value: Scalar, table: Table, results: Table | None = None) -> Anything:
    height, width = size_of(table)
    across = common_value(width > height)
    found = _match_positions(value, line_of(table, across), 1)
    if results is None:
        results = line_of(table, across, last=True)
    elif type(results) is Ref:  # as in SUMIF, a range that is too short is read beyond its end
        length = as_place(width if across else height)
        sideways = _is_row(results, Error.NA) or (across and np.all(results.height == 1))
        results = results.part(0, 0, *((1, length) if sideways else (length, 1)))
        caller().depend_on(results)
    height, width = size_of(results)
    errors = where((found < 0) | (found >= height * width), NA, 0.0)
    rows, columns = (0, found) if _is_row(results, Error.NA) else (found, 0)
    return as_value(part_of(results, rows, columns, 1, 1, errors))


@function("XMATCH", empty_is_default=True)
def xmatch(value: Scalar, vector: Table, match_mode: Count = 0, search_mode: Count = 1) -> Number:
    _is_row(vector, Error.VALUE)
    found = _positions_by_mode(value, vector, _xmatch_matcher, match_mode, search_mode)
    return where(found < 0, _not_found_error(found), found + 1)


@function("XLOOKUP", empty_is_default=True)
def xlookup(
    value: Scalar,
    vector: Table,
    results: Table,
    if_not_found: ArrayOperand | None = None,
    match_mode: Count = 0,
    search_mode: Count = 1,
) -> Operand:
    (height, width), size = size_of(results), size_of(vector)
    across = _is_row(vector, Error.VALUE) or common_value(
        (size[0] == 1) & (height > 1) & (width == 1)
    )
    if common_value(size[across] != (height, width)[across]):
        raise ExcelError(Error.VALUE)
    found = _positions_by_mode(value, vector, _xmatch_matcher, match_mode, search_mode)
    rows, columns, height, width = (0, found, height, 1) if across else (found, 0, 1, width)
    errors = where(found < 0, _not_found_error(found), 0.0)
    result = part_of(results, rows, columns, height, width, errors)
    absent = (found < 0) & (found > INVALID)
    if if_not_found is None or not any_true(absent):
        return result
    if not is_several(found):
        if all_true(absent):
            return if_not_found
        if {shape_of(result), shape_of(if_not_found)} != {(1, 1)}:
            raise Uneven(absent.ravel())
    return where(absent, as_array(if_not_found)[:, :1, :1], as_array(result))


def _key_line(table: Any, across: bool) -> Any:
    if type(table) is float and type(caller().texts.unbox(table)) is str:
        raise ExcelError(Error.VALUE)
    return line_of(table, across)


def _match_positions(value: Boxed, vector: Any, match_type: Any) -> OneOrMany:
    """The positions that MATCH, LOOKUP and VLOOKUP find. They seek 0 for a blank."""
    sought = where(is_blank(value), 0.0, value)
    if (
        type(vector) is TallArray
        and any_true(match_type)
        and not is_error(vector.head[:, -1]).all()
    ):
        vector = as_array(vector)  # a binary search may end among the rows that repeat
    return _positions_by_mode(sought, vector, _BY_MATCH_TYPE.get, match_type)


def _positions_by_mode(
    sought: Boxed, vector: Any, matcher_for: Callable[..., Matcher | None], *modes: Any
) -> OneOrMany:
    """The position of each value, found with the matcher that its modes ask for."""

    def found_with(*chosen: Any) -> OneOrMany:
        matcher = matcher_for(*chosen)
        return matching.positions(vector, sought, matcher) if matcher else INVALID

    if np.ndarray not in map(type, modes):
        return found_with(*map(int, modes))
    each = np.stack(np.broadcast_arrays(*modes), axis=-1)
    found = np.zeros(1, np.int64)
    for chosen in np.unique(each.reshape(-1, len(modes)), axis=0).tolist():
        found = where((each == chosen).all(axis=-1), found_with(*chosen), found)
    return found


def _xmatch_matcher(match_mode: int, search_mode: int) -> Matcher | None:
    """The matcher for the modes of XMATCH and XLOOKUP; None if they are invalid."""
    if abs(search_mode) == 2 and abs(match_mode) <= 1:
        return partial(matching.binary, fallback=match_mode, falling=search_mode < 0)
    if abs(search_mode) != 1:
        return None
    if abs(match_mode) == 1:
        return partial(matching.nearest, larger=match_mode > 0, last=search_mode < 0)
    matcher = {0: matching.equal, 2: matching.like, 3: matching.by_expression}.get(match_mode)
    return partial(matcher, last=search_mode < 0) if matcher else None


def _not_found_error(found: Ints) -> Boxed:
    return where(found <= INVALID, VALUE, NA)


def _lookup_errors(found: Ints, line: Ints, lines: Any) -> Boxed:
    return where(found < 0, NA, where(line < 1, VALUE, where(line > lines, REF, 0.0)))


def _is_row(vector: Any, otherwise: Error) -> bool:
    """True if the vector runs across. Raises `otherwise` if it is neither a row nor a column."""
    height, width = size_of(vector)
    if common_value((height > 1) & (width > 1)):
        raise ExcelError(otherwise)
    return common_value(width > 1) if any_true(height > 1) else bool(any_true(width > 1))
