"""Linked copies, by which live formulas reach data that they cannot take as they stand."""

from collections.abc import Iterator, Sequence

import numpy as np

from sheetfit.data.dataset.variables import Variable
from sheetfit.data.lines import Vector, stretches
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address
from sheetfit.reports.model.description import DATE, Assumptions, Figure
from sheetfit.reports.model.wording import Wording
from sheetfit.values import BLANK, Ints, Mask

_MOST_WATCHED_STRETCHES = 10  # beyond that, a checksum of all rows is much shorter

Column = tuple[str, Figure]  # with its heading


def copy_columns(
    words: Wording,
    workbook: Workbook,
    variable: Variable,
    used: Ints,
    suffix: str,
    label: str,
    place: str = "place",
    lacking: str = "#VALUE!",
) -> Iterator[Column]:
    """The last column, `raw_SUFFIX`, has the numbers of `source_SUFFIX` at the places used.

    A cell with no number gives what is `lacking`. One that holds it as text keeps what was read
    from it, for as long as the text is the same.
    """
    cell = f"INDEX(source_{suffix},@{place})"
    if (converted := variable.converted[used]).any():
        texts = workbook.texts.unbox_all(np.where(converted, variable.line.read()[used], BLANK))
        yield words("as_typed"), Figure(texts.tolist(), f"text_{suffix}")
        read = np.where(converted, variable.values[used], BLANK)
        yield words("as_read"), Figure(read, f"read_{suffix}")
        same = f"IF({cell}=@text_{suffix},@read_{suffix},#VALUE!)"
        lacking = f"IF(ISTEXT(@text_{suffix}),{same},{lacking})"
    formula = f"IF(ISNUMBER({cell}),{cell},{lacking})"
    look = DATE if holds_dates(variable) else None
    yield label, Figure(formula, f"raw_{suffix}", len(used), number_format=look)


def holds_dates(variable: Variable) -> bool:
    """Times of day and durations, which are small, are shown as the numbers that they are."""
    return variable.is_date and bool(np.nanmin(variable.values) > 366)


def assumptions_about(variables: Sequence[Variable], excluded: Sequence[Address]) -> Assumptions:
    """What every report settles: its labels, the numbers read from text, and the excluded rows."""
    labels = [variable.label for variable in variables if variable.label]
    converted = [variable.address for variable in variables if variable.converted.any()]
    left_out = _across(variables, excluded)
    return Assumptions([v.address for v in variables], [*labels, *converted, *left_out], left_out)


def within(line: Vector, addresses: Sequence[Address]) -> Mask:
    """Which of the line's cells are in these ranges."""
    chosen = np.zeros(line.length, bool)
    for sheet, area in addresses:
        if sheet == line.sheet.name and (part := line.part_in(area)):
            chosen[part.first - line.first : part.last - line.first + 1] = True
    return chosen


def _across(variables: Sequence[Variable], excluded: Sequence[Address]) -> list[Address]:
    """Each variable's cells in the excluded rows."""
    lines = [variable.line for variable in variables]
    rows = np.zeros(max(line.length for line in lines), bool)
    for line in lines:
        rows[: line.length] |= within(line, excluded)
    if len(stretches(rows)) > _MOST_WATCHED_STRETCHES:
        return [line.address for line in lines]
    return [cells for line in lines for cells in line.cells(rows[: line.length])]
