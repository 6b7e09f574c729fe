"""A table's cells as a reader sees them."""

from typing import NamedTuple

from sheetfit.formula.dates import from_serial, last_day
from sheetfit.reports.model.description import DATE, PERCENT, ReportTable
from sheetfit.reports.result import ReportResult
from sheetfit.values import Error, Value

MOST_ROWS, FIRST_AND_LAST = 500, 20


class Shown(NamedTuple):
    text: str
    is_number: bool = False


class ShownTable(NamedTuple):
    head: list[str]
    rows: list[list[Shown]]
    remark: str  # on the rows that are left out


def shown(result: ReportResult, table: ReportTable) -> ShownTable:
    """Of a very long table, the first and last rows."""
    placed = result.scratch.layout.blocks[table.key]
    body, parts, remark = placed.body, [placed.body], ""
    if body.height > MOST_ROWS:
        first = body._replace(bottom=body.top + FIRST_AND_LAST - 1)
        parts = [first, body._replace(top=body.bottom - FIRST_AND_LAST + 1)]
        remark = result.report.words("more_rows", count=body.height - 2 * FIRST_AND_LAST)
    formats = {
        cell: piece.figure.number_format
        for piece in placed.pieces
        for part in parts
        if piece.figure.number_format and (overlap := piece.area.overlap(part))
        for cell in overlap.cells()
    }
    columns = [column for column in range(body.width) if column not in table.sheet_only]
    rows: list[list[Shown]] = []
    for part in parts:
        rows += [[Shown("…", True)] * len(columns)] if rows else []
        rows += [
            [_cell(result, values[at], formats.get((row, body.left + at))) for at in columns]
            for row, values in enumerate(result.rows(part), part.top)
        ]
    if rows and not any(cell.text for cell in rows[0]):
        del rows[0]
    head = dict(enumerate(table.reading_head or table.head))
    return ShownTable([head.get(at) or "" for at in columns] if head else [], rows, remark)


def date_text(serial: float, date1904: bool) -> str:
    in_range = 0 <= serial <= last_day(date1904)
    return from_serial(serial, date1904).date().isoformat() if in_range else ""


def _cell(result: ReportResult, value: Value, number_format: str | None) -> Shown:
    words = result.report.words
    if not isinstance(value, float):
        text = "" if value is None else " ".join(str(value).split())
        return Shown(text, isinstance(value, Error))
    if number_format == DATE:
        return Shown(date_text(value, result.scratch.data.date1904) or words.shown(value), True)
    if number_format == PERCENT:
        return Shown(f"{value:.2%}".replace(".", words.decimal), True)
    return Shown(words.shown(value), True)
