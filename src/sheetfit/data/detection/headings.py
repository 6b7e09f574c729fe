"""Which cell heads a column of numbers, among titles, units and stray entries."""

import re

import numpy as np

from sheetfit.data.detection.cell_kinds import CellKinds, contents_of
from sheetfit.data.detection.labels import cell_label
from sheetfit.data.lines import Vector
from sheetfit.engine.workbook import Workbook

_REACH = 4  # cells above and below a column's first number that are looked at
_COMPARED = 20  # numbers under a cell that show their usual size
_OUTLIER_RANGES = 2  # a number this many ranges from their median is not one of them
YEARS = range(1900, 2101)
_ONLY_A_UNIT = r"[(\[（].*[)\]）]"


def heading_of(workbook: Workbook, first: Vector) -> Vector | None:
    """The header of the numbers that begin in this cell. It may be that cell, as a year can be."""
    around = first.between(max(first.first - _REACH, 1), first.first + _REACH)
    own, here = contents_of(workbook, around.read()), first.first - around.first
    sides = [around.beside(step) for step in (-1, 1) if first.beside(step).area.on_sheet]
    tops = [contents_of(workbook, side.read()) for side in sides]
    tops = [top for top in tops if top.numbers[here + 1 :].sum() > 1]  # the numeric neighbours
    start = np.flatnonzero(own.numbers[:here]).max(initial=-1) + 1
    places = (np.flatnonzero(own.words[start:here]) + start).tolist()
    may_be_name = here - 1 not in places and own.numbers[here + 1]
    if may_be_name and _is_number_as_name(workbook, first, tops, here, places):
        return first
    if not places:
        return None
    place = places.pop()
    for upper in reversed(places):
        text = cell_label(workbook, around.at(around.first + place).read()[0])
        is_row_of_headers = any(top.words[upper] and not top.words[place] for top in tops)
        if is_row_of_headers or re.fullmatch(_ONLY_A_UNIT, text):
            place = upper
    is_among_data = start == place > 0 and (not tops or any(top.numbers[place] for top in tops))
    return None if is_among_data else around.at(around.first + place)


def _is_number_as_name(
    workbook: Workbook, cell: Vector, sides: list[CellKinds], here: int, words_above: list[int]
) -> bool:
    """True if a number is a header: it stands beside another header, or in a row of years."""
    if any(side.words[place] for side in sides for place in words_above):
        return False
    if any(side.words[here] and not side.numbers[:here].any() for side in sides):
        return _is_outlier(workbook, cell)
    years = [_is_year(workbook, cell.beside(step)) for step in (-1, 1) if cell.place + step > 0]
    return any(years) and _is_year(workbook, cell) and _is_outlier(workbook, cell)


def _is_year(workbook: Workbook, cell: Vector) -> bool:
    text = cell_label(workbook, cell.read()[0])
    return text.isdecimal() and int(text) in YEARS


def _is_outlier(workbook: Workbook, cell: Vector) -> bool:
    """True if the cell holds text, or a number far from those under it."""
    first, *rest = cell.between(cell.first, cell.first + _COMPARED).read().tolist()
    numbers = np.array(rest)[~np.isnan(rest)]
    if len(numbers) < 2:
        return False
    return not abs(first - np.median(numbers)) <= _OUTLIER_RANGES * np.ptp(numbers)
