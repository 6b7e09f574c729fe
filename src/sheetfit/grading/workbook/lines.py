"""Columns and rows of typed numbers, which may be data."""

from typing import NamedTuple

import numpy as np

from sheetfit.data.detection.numeric_runs import FEWEST_POINTS
from sheetfit.formula.address import Address, Area
from sheetfit.grading.workbook.formulas import lines_of
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import BESIDE, UNDER, label_key
from sheetfit.values import Floats, Ints, Mask, is_number

_WIDEST_GAP = 3  # cells without a number, such as missing values, within one line of data
_USED_SHARE = 0.4  # of a line that ranges must cover; a range that is too short still counts

Span = tuple[str, bool, int, int]  # a sheet, whether it lies across, and its two ends


class NumberColumn(NamedTuple):
    """A line of typed numbers, down a column or across a row."""

    address: Address
    indexes: Ints
    header: str  # as `label_key` gives it
    is_used: bool  # a formula or a fit takes it as a range

    @property
    def is_across(self) -> bool:
        return self.address.area.width > 1

    @property
    def span(self) -> Span:
        """Its sheet, direction and ends, which the lines of one table share."""
        top, left, bottom, right = self.address.area
        ends = (left, right) if self.is_across else (top, bottom)
        return self.address.sheet, self.is_across, *ends


def line_at(book: IndexedWorkbook, address: Address, is_used: bool = True) -> NumberColumn:
    """The line in these cells, with the header that stands before it."""
    indexes = book.cells.line(address)
    header = book.labels.of(indexes[0], BESIDE if address.area.width > 1 else UNDER)
    return NumberColumn(address, indexes, label_key(header), is_used)


def header_of(book: IndexedWorkbook, line: Address) -> str:
    """A line's header as it is written, if it has one."""
    start = book.cells.index_at(line.sheet, *line.area[:2])
    return book.labels.of(start, BESIDE if line.area.width > 1 else UNDER).strip()


def title_of(book: IndexedWorkbook, line: Address) -> str:
    return header_of(book, line) or str(line)


def numbers_in(book: IndexedWorkbook, line: NumberColumn) -> Floats:
    """The line's values, with NaN for all that is no number."""
    values = book.values[line.indexes]
    return np.where(is_number(values), values, np.nan)


def lines_in(book: IndexedWorkbook, across: bool, only_used: bool = False) -> list[NumberColumn]:
    """The lines of typed numbers in one direction. With `only_used`, only what ranges read."""
    used = book.mask(address for address in book.reaches if _is_line(address.area, across))
    chosen = book.is_typed & used if only_used else book.is_typed
    cells, found = book.cells, []
    for sheet, name in enumerate(book.sheet_names):
        here = np.flatnonzero(chosen & (cells.sheets == sheet))
        areas = lines_of(cells.rows[here], cells.columns[here], across)
        for area in _joined(book, name, areas, used):
            if area.size >= FEWEST_POINTS:
                line = line_at(book, Address(name, area))
                found.append(line._replace(is_used=bool(used[line.indexes].mean() > _USED_SHARE)))
    return found


def _is_line(area: Area, across: bool) -> bool:
    """Whether a range is more than a cell, and lies that way."""
    return area.size > 1 and (area.width > area.height) == across


def _joined(book: IndexedWorkbook, sheet: str, areas: list[Area], used: Mask) -> list[Area]:
    """The pieces of lines, with those joined that only a gap in the data keeps apart."""
    joined = areas[:1]
    for area in areas[1:]:
        both = joined[-1].span(area)
        if 1 in (both.height, both.width) and _is_gap(book, sheet, joined[-1], area, used):
            joined[-1] = both
        else:
            joined.append(area)
    return joined


def _is_gap(book: IndexedWorkbook, sheet: str, before: Area, after: Area, used: Mask) -> bool:
    """True if two pieces of a line are a few cells apart, and one range runs across both."""
    between = Area(before.bottom, before.right, after.top, after.left)
    if not 2 < between.size <= _WIDEST_GAP + 2 or min(between.height, between.width) != 1:
        return False
    indexes = book.cells.line(Address(sheet, between))
    if not used[indexes[[0, -1]]].all() or book.is_calculated[indexes].any():
        return False
    return any(name == sheet and area.overlap(between) == between for name, area in book.reaches)
