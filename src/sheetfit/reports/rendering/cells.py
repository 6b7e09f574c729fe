"""A table's cells as text, for the terminal and the page."""

from typing import NamedTuple

from sheetfit.formula.dates import from_serial, last_day
from sheetfit.reports.calculation import CalculatedReport
from sheetfit.reports.model.description import DATE, PERCENT, ReportTable
from sheetfit.values import Error, Value

MOST_ROWS, FIRST_AND_LAST = 500, 20  # nobody reads a longer table but for its ends


class CellText(NamedTuple):
    """A table's cell as it is displayed."""

    text: str
    is_number: bool = False


class TableText(NamedTuple):
    """A table's head and rows as they are displayed."""

    head: list[str]
    rows: list[list[CellText]]
    remark: str  # on the rows that are left out


def table_text(calculated: CalculatedReport, table: ReportTable) -> TableText:
    """A table's head and rows as text. A very long table gives its first and last rows."""
    placed = calculated.layout.blocks[table.key]
    body, parts, remark = placed.body, [placed.body], ""
    if body.height > MOST_ROWS:
        first = body._replace(bottom=body.top + FIRST_AND_LAST - 1)
        parts = [first, body._replace(top=body.bottom - FIRST_AND_LAST + 1)]
        remark = calculated.report.words("more_rows", count=body.height - 2 * FIRST_AND_LAST)
    formats = {
        cell: piece.figure.number_format
        for piece in placed.pieces
        for part in parts
        if piece.figure.number_format and (overlap := piece.area.overlap(part))
        for cell in overlap.cells()
    }
    columns = [column for column in range(body.width) if column not in table.sheet_only]
    rows: list[list[CellText]] = []
    for part in parts:
        if rows:
            rows.append([CellText("…", True)] * len(columns))
        rows += [
            [
                _cell(calculated, values[index], formats.get((row, body.left + index)))
                for index in columns
            ]
            for row, values in enumerate(calculated.rows(part), part.top)
        ]
    if rows and not any(cell.text for cell in rows[0]):
        del rows[0]
    head = dict(enumerate(table.reading_head or table.head))
    return TableText([head.get(index) or "" for index in columns] if head else [], rows, remark)


def date_text(serial: float, date1904: bool) -> str:
    """A date serial as "2024-05-17", or nothing if it is no date."""
    in_range = 0 <= serial <= last_day(date1904)
    return from_serial(serial, date1904).date().isoformat() if in_range else ""


def _cell(calculated: CalculatedReport, value: Value, number_format: str | None) -> CellText:
    words = calculated.report.words
    if not isinstance(value, float):
        text = "" if value is None else " ".join(str(value).split())
        return CellText(text, isinstance(value, Error))
    if number_format == DATE:
        return CellText(date_text(value, calculated.date1904) or words.format_number(value), True)
    if number_format == PERCENT:
        return CellText(f"{value:.2%}".replace(".", words.decimal), True)
    return CellText(words.format_number(value), True)
