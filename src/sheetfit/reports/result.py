"""A calculated report, for Python: as figures, text, JSON or a page."""

import os
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, TypeGuard

from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.reports.calculation import Scratch
from sheetfit.reports.model.description import (
    Block,
    Cell,
    Figure,
    Lane,
    Paragraph,
    Plot,
    Report,
    ReportTable,
)
from sheetfit.reports.model.downsampling import downsampled
from sheetfit.values import Error, Value


class ReportResult:
    """A report on the data as they were when it was made."""

    def __init__(self, report: Report, workbook: Workbook) -> None:
        self.report = report
        self.scratch = Scratch(downsampled(report), workbook)
        self.notes = list(report.notes)
        self.address: Address | None = None  # its first cell, if it was put on a sheet

    def __getitem__(self, name: str) -> Any:
        """A named figure's value, or a list if it has several."""
        values = self.scratch.workbook.texts.unbox_all(self.scratch.named(name)).tolist()
        return values[0] if len(values) == 1 else values

    def __repr__(self) -> str:
        from sheetfit.reports.rendering.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from sheetfit.reports.rendering.page import as_fragment

        return as_fragment(self)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """One self-contained page, which is also saved if a path is given."""
        from sheetfit.files import write_atomically
        from sheetfit.reports.rendering.page import as_page

        page = as_page(self)
        if path is not None:
            write_atomically(path, page.encode())
        return page

    def to_json(self) -> dict[str, Any]:
        """Each table and text under its key. A figure that is not defined is None."""
        parts = {block.key: self.data(block.key) for block in self.blocks() if _has_cells(block)}
        where = self.address and str(self.address)
        return {**self.report.facts, **parts, "notes": self.notes, "address": where}

    def blocks(self) -> list[Block]:
        """Those that are for reading."""
        return [b for b in self.report.blocks if isinstance(b, Plot) or b.lane < Lane.WORKING]

    def body(self, key: str) -> Area:
        return self.scratch.layout.blocks[key].body

    def rows(self, area: Area) -> list[list[Value]]:
        if area.height < 1:
            return []
        return self.scratch.workbook.texts.unbox_all(self.scratch.read(area)).tolist()

    def data(self, key: str) -> Any:
        """A text's sentences, or a table's records, named figures or plain rows."""
        block, rows = self.scratch.layout.blocks[key].block, self.rows(self.body(key))
        if not isinstance(block, ReportTable):
            return [row[0] for row in rows if row[0]]
        filled = (row for row in rows if row.count(None) < len(row))
        rows = [[None if type(value) is Error else value for value in row] for row in filled]
        if block.turned:
            columns = enumerate(zip(block.reading_head or block.head, *rows))
            rows = [list(column) for at, column in columns if at and at not in block.sheet_only]
        if block.fields:
            return _records(block.fields, rows)
        if names := _figure_names(block):
            figures = (row[1 : len(cells)] for row, cells in zip(rows, block.rows))
            return {name: own if len(own) > 1 else own[0] for name, own in zip(names, figures)}
        return {"head": list(block.head), "rows": rows}


def _records(fields: Sequence[str], rows: list[list[Any]]) -> list[dict[str, Any]]:
    """Columns with the same field become one list."""
    places = {field: [at for at, f in enumerate(fields) if f == field] for field in fields}
    picks = [itemgetter(*own) for own in places.values()]
    return [dict(zip(places, values)) for values in zip(*(map(pick, rows) for pick in picks))]


def _has_cells(block: Block) -> bool:
    return isinstance(block, Paragraph) or (isinstance(block, ReportTable) and bool(block.rows))


def _figure_names(table: ReportTable) -> list[str]:
    """If each row is a label and then figures that have one name, the names."""
    names: list[str] = []
    for row in table.rows:
        own = {f.name.partition(" ")[0] if _is_single(f) else "" for f in row[1:]}
        if len(own) != 1 or "" in own:
            return []
        names += own
    return names


def _is_single(cell: Cell) -> TypeGuard[Figure]:
    return isinstance(cell, Figure) and cell.rows == 1
