"""A report as the dictionaries and lists of JSON."""

from collections.abc import Sequence
from operator import itemgetter

from sheetfit.reports.calculation import CalculatedReport
from sheetfit.reports.model.description import Figure, Paragraph, ReportTable
from sheetfit.values import Error, Value


def as_json(calculated: CalculatedReport) -> dict[str, object]:
    """The report's facts, each of its tables and paragraphs under its key, and its notes."""
    parts = dict(calculated.report.facts)
    for block in calculated.visible_blocks():
        if isinstance(block, Paragraph):
            parts[block.key] = calculated.sentences(block)
        elif isinstance(block, ReportTable) and block.rows:
            parts[block.key] = _table(block, calculated.rows(calculated.body(block)))
    return {**parts, "notes": list(calculated.report.notes)}


def _table(table: ReportTable, rows: list[list[Value]]) -> object:
    """A table as records if it has fields, else as named figures, or else as its head and rows."""
    filled = (row for row in rows if row.count(None) < len(row))
    rows = [[None if type(value) is Error else value for value in row] for row in filled]
    if table.turned:
        columns = enumerate(zip(table.reading_head or table.head, *rows))
        rows = [list(column) for index, column in columns if index not in (0, *table.sheet_only)]
    if table.fields:
        return _records(table.fields, rows)
    if names := _figure_names(table):
        figures = (row[1 : len(cells)] for row, cells in zip(rows, table.rows))
        return {name: own if len(own) > 1 else own[0] for name, own in zip(names, figures)}
    return {"head": list(table.head), "rows": rows}


def _records(fields: Sequence[str], rows: list[list[Value]]) -> list[dict[str, object]]:
    """A dictionary for each row. Columns that share a field give it several values."""
    columns = {name: [i for i, field in enumerate(fields) if field == name] for name in fields}
    getters = [itemgetter(*indexes) for indexes in columns.values()]
    return [dict(zip(columns, values)) for values in zip(*(map(get, rows) for get in getters))]


def _figure_names(table: ReportTable) -> list[str]:
    """The name of each row's figures; none unless each row is a label and figures of one name."""
    names: list[str] = []
    for _, *cells in filter(None, table.rows):
        figures = [cell for cell in cells if isinstance(cell, Figure) and cell.rows == 1]
        own = {figure.name.partition(" ")[0] for figure in figures}
        if len(figures) < len(cells) or len(own) != 1 or "" in own:
            return []
        names += own
    return names if len(names) == len(table.rows) else []
