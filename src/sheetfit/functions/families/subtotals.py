"""SUBTOTAL and AGGREGATE: other functions, on the cells that are not hidden or subtotals."""

from typing import Any

import numpy as np

from sheetfit.functions import catalogue
from sheetfit.functions.caller import per_cell
from sheetfit.functions.calling import entry
from sheetfit.functions.declare import DECLARED, function
from sheetfit.functions.kinds import REFERENCE, ArrayOperand, Integer, Number, Ranges
from sheetfit.functions.operands import as_array, as_value, first_values
from sheetfit.functions.references import SHORT_RANGE, Ref, ranges_in
from sheetfit.functions.signals import ExcelError, common_value
from sheetfit.stats.elementwise import any_true
from sheetfit.values import BLANK, Boxed, Error, is_error

_BY_NUMBER = (
    *("AVERAGE", "COUNT", "COUNTA", "MAX", "MIN", "PRODUCT", "STDEV.S", "STDEV.P", "SUM"),
    *("VAR.S", "VAR.P", "MEDIAN", "MODE.SNGL", "LARGE", "SMALL", "PERCENTILE.INC"),
    *("QUARTILE.INC", "PERCENTILE.EXC", "QUARTILE.EXC"),
)
_LAST_OF_SUBTOTAL, _LAST_WITHOUT_K = 11, 13  # numbers in that list, from 1
_SUBTOTALS = ("SUBTOTAL", "AGGREGATE")


@function("SUBTOTAL")
def subtotal(function_number: Integer, first: Ranges, *others: Ranges) -> Number:
    skips_hidden, number = divmod(_same_for_all(function_number), 100)
    if skips_hidden not in (0, 1) or not 1 <= number <= _LAST_OF_SUBTOTAL:
        raise ExcelError(Error.VALUE)
    refs = map(REFERENCE.convert, ranges_in([first, *others]))
    return _call_numbered(number, [_without_skipped(ref, bool(skips_hidden), True) for ref in refs])


@function("AGGREGATE")
def aggregate(
    function_number: Integer, options: Integer, first: ArrayOperand, *others: ArrayOperand
) -> Number:
    number, option = _same_for_all(function_number), _same_for_all(options)
    takes_k = number > _LAST_WITHOUT_K
    if not (1 <= number <= len(_BY_NUMBER) and 0 <= option <= 7) or (takes_k and len(others) != 1):
        raise ExcelError(Error.VALUE)
    sources, k = ([first], [as_value(others[0])]) if takes_k else ([first, *others], [])
    arrays = [
        _without_skipped(source, bool(option & 1), option < 4) for source in ranges_in(sources)
    ]
    return _call_numbered(number, [*(map(_without_errors, arrays) if option & 2 else arrays), *k])


def _call_numbered(number: int, operands: list[Any]) -> Any:
    name = _BY_NUMBER[number - 1]
    catalogue.find(name)
    return entry(DECLARED[name], len(operands))(operands)


def _same_for_all(numbers: Boxed) -> int:
    return int(common_value(first_values(numbers)))


def _without_skipped(source: Any, skips_hidden: bool, skips_subtotals: bool) -> Any:
    """The range, or its values with hidden rows and other subtotals made blank."""
    if type(source) is not Ref:
        return source
    ref = source if 0 < source.fixed_size <= SHORT_RANGE else source.used()
    sheet, area = ref.sheet, ref.bounds
    left_out = np.zeros((1, 1), np.bool_)
    # While a filter is in use anywhere on the sheet, every hidden row is left out.
    if sheet.hidden_rows and (skips_hidden or sheet.filtered):
        is_hidden = map(sheet.hidden_rows.__contains__, range(area.top, area.bottom + 1))
        left_out = np.fromiter(is_hidden, np.bool_, area.height)[:, None]
    if skips_subtotals:
        left_out = left_out | sheet.cells_calling(_SUBTOTALS, area)
    if not any_true(left_out):
        return source
    values = ref.padded()
    rows = per_cell(ref.top - area.top) + np.arange(values.shape[1])[:, None]
    columns = per_cell(ref.left - area.left) + np.arange(values.shape[2])
    last_row, last_column = (length - 1 for length in left_out.shape)
    left_out = left_out[np.minimum(rows, last_row), np.minimum(columns, last_column)]
    return _as_range(np.where(left_out, BLANK, values))


def _without_errors(source: Any) -> Boxed:
    values = source.used().padded() if type(source) is Ref else as_array(source)
    return _as_range(np.where(is_error(values), BLANK, values))


def _as_range(values: Boxed) -> Boxed:
    """The values with one more blank row, so that a single one is not coerced as a literal."""
    return np.concatenate([values, np.full_like(values[:, :1], BLANK)], axis=1)
