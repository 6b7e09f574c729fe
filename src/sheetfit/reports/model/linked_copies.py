"""Linked copies, by which live formulas reach data that they cannot take as they stand."""

from collections.abc import Iterator, Sequence

import numpy as np

from sheetfit.data.dataset.variables import Variable
from sheetfit.data.vectors import Vector
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, true_spans
from sheetfit.reports.model.description import DATE, Assumptions, Figure
from sheetfit.reports.model.sentences import ReportWording
from sheetfit.values import BLANK, Boxed, Ints, Mask

_MOST_WATCHED_STRETCHES = 10  # beyond that, a checksum of all rows is much shorter
_LONGEST_DURATION = 366  # days; a smaller serial is a time or a duration, and no date in 1900

Column = tuple[str, Figure]  # with its heading


def copy_columns(
    words: ReportWording,
    workbook: Workbook,
    variable: Variable,
    used: Ints,
    suffix: str,
    label: str,
    place: str = "place",
    lacking: str = "#VALUE!",
) -> Iterator[Column]:
    """The columns that copy the used numbers of `source_SUFFIX`. The last is `raw_SUFFIX`.

    A cell with no number gives what is `lacking`. One that holds it as text keeps what was read
    from it, for as long as the text is the same.
    """
    cell = f"INDEX(source_{suffix},@{place})"
    converted = variable.converted[used]
    if converted.any():
        texts = workbook.texts.unbox_all(
            np.where(converted, cells_of(workbook, variable)[used], BLANK)
        )
        yield words("as_typed"), Figure(texts.tolist(), f"text_{suffix}")
        read = np.where(converted, variable.values[used], BLANK)
        yield words("as_read"), Figure(read, f"read_{suffix}")
        same = f"IF({cell}=@text_{suffix},@read_{suffix},#VALUE!)"
        lacking = f"IF(ISTEXT(@text_{suffix}),{same},{lacking})"
    formula = f"IF(ISNUMBER({cell}),{cell},{lacking})"
    number_format = DATE if holds_dates(variable) else None
    yield label, Figure(formula, f"raw_{suffix}", len(used), number_format=number_format)


def cells_of(workbook: Workbook, variable: Variable) -> Boxed:
    """A variable's cells in a workbook, which may be a snapshot of its own."""
    sheet, area = variable.address
    return workbook.read(workbook.sheet(sheet), area).ravel()


def holds_dates(variable: Variable) -> bool:
    """True if a variable holds dates, and not times of day or durations."""
    return variable.is_date and bool(np.nanmin(variable.values) > _LONGEST_DURATION)


def assumptions_about(variables: Sequence[Variable], excluded: Sequence[Address]) -> Assumptions:
    """What every report assumes: its gaps, labels, numbers read from text and excluded rows."""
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
    if len(true_spans(rows)) > _MOST_WATCHED_STRETCHES:
        return [line.address for line in lines]
    return [cells for line in lines for cells in line.cells(rows[: line.length])]
