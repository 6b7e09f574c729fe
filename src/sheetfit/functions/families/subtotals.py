"""SUBTOTAL and AGGREGATE: other functions, on the cells that are not hidden or subtotals."""

from typing import Any

import numpy as np

from sheetfit.functions import catalogue
from sheetfit.functions.caller import per_cell
from sheetfit.functions.calling import call
from sheetfit.functions.declare import DECLARED, function
from sheetfit.functions.kinds import REFERENCE, ArrayOperand, Integer, Number, Ranges
from sheetfit.functions.operands import as_array, as_value
from sheetfit.functions.references import Ref, ranges_in
from sheetfit.functions.signals import ExcelError, agreed
from sheetfit.values import BLANK, Boxed, Error, is_error

_BY_NUMBER = (
    *("AVERAGE", "COUNT", "COUNTA", "MAX", "MIN", "PRODUCT", "STDEV.S", "STDEV.P", "SUM"),
    *("VAR.S", "VAR.P", "MEDIAN", "MODE.SNGL", "LARGE", "SMALL", "PERCENTILE.INC"),
    *("QUARTILE.INC", "PERCENTILE.EXC", "QUARTILE.EXC"),
)
_SUBTOTALS = ("SUBTOTAL", "AGGREGATE")


@function("SUBTOTAL")
def subtotal(function_number: Integer, first: Ranges, *others: Ranges) -> Number:
    skips_hidden, number = divmod(_same_for_all(function_number), 100)
    if skips_hidden not in (0, 1) or not 1 <= number <= 11:
        raise ExcelError(Error.VALUE)
    refs = map(REFERENCE.convert, ranges_in([first, *others]))
    return _apply(number, [_counted(ref, bool(skips_hidden), True) for ref in refs])


@function("AGGREGATE")
def aggregate(
    function_number: Integer, options: Integer, first: ArrayOperand, *others: ArrayOperand
) -> Number:
    number, option = _same_for_all(function_number), _same_for_all(options)
    if not (1 <= number <= 19 and 0 <= option <= 7) or (number > 13 and len(others) != 1):
        raise ExcelError(Error.VALUE)
    sources, k = ([first], [as_value(others[0])]) if number > 13 else ([first, *others], [])
    arrays = [_counted(source, bool(option & 1), option < 4) for source in ranges_in(sources)]
    return _apply(number, [*(map(_without_errors, arrays) if option & 2 else arrays), *k])


def _apply(number: int, operands: list[Any]) -> Any:
    catalogue.find(name := _BY_NUMBER[number - 1])
    return call(DECLARED[name], operands)


def _same_for_all(numbers: Boxed) -> int:
    return int(agreed(numbers[:, 0, 0]))


def _counted(source: Any, skips_hidden: bool, skips_subtotals: bool) -> Any:
    """A range as it is, or its values with blanks for the cells that are left out."""
    if type(source) is not Ref:
        return source
    ref = source.used()
    sheet, area = ref.sheet, ref.bounds
    # While a filter is in use anywhere on the sheet, every hidden row is left out.
    hidden = list(sheet.hidden_rows) if skips_hidden or sheet.filtered else []
    left_out = np.isin(np.arange(area.top, area.bottom + 1), hidden)[:, None]
    left_out = left_out | (skips_subtotals and sheet.cells_calling(_SUBTOTALS, area))
    if not left_out.any():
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
    """With a blank row more, since a lone value would count as typed and be converted."""
    return np.pad(values, [(0, 0), (0, 1), (0, 0)], constant_values=BLANK)
