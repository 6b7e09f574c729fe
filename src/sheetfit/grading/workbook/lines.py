"""Columns and rows of typed numbers, which may be data."""

from typing import NamedTuple

import numpy as np

from sheetfit.formula.address import Address, Area
from sheetfit.grading.workbook.formulas import stretches
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import BESIDE, UNDER, label_key
from sheetfit.values import Floats, Ints, Mask, is_number

SHORTEST = 3
_WIDEST_GAP = 3


Span = tuple[str, bool, int, int]  # a sheet, whether it lies across, and its two ends


class NumberColumn(NamedTuple):
    address: Address
    indexes: Ints
    header: str  # its wording
    is_used: bool  # a formula or a fit takes it as a range

    @property
    def is_across(self) -> bool:
        return self.address.area.width > 1

    @property
    def span(self) -> Span:
        """The same for the lines of one table."""
        top, left, bottom, right = self.address.area
        ends = (left, right) if self.is_across else (top, bottom)
        return self.address.sheet, self.is_across, *ends


def line_at(book: IndexedWorkbook, address: Address, is_used: bool = True) -> NumberColumn:
    indexes = book.cells.line(address)
    header = book.labels.of(indexes[0], BESIDE if address.area.width > 1 else UNDER)
    return NumberColumn(address, indexes, label_key(header), is_used)


def numbers_in(book: IndexedWorkbook, line: NumberColumn) -> Floats:
    values = book.values[line.indexes]
    return np.where(is_number(values), values, np.nan)


def lines_in(book: IndexedWorkbook, across: bool, only_used: bool = False) -> list[NumberColumn]:
    """A line runs on past a gap if a range does. With `only_used`, it ends where the ranges end."""
    used = book.mask(address for address in book.reaches if _runs(address.area, across))
    chosen = book.is_typed & used if only_used else book.is_typed
    cells, found = book.cells, []
    for sheet, name in enumerate(book.sheet_names):
        here = np.flatnonzero(chosen & (cells.sheets == sheet))
        rows, columns = cells.rows[here], cells.columns[here]
        areas = [
            Area(at, first, at, last) if across else Area(first, at, last, at)
            for at, first, last in (
                stretches(rows, columns) if across else stretches(columns, rows)
            )
        ]
        for area in _joined(book, name, areas, used):
            if area.size >= SHORTEST:
                line = line_at(book, Address(name, area))
                found.append(line._replace(is_used=bool(used[line.indexes].mean() > 0.4)))
    return found


def _runs(area: Area, across: bool) -> bool:
    """Whether a range is more than a cell, and lies that way."""
    return area.size > 1 and (area.width > area.height) == across


def _joined(book: IndexedWorkbook, sheet: str, areas: list[Area], used: Mask) -> list[Area]:
    joined: list[Area] = []
    for area in areas:
        both = joined[-1].span(area) if joined else None
        if both and 1 in (both.height, both.width) and _is_gap(book, sheet, joined[-1], area, used):
            joined[-1] = both
        else:
            joined.append(area)
    return joined


def _is_gap(book: IndexedWorkbook, sheet: str, before: Area, after: Area, used: Mask) -> bool:
    between = Area(before.bottom, before.right, after.top, after.left)
    if not 2 < between.size <= _WIDEST_GAP + 2 or min(between.height, between.width) != 1:
        return False
    indexes = book.cells.line(Address(sheet, between))
    if not used[indexes[[0, -1]]].all() or book.is_calculated[indexes].any():
        return False
    return any(name == sheet and area.overlap(between) == between for name, area in book.reaches)
