"""Number formats for a report's figures, chosen by their size."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sheetfit.formula.address import Area
from sheetfit.reports.calculation import CalculatedReport
from sheetfit.reports.model.description import DATE, PERCENT, POSITIVE, STATISTIC, ReportTable
from sheetfit.reports.model.layout import PlacedBlock
from sheetfit.reports.model.sentences import width_of
from sheetfit.values import Floats, is_number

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


def number_styles(placed: PlacedBlock, calculated: CalculatedReport) -> Iterator[NumberStyle]:
    """The format of each figure in a table: its own, or else one that suits its values."""
    if not isinstance(placed.block, ReportTable):
        return
    sources = calculated.layout.blocks[placed.block.key].pieces
    numbers = [_numbers(calculated, source.area) for source in sources]
    with_fractions = {
        piece.area.left for piece, own in zip(placed.pieces, numbers) if (own % 1).any()
    }
    is_list = not placed.block.head or placed.block.across  # its figures are of different kinds
    for piece, source, own in zip(placed.pieces, sources, numbers):
        if (
            not len(own)
            and isinstance(piece.figure.content, str)
            and (texts := _texts(calculated, source.area))
        ):
            yield NumberStyle(piece.area, None, max(map(width_of, texts)) + 1)
        elif code := piece.figure.number_format:
            yield NumberStyle(piece.area, code, _width(own, code))
        elif len(own) and not piece.figure.is_input:
            is_whole = not (own % 1).any() if is_list else piece.area.left not in with_fractions
            code = _suitable(own, is_whole)
            yield NumberStyle(piece.area, code, _width(own, code))


def _numbers(calculated: CalculatedReport, area: Area) -> Floats:
    values = calculated.read(_first_rows(area))
    return values[is_number(values)]


def _texts(calculated: CalculatedReport, area: Area) -> list[str]:
    rows = calculated.rows(_first_rows(area))
    return [value for row in rows for value in row if isinstance(value, str) and value]


def _first_rows(area: Area) -> Area:
    return area._replace(bottom=min(area.bottom, area.top + _ROWS_MEASURED))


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
