"""Number formats for a report's figures, chosen by their size."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area
from sheetfit.reports.model.description import DATE, PERCENT, POSITIVE, STATISTIC, Lane, ReportTable
from sheetfit.reports.model.layout import PlacedBlock
from sheetfit.reports.model.sentences import width_of
from sheetfit.values import Floats, is_number, is_text

GENERAL, _SCIENTIFIC = "General", "0.000E+00"
# The size below which each format is used, so that at least three digits show.
_BY_SIZE = (
    (1e-4, _SCIENTIFIC),
    (1e-2, "0.000000"),
    (1e3, STATISTIC),
    (1e6, "#,##0.00"),
    (1e12, "#,##0"),
    (np.inf, _SCIENTIFIC),
)
OWN_FORMATS = {GENERAL, DATE, PERCENT, POSITIVE, *(code for _, code in _BY_SIZE)}
_ROWS_MEASURED = 1_000  # of a long column, the first are enough to choose its format
_LONGEST_PLAIN = 1e5  # a larger whole number is easier to read with separators
_FIXED_WIDTHS = {GENERAL: 6, DATE: 10, PERCENT: 8, POSITIVE: 9, _SCIENTIFIC: 10}


class NumberStyle(NamedTuple):
    """The number format of some cells, and the digit widths that they then need."""

    area: Area
    code: str | None  # None for a formula that gives words, which are centred
    width: int


def number_styles(workbook: Workbook, sheet: Sheet, placed: PlacedBlock) -> Iterator[NumberStyle]:
    """The format of each figure in a written table: its own, or else one that suits its values."""
    table = placed.block
    if not isinstance(table, ReportTable) or placed.lane >= Lane.WORKING:
        return
    first_rows = [
        area._replace(bottom=min(area.bottom, area.top + _ROWS_MEASURED))
        for area, *_ in placed.pieces
    ]
    cells = [workbook.read(sheet, area) for area in first_rows]
    has_fraction = [bool((values[is_number(values)] % 1).any()) for values in cells]
    fraction_columns = {area.left for area in compress(first_rows, has_fraction)}
    is_list = not table.head or table.across  # the figures in its column are of different kinds
    for (area, figure, *_), values, is_fraction in zip(placed.pieces, cells, has_fraction):
        numbers, texts = values[is_number(values)], values[is_text(values)]
        if figure.number_format:
            yield NumberStyle(area, figure.number_format, _width(numbers, figure.number_format))
        elif len(numbers) and not figure.is_input:
            is_whole = not is_fraction if is_list else area.left not in fraction_columns
            code = _suitable(numbers, is_whole)
            yield NumberStyle(area, code, _width(numbers, code))
        elif isinstance(figure.content, str) and any(words := workbook.texts.unbox_all(texts)):
            yield NumberStyle(area, None, max(map(width_of, words)) + 1)


def _suitable(numbers: Floats, is_whole: bool) -> str:
    """The format for some numbers, by their typical size."""
    sizes = np.abs(numbers[numbers != 0])
    if not len(sizes) or (is_whole and sizes.max() < _LONGEST_PLAIN):
        return GENERAL
    typical = np.median(sizes)
    if is_whole:
        typical = max(typical, 1e6)
    return next(code for limit, code in _BY_SIZE if typical < limit)


def _width(numbers: Floats, code: str) -> int:
    """The length of the longest number in a format, with room for a minus sign."""
    if code == POSITIVE:
        return max(_FIXED_WIDTHS[code], _width(numbers[numbers < 1e6], STATISTIC))
    if code in _FIXED_WIDTHS:
        return _FIXED_WIDTHS[code]
    return len(f"-{np.abs(numbers).max(initial=0):,.{len(code.partition('.')[2])}f}")
