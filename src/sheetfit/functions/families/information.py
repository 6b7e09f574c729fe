"""The information functions: ISNUMBER, TYPE, CELL and their kin."""

import os
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, TypeAlias

import numpy as np

from sheetfit.formula.address import Area
from sheetfit.formula.locales import ENGLISH, locale_named
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.functions.caller import CellSource, caller, check_array_size, per_cell
from sheetfit.functions.coercion import as_text, each_distinct
from sheetfit.functions.declare import function
from sheetfit.functions.kinds import (
    Anything,
    Array,
    Kind,
    Logical,
    Number,
    Operand,
    RangeOrValue,
    Reference,
    StrictNumber,
    Text,
)
from sheetfit.functions.operands import Lambda, as_array, is_several, shape_of
from sheetfit.functions.references import Areas, Ref
from sheetfit.functions.signals import Unsupported, common_value
from sheetfit.values import (
    NA,
    VALUE,
    Boxed,
    Error,
    Mask,
    identical,
    is_blank,
    is_error,
    is_logical,
    is_number,
    is_text,
    payload,
)

Unread: TypeAlias = Annotated[Any, Kind(sees_errors=True)]  # its errors are not the result

_UNSUPPORTED_CELL_INFO = {"color", "format", "parentheses", "prefix", "protect", "width"}


def _declare_test(name: str, holds: Callable[[Boxed], Mask]) -> None:
    @function(name)
    def test(value: Anything) -> Logical:
        return holds(value)


_declare_test("ISBLANK", is_blank)
_declare_test("ISERR", lambda values: is_error(values) & ~identical(values, NA))
_declare_test("ISERROR", is_error)
_declare_test("ISLOGICAL", is_logical)
_declare_test("ISNA", lambda values: identical(values, NA))
_declare_test("ISNONTEXT", lambda values: ~is_text(values))
_declare_test("ISNUMBER", is_number)
_declare_test("ISTEXT", is_text)


@function("ISEVEN")
def is_even(number: StrictNumber) -> Logical:
    return np.trunc(number) % 2 == 0


@function("ISODD")
def is_odd(number: StrictNumber) -> Logical:
    return ~is_even(number)


@function("ISOMITTED")
def is_omitted(argument: Unread) -> Logical:
    return argument is None


@function("ISREF")
def is_reference(value: Unread) -> Logical:
    if type(value) is Ref and value.errors is not None:
        return ~is_error(value.errors)
    return type(value) in (Ref, Areas)


@function("ISFORMULA")
def is_formula(reference: Reference) -> Array:
    sheet = reference.sheet
    return _for_each_cell(reference, lambda *cell: sheet.formula_text(*cell) is not None)


@function("FORMULATEXT")
def formula_text(reference: Reference) -> Array:
    return _for_each_cell(reference, partial(_formula_text, reference.sheet))


def _formula_text(sheet: CellSource, row: int, column: int) -> str | Error:
    from sheetfit.formula.printer import to_display

    text = sheet.formula_text(row, column)
    if text is None:
        return Error.NA
    try:
        locale = locale_named(caller().region.language)
        differs = locale is not ENGLISH or "_xl" in text or "[#This Row]" in text
        displayed = to_display(parse(text), locale) if differs else f"={text}"
    except FormulaError:
        raise Unsupported("functions.unreadable_formula") from None
    return f"{{{displayed}}}" if sheet.in_array_formula(row, column) else displayed


def _for_each_cell(ref: Ref, describe: Callable[[int, int], Any]) -> Any:
    """Call `describe(row, column)` for each cell, without reading any value."""
    height, width = ref.shape
    check_array_size(ref.batch, height * width)
    rows = per_cell(ref.top) + np.arange(height)[:, None]
    return np.frompyfunc(describe, 2, 1)(rows, per_cell(ref.left) + np.arange(width))


@function("NA")
def not_available() -> Anything:
    return NA


@function("N")
def number_only(value: RangeOrValue) -> Array:
    values = _first_of_range(value)
    kept = is_number(values) | is_error(values)
    return np.where(kept, values, payload(values) * is_logical(values))


@function("T")
def text_only(value: RangeOrValue) -> Array:
    values = _first_of_range(value)
    return np.where(is_text(values) | is_error(values), values, caller().texts.box(""))


def _first_of_range(operand: Any) -> Boxed:
    return as_array(operand.part(0, 0) if type(operand) is Ref else operand)


@function("TYPE")
def type_(value: Annotated[Any, Kind(sees_errors=True, forces_array=True)]) -> Number:
    if type(value) is Lambda:
        return 128
    if shape_of(value) != (1, 1):
        return 64
    values = as_array(value)
    return np.select([is_text(values), is_logical(values), is_error(values)], [2, 4, 16], 1)


@function("ERROR.TYPE")
def error_type(value: Anything) -> Number:
    return np.where(is_error(value), payload(value), NA)


@function("SHEET")
def sheet(value: Operand | None = None) -> Number:
    context = caller()
    if value is None or type(value) in (Ref, Areas):
        first = value.refs[0] if type(value) is Areas else value or context
        return context.tabs.index(first.sheet.name) + 1
    places = {name.lower(): place for place, name in enumerate(context.tabs, 1)}
    return each_distinct(
        as_array(value),
        lambda name: name if type(name) is Error else places.get(as_text(name).lower(), Error.NA),
    )


@function("SHEETS")
def sheets(reference: Operand | None = None) -> Number:
    if reference is None:
        return len(caller().tabs)
    if type(reference) is Areas:
        return len({ref.sheet.name for ref in reference.refs})
    if type(reference) is Ref:
        return 1
    values = as_array(reference)[:, :1, :1]
    return np.where(is_error(values), values, NA)


@function("CELL")
def cell(info_type: Text, reference: Reference | None = None) -> Anything:
    if is_several(info_type):
        raise Unsupported("functions.cell_several")
    asked = common_value(info_type).lower()
    if asked in _UNSUPPORTED_CELL_INFO:
        raise Unsupported("functions.cell_info_type", info_type=asked)
    if asked == "filename":
        path = caller().path
        name = os.path.basename(path)
        sheet = caller().sheet if reference is None else reference.sheet
        return f"{path.removesuffix(name)}[{name}]{sheet.name}"
    if asked not in _CELL_INFO:
        return VALUE
    if reference is None:
        raise Unsupported("functions.cell_without_reference")
    return _CELL_INFO[asked](reference.part(0, 0))


def _address(ref: Ref) -> Any:
    if ref.sheet is not caller().sheet:
        raise Unsupported("functions.cell_address")
    return _for_each_cell(ref, lambda *cell: Area.cell(*cell).text("$"))


def _content_type(ref: Ref) -> Any:
    values = ref.values()
    return np.select([is_blank(values), is_text(values)], ["b", "l"], "v")


_CELL_INFO: dict[str, Callable[[Ref], Any]] = {
    "address": _address,
    "col": lambda ref: per_cell(ref.left),
    "contents": Ref.values,
    "row": lambda ref: per_cell(ref.top),
    "type": _content_type,
}
